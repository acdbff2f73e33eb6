package web

import (
	"sync"
	"time"

	"github.com/bakeoff/bakeoff/analyze/web/internal/page"
	"github.com/bakeoff/bakeoff/campaign/crash"
	"github.com/bakeoff/bakeoff/results"
)

// A pace says how closely a campaign is followed.
type pace struct {
	// maxSwept is the most trials whose files are all checked for each request.
	maxSwept int
	// sweepInterval is the least time between such checks of a larger campaign whose outline is unchanged.
	sweepInterval time.Duration
	// maxCurrent is the most trials that are read again for each request during a run.
	maxCurrent int
	// maxLag is the oldest that a larger campaign's figures may then be.
	maxLag time.Duration
	// clockTick is the coarsest step of a file system's clock. Two changes within one
	// step leave the same time.
	clockTick time.Duration
}

var usualPace = pace{
	maxSwept:      50_000,
	sweepInterval: 30 * time.Second,
	maxCurrent:    10_000,
	maxLag:        30 * time.Second,
	clockTick:     2 * time.Second,
}

// readingShare keeps reading to a quarter of the time during a run, which needs the cores.
const readingShare = 4

// A shelf holds one campaign. Without a dir, that is a summary that never changes.
//
// A request for a small campaign checks every file. One for a large campaign checks only the
// outline, and leaves the files to the background. If the outline has changed, the request
// waits for a new reading, unless a run is going and the old reading is recent: then the
// new one is made in the background too. It would be out of date by its end in any case.
type shelf struct {
	dir, name string
	summarize Summarizer
	pace

	mu sync.Mutex
	reading
	// renewing is set while a copy of the reading is renewed in the background.
	renewing bool
}

// A reading is a campaign as it was at one moment. A copy can be renewed without the lock.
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

func newShelf(dir string, summarize Summarizer) *shelf {
	return &shelf{dir: dir, name: results.CampaignName(dir), summarize: summarize, pace: usualPace}
}

// current returns the campaign for a request that was made at the time asked.
func (s *shelf) current(asked time.Time) (page.Subject, error) {
	// Asking this first means that a finished run is never shown without its last trial.
	running := results.Running(s.dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.campaign == nil || s.checked.Before(asked) || s.running && !running {
		if err := s.check(running); err != nil {
			return page.Subject{}, err
		}
	}
	c := *s.campaign
	c.Running = running
	c.Spend, _ = results.ReadSpend(s.dir) // without a ledger, pages show what the trials cost
	return c, nil
}

// expire makes the next request look at every file. A reading that is being made is dropped.
func (s *shelf) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outline = 0
	s.checked = time.Time{}
	s.swept = time.Now()
}

func (s *shelf) check(running bool) error {
	now := time.Now()
	switch {
	case s.outline != 0 && s.outline == s.readOutline():
		s.checked = now
		s.running = running
		s.renewAfter(s.sweepInterval)
	case running && s.mayLag():
		s.renewAfter(readingShare * s.took)
	default:
		s.running = running
		return s.renew(&s.reading)
	}
	return nil
}

// mayLag reports whether the reading is a recent one of a run, and slow to make again.
func (s *shelf) mayLag() bool {
	if s.campaign == nil || !s.running {
		return false
	}
	return len(s.campaign.Trials) > s.maxCurrent && time.Since(s.checked) < s.maxLag
}

// renewAfter renews the reading in the background, if the last look at every file began at
// least interval ago.
func (s *shelf) renewAfter(interval time.Duration) {
	if s.renewing || time.Since(s.swept) < interval {
		return
	}
	s.renewing = true
	next := s.reading
	go func() {
		defer crash.Catch()
		_ = s.renew(&next) // it then has no campaign, so the next request meets the error
		s.mu.Lock()
		defer s.mu.Unlock()
		s.renewing = false
		if next.swept.After(s.swept) {
			s.reading = next
		}
	}()
}

// renew looks at every file, and reads the campaign unless they are as they were.
func (s *shelf) renew(r *reading) error {
	r.swept = time.Now()
	r.checked = r.swept
	r.outline = 0
	outline := s.readOutline()
	if !s.matches(r.campaign) {
		r.campaign = nil // so that it is not held twice
		campaign, err := s.read()
		if err != nil {
			return err
		}
		r.campaign = campaign
	}
	// Calibra writes its files in place.
	if len(r.campaign.Trials) > s.maxSwept && r.campaign.Campaign.Source != "calibra" {
		r.outline = outline
	}
	r.took = time.Since(r.swept)
	return nil
}

// matches reports whether the files are those from which c was read.
func (s *shelf) matches(c *page.Subject) bool {
	if c == nil {
		return false
	}
	stamp, err := results.ReadStamp(s.dir)
	return err == nil && stamp == c.Folder.Stamp
}

func (s *shelf) readOutline() results.Stamp {
	return results.ReadOutline(s.dir, time.Now().Add(-s.clockTick))
}

func (s *shelf) read() (*page.Subject, error) {
	stored, err := results.Load(s.dir)
	if err != nil {
		return nil, err
	}
	summary, err := s.summarize(stored)
	if err != nil {
		return nil, err
	}
	c := page.NewSubject(summary)
	c.Dir = s.dir
	c.Folder = stored
	c.Plan = stored.Plan
	c.Latest = stored.Latest
	return c, nil
}
