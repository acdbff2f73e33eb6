package web

import (
	"sync"
	"time"

	"github.com/bakeoff/bakeoff/analyze/web/internal/page"
	"github.com/bakeoff/bakeoff/campaign/crash"
	"github.com/bakeoff/bakeoff/results"
)

var (
	// maxSwept is the most trials whose files are all checked for each request.
	maxSwept = 50_000
	// sweepInterval is the least time between such checks of a larger campaign whose outline is unchanged.
	sweepInterval = 30 * time.Second
	// maxLag is the oldest that a larger campaign's figures may be during a run.
	maxLag = 30 * time.Second
	// clockTick is the coarsest step of a file system's clock. Two changes within one
	// step leave the same time.
	clockTick = 2 * time.Second
)

// runPace is how many times as long as a reading takes must pass from its start to that of the
// next, during a run. The run needs the cores.
const runPace = 4

// A shelf holds one campaign. Without a dir, that is a summary that never changes.
//
// A request for a small campaign checks every file. One for a large campaign checks only the
// outline, and leaves the files to the background. If the outline has changed, the request
// waits for a new reading, unless a run is going and the old reading is recent: then the
// new one is made in the background too. It would be out of date by its end in any case.
type shelf struct {
	dir, name string

	mu sync.Mutex
	reading
	// renewing is set while a copy of the reading is renewed in the background.
	renewing bool
}

// A reading is a campaign as it was at one moment.
type reading struct {
	campaign *page.Subject
	// outline was read before the files. It is 0 unless it may stand in for them.
	outline results.Stamp
	// swept is when the last look at every file began, and took how long it lasted.
	swept time.Time
	took  time.Duration
	// checked is when the last look began that found the reading current, and running whether
	// a run was going then.
	checked time.Time
	running bool
}

// current returns the campaign for a request that was made at the time asked.
func (s *shelf) current(summarize Summarizer, asked time.Time) (page.Subject, error) {
	// Asking this first means that a finished run is never shown without its last trial.
	running := results.Running(s.dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.campaign == nil || s.checked.Before(asked) || s.running && !running {
		if err := s.check(summarize, running); err != nil {
			return page.Subject{}, err
		}
	}
	c := *s.campaign
	c.Running = running
	c.Spend, _ = results.ReadSpend(s.dir) // without a ledger, pages show what the trials cost
	return c, nil
}

func (s *shelf) check(summarize Summarizer, running bool) error {
	now := time.Now()
	switch {
	case s.outline != 0 && s.outline == readOutline(s.dir):
		s.checked = now
		s.running = running
		s.renewAfter(sweepInterval, summarize)
	case running && s.running && s.isLarge() && now.Sub(s.checked) < maxLag:
		s.renewAfter(runPace*s.took, summarize)
	default:
		s.running = running
		return s.renew(s.dir, summarize)
	}
	return nil
}

// renewAfter renews the reading in the background, if the last look at every file began at
// least interval ago.
func (s *shelf) renewAfter(interval time.Duration, summarize Summarizer) {
	if s.renewing || time.Since(s.swept) < interval {
		return
	}
	s.renewing = true
	next := s.reading
	go func() {
		defer crash.Catch()
		_ = next.renew(s.dir, summarize) // it then has no campaign, so the next request meets the error
		s.mu.Lock()
		defer s.mu.Unlock()
		s.renewing = false
		if next.swept.After(s.swept) {
			s.reading = next
		}
	}()
}

// renew looks at every file, and reads the campaign unless they are as they were.
func (r *reading) renew(dir string, summarize Summarizer) error {
	r.swept = time.Now()
	r.checked = r.swept
	r.outline = 0
	outline := readOutline(dir)
	if !r.matches(dir) {
		r.campaign = nil // so that it is not held twice
		campaign, err := readCampaign(dir, summarize)
		if err != nil {
			return err
		}
		r.campaign = campaign
	}
	// Calibra writes its files in place.
	if r.isLarge() && r.campaign.Campaign.Source != "calibra" {
		r.outline = outline
	}
	r.took = time.Since(r.swept)
	return nil
}

func (r *reading) isLarge() bool { return r.campaign != nil && len(r.campaign.Trials) > maxSwept }

func (r *reading) matches(dir string) bool {
	if r.campaign == nil {
		return false
	}
	stamp, err := results.ReadStamp(dir)
	return err == nil && stamp == r.campaign.Folder.Stamp
}

func readOutline(dir string) results.Stamp {
	return results.ReadOutline(dir, time.Now().Add(-clockTick))
}

func readCampaign(dir string, summarize Summarizer) (*page.Subject, error) {
	stored, err := results.Load(dir)
	if err != nil {
		return nil, err
	}
	summary, err := summarize(stored)
	if err != nil {
		return nil, err
	}
	c := page.NewSubject(summary)
	c.Dir = dir
	c.Folder = stored
	c.Plan = stored.Plan
	c.Latest = stored.Latest
	return c, nil
}
