// Package web is the dashboard: a server and a static site with the same pages,
// and Calibra's API. It reads only the results that it is given, and never shows
// a figure from before the request that asked for it. The exceptions are in large
// campaigns: see shelf.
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
	only := &shelf{name: cmp.Or(s.Campaign.Name, "campaign")}
	only.campaign = page.NewSubject(s)
	l.shelve([]*shelf{only})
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
			shelves[i] = newShelf(dir, l.summarize)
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
	var err error
	switch {
	case s.dir == "":
		c = *s.campaign
	case !l.holds(s.dir):
		err = errNotFound
	default:
		c, err = s.current(asked)
	}
	c.Err = err
	c.Name = s.name
	c.Slug = names.Slug(s.name)
	return &c
}

// holds reports whether a campaign's folder is still there. The root may be a link, since
// the user named it; a campaign in it may not.
func (l *Library) holds(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && (info.IsDir() || dir == l.root)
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
