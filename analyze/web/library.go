// Package web is the dashboard: a server and a static site with the same pages,
// and Calibra's API. It reads only the results that it is given, and never shows
// a figure from before the request that asked for it. The one exception is a file
// that was edited in place in a large campaign: see shelf.load.
package web

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/web/internal/page"
	"github.com/bakeoff/bakeoff/campaign/crash"
	"github.com/bakeoff/bakeoff/campaign/fileio"
	"github.com/bakeoff/bakeoff/results"
)

var errNotFound = errors.New("not found")

// A Summarizer gives a campaign the summary that every other command shows.
type Summarizer func(*results.Folder) (*analyze.Summary, error)

// A Library is the campaigns in a folder. It keeps each one's summary for as long
// as the campaign's files are unchanged. It is safe for concurrent use.
type Library struct {
	root      string
	summarize Summarizer
	compared  lastComparison
	// reportersByDir holds a *reporters for each campaign that has been asked for a report.
	reportersByDir sync.Map

	mu      sync.Mutex
	shelves []*shelf
	names   *page.Names
}

// A shelf holds one campaign. Without a dir, that is a summary that never changes.
type shelf struct {
	dir, name string

	mu       sync.Mutex
	campaign *page.Subject
	stamp    results.Stamp
	// checked is when the last look at the folder began.
	checked time.Time
	// outline was read before stamp. It is 0 unless it may stand in for stamp.
	outline results.Stamp
	// swept is when the last look at every file began.
	swept time.Time
}

var (
	// maxSwept is the most trials whose files are all checked for each request.
	maxSwept = 50_000
	// sweepInterval is the least time between such checks of a larger campaign.
	sweepInterval = 30 * time.Second
	// clockTick is the coarsest step of a file system's clock. Two changes within one
	// step leave the same time.
	clockTick = 2 * time.Second
)

// Open returns the library of root, which is one campaign's folder or a folder of
// them. It reads no trial yet.
func Open(root string, summarize Summarizer) (*Library, error) {
	abs, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	l := &Library{root: abs, summarize: summarize}
	if _, _, err := l.list(); err != nil {
		return nil, fmt.Errorf("%s: %w", root, fileio.Cause(err))
	}
	return l, nil
}

// OpenSummary returns a library of one campaign whose trial files are not at hand.
func OpenSummary(s *analyze.Summary) *Library {
	l := &Library{}
	l.shelve([]*shelf{{name: cmp.Or(s.Campaign.Name, "campaign"), campaign: page.NewSubject(s)}})
	return l
}

func (l *Library) shelve(shelves []*shelf) {
	l.shelves = shelves
	l.names = page.NewNames(len(shelves), func(i int) string { return shelves[i].name })
}

// known returns the campaigns that the last list found.
func (l *Library) known() ([]*shelf, *page.Names) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.shelves, l.names
}

// Len returns the number of campaigns that were there when the library last looked.
func (l *Library) Len() int {
	shelves, _ := l.known()
	return len(shelves)
}

// list finds the campaigns that are there now.
func (l *Library) list() ([]*shelf, *page.Names, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.shelves) == 1 && (l.root == "" || l.shelves[0].dir == l.root) {
		return l.shelves, l.names, nil
	}
	dirs, err := results.Find(l.root)
	if err != nil {
		return nil, nil, err
	}
	shelves := make([]*shelf, len(dirs))
	for i, dir := range dirs {
		if at, ok := slices.BinarySearchFunc(l.shelves, dir, func(s *shelf, dir string) int { return cmp.Compare(s.dir, dir) }); ok {
			shelves[i] = l.shelves[at]
		} else {
			shelves[i] = &shelf{dir: dir, name: results.CampaignName(dir)}
		}
	}
	l.shelve(shelves)
	return l.shelves, l.names, nil
}

// choices returns each campaign's name and slug, and reads none.
func (l *Library) choices() ([]*page.Subject, error) {
	shelves, names, err := l.list()
	choices := make([]*page.Subject, len(shelves))
	for i, s := range shelves {
		choices[i] = &page.Subject{Name: s.name, Slug: names.Slug(s.name)}
	}
	return choices, err
}

// all returns every campaign in order of name. One that cannot be read has an Err.
func (l *Library) all() ([]*page.Subject, error) {
	shelves, names, err := l.list()
	campaigns := make([]*page.Subject, len(shelves))
	for i, s := range shelves {
		campaigns[i] = l.take(s, names, time.Now())
	}
	return campaigns, err
}

// find returns the campaign with a name or slug, as it is now.
func (l *Library) find(name string) (*page.Subject, error) { return l.findSince(name, time.Now()) }

// findSince is find, content with any look at the folder that began after asked.
func (l *Library) findSince(name string, asked time.Time) (*page.Subject, error) {
	shelves, names := l.known()
	i, ok := names.Find(name)
	if !ok {
		var err error
		shelves, names, err = l.list()
		if err != nil {
			return nil, err
		}
		i, ok = names.Find(name)
		if !ok {
			return nil, errNotFound
		}
	}
	c := l.take(shelves[i], names, asked)
	return c, c.Err
}

// take returns a copy of a shelf's campaign.
func (l *Library) take(s *shelf, names *page.Names, asked time.Time) *page.Subject {
	var c page.Subject
	if s.dir == "" {
		c = *s.campaign
	} else if err := l.refresh(s, &c, asked); err != nil {
		c = page.Subject{Err: err}
	}
	c.Name = s.name
	c.Slug = names.Slug(s.name)
	return &c
}

func (l *Library) refresh(s *shelf, c *page.Subject, asked time.Time) error {
	// The root may be a link, since the user named it; a campaign in it may not.
	if info, err := os.Lstat(s.dir); err != nil || !info.IsDir() && s.dir != l.root {
		return errNotFound
	}
	// Asking this first means that a finished run is never shown without its last trial.
	running := results.Running(s.dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.campaign == nil || s.checked.Before(asked) || s.campaign.Running && !running {
		if err := s.load(l.summarize); err != nil {
			return err
		}
		s.campaign.Running = running
	}
	*c = *s.campaign
	c.Spend, _ = results.ReadSpend(s.dir) // without a ledger, pages show what the trials cost
	return nil
}

// load reads the campaign, unless its files are as they were. For a large one it
// goes by the outline, and leaves the check of every file to the background.
func (s *shelf) load(summarize Summarizer) error {
	s.checked = time.Now()
	current := results.ReadOutline(s.dir, s.checked.Add(-clockTick))
	if current != 0 && current == s.outline {
		if time.Since(s.swept) >= sweepInterval {
			s.swept = s.checked
			go s.sweep(s.stamp)
		}
		return nil
	}
	s.outline = 0
	s.swept = s.checked
	if s.campaign == nil || !s.hasStamp(s.stamp) {
		if err := s.read(summarize); err != nil {
			return err
		}
	}
	// Calibra writes its files in place.
	if len(s.campaign.Trials) > maxSwept && s.campaign.Campaign.Source != "calibra" {
		s.outline = current
	}
	return nil
}

// sweep checks every file. If one has changed, so will the next request.
func (s *shelf) sweep(stamp results.Stamp) {
	defer crash.Catch()
	if s.hasStamp(stamp) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outline = 0
}

func (s *shelf) hasStamp(want results.Stamp) bool {
	stamp, err := results.ReadStamp(s.dir)
	return err == nil && stamp == want
}

func (s *shelf) read(summarize Summarizer) error {
	s.campaign = nil
	stored, err := results.Load(s.dir)
	if err != nil {
		return err
	}
	summary, err := summarize(stored)
	if err != nil {
		return err
	}
	s.campaign = page.NewSubject(summary)
	s.stamp = stored.Stamp
	s.campaign.Dir = s.dir
	s.campaign.Folder = stored
	s.campaign.Plan = stored.Plan
	s.campaign.Latest = stored.Latest
	return nil
}

// readReport reads the file of the trial with the given index.
func readReport(c *page.Subject, index int) (page.Report, error) {
	if c.Dir == "" {
		return page.Report{}, fmt.Errorf("the trial's file is %w: only the campaign's summary was opened", errNotFound)
	}
	raw, err := results.ReadRaw(c.Dir, c.Trials[index].Key)
	if err != nil {
		return page.Report{}, fmt.Errorf("the trial's file cannot be read: %w", fileio.Cause(err))
	}
	trial, err := results.ParseTrial("the trial's file", raw)
	return page.Report{Trial: trial, Raw: raw}, err
}

// readEvidence reads what it can of the trial with the given index.
func readEvidence(c *page.Subject, index int) *page.Evidence {
	e := &page.Evidence{Detail: &results.Detail{}}
	e.Report, e.Err = readReport(c, index)
	if e.Err != nil {
		e.Trial = &results.Trial{}
	} else if e.Bakeoff != nil {
		e.Detail, e.Err = readDetail(c.Dir, e.Trial)
		e.Superseded = results.Superseded(c.Dir, c.Trials[index].Key)
	}
	return e
}
