package web

import (
	"context"
	"regexp"
	"sync"
	"time"
	"weak"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/web/internal/page"
	"github.com/bakeoff/bakeoff/analyze/why"
	"github.com/bakeoff/bakeoff/campaign/crash"
	"github.com/bakeoff/bakeoff/results"
)

var (
	// maxAwaited is the most trials for whose first report a request waits.
	maxAwaited = 2000
	// abandonedAfter is how long a report counts as followed, once nobody asks for it.
	abandonedAfter = 5 * time.Second
)

// A reporter makes one campaign's reports, one at a time, and keeps the last for as long
// as the campaign keeps its summary. Making one reads every trial's record, which can take
// minutes. It is safe for concurrent use.
type reporter struct {
	mu   sync.Mutex
	last *reportJob
	// earlier, if not nil, stands in for last until that has ended.
	earlier *why.Report
}

// of returns a report on c, with what grep finds if that is not nil. For a large campaign it
// may return the progress of the work instead; the caller then asks again.
//
// When the campaign changes under a reader who keeps asking, they wait for the next report.
// During a run they get the one before instead, until the next is made.
func (r *reporter) of(c *page.Subject, grep *regexp.Regexp) (*why.Report, *results.Progress, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	waits := len(c.Trials) <= maxAwaited
	switch last := r.last; {
	case last == nil:
		r.start(c, grep)
	case !last.isFor(grep) && !last.ended() && last.followed():
		return nil, &results.Progress{}, nil // or two readers would each undo the other's work
	case !last.isFor(grep):
		last.cancel()
		r.start(c, grep)
	case !last.ended() || last.summary.Value() == c.Summary:
		// It is still being made, or it is current.
	case !last.followed():
		r.start(c, grep)
	case last.running && c.Running && last.err == nil:
		r.start(c, grep)
		r.earlier = last.report
	default:
		r.start(c, grep)
		waits = true
	}
	job := r.last
	job.asked = time.Now()
	switch {
	case waits || job.ended():
		r.earlier = nil
		<-job.done
		return job.report, nil, job.err
	case r.earlier != nil && c.Running:
		return r.earlier, nil, nil
	default:
		return nil, &job.progress, nil
	}
}

func (r *reporter) start(c *page.Subject, grep *regexp.Regexp) {
	r.last = startReport(c, grep)
	r.earlier = nil
}

// A reportJob is one report, which is made in the background.
type reportJob struct {
	// summary is weak so that a campaign which has been read again is not held twice.
	summary weak.Pointer[analyze.Summary]
	// running says that the summary is of a run that was going.
	running  bool
	grep     *regexp.Regexp
	asked    time.Time
	progress results.Progress
	cancel   context.CancelFunc

	// report and err are set once done is closed.
	done   chan struct{}
	report *why.Report
	err    error
}

func startReport(c *page.Subject, grep *regexp.Regexp) *reportJob {
	ctx, cancel := context.WithCancel(context.Background())
	job := &reportJob{summary: weak.Make(c.Summary), running: c.Running, grep: grep, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer crash.Catch()
		defer close(job.done)
		defer cancel()
		folder := *c.Folder
		folder.Progress = &job.progress
		job.report, job.err = why.OfSummarized(ctx, &folder, c.Summary, grep)
	}()
	return job
}

func (j *reportJob) isFor(grep *regexp.Regexp) bool {
	if j.grep == nil || grep == nil {
		return j.grep == grep
	}
	return j.grep.String() == grep.String()
}

func (j *reportJob) followed() bool { return time.Since(j.asked) < abandonedAfter }

func (j *reportJob) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}
