package page

import (
	"cmp"
	"sort"
	"strconv"
	"time"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/results"
)

// A Subject is what a campaign's pages are about: its summary, indexed for them.
type Subject struct {
	*analyze.Summary
	// Name is that of the campaign's folder, and Slug its place in an address.
	Name, Slug string
	// Dir holds the trials' files; it is empty if only the summary is at hand.
	Dir string
	// Folder is what the summary was made from, and Plan its plan. They are nil without a Dir.
	Folder *results.Folder
	Plan   *results.Plan
	// Latest is when the newest trial ran, if that is known.
	Latest  time.Time
	Running bool
	Spend   results.Spend
	// Err says why the campaign cannot be read. It then has no summary.
	Err error

	tasks, variants *Names
	ranked          []*analyze.Variant
	grid            [][][]results.Row
	// starts has the index in Trials of each part of grid, row by row.
	starts []int
}

// NewSubject indexes a summary. The caller fills in the other fields.
func NewSubject(s *analyze.Summary) *Subject {
	c := &Subject{
		Summary: s, ranked: s.Ranked(), grid: s.Grid(),
		tasks:    NewNames(len(s.Tasks), func(i int) string { return s.Tasks[i].Name }),
		variants: NewNames(len(s.Variants), func(i int) string { return s.Variants[i].Label }),
	}
	start := 0
	for _, byTask := range c.grid {
		for _, cell := range byTask {
			c.starts = append(c.starts, start)
			start += len(cell)
		}
	}
	return c
}

// FindTask returns the index of the task with a name or slug.
func (c *Subject) FindTask(text string) (int, bool) { return c.tasks.Find(text) }

// FindVariant returns the index of the variant with a label or slug.
func (c *Subject) FindVariant(text string) (int, bool) { return c.variants.Find(text) }

// FindTrial returns the index of a trial, whose key may hold slugs.
func (c *Subject) FindTrial(k results.Key) (int, bool) {
	task, knownTask := c.tasks.Find(k.Task)
	variant, knownVariant := c.variants.Find(k.Variant)
	if !knownTask || !knownVariant {
		return 0, false
	}
	cell := c.grid[variant][task]
	i, ok := sort.Find(len(cell), func(i int) int { return cmp.Compare(k.Repeat, cell[i].Repeat) })
	return c.starts[variant*len(c.Tasks)+task] + i, ok
}

// Cell counts the trials of one variant on one task, each given by its index.
func (c *Subject) Cell(variant, task int) analyze.Counts {
	return analyze.CountRows(c.grid[variant][task])
}

// Rate is the share of the scored trials that passed.
func Rate(c analyze.Counts) results.Num { return results.Of(float64(c.NPassed) / float64(c.Scored())) }

func (c *Subject) variant(label string) *analyze.Variant {
	return &c.Variants[c.variants.byName[label]]
}

// leader returns the first in rank, or nil if nothing passed or the variants are a screen's.
func (c *Subject) leader() *analyze.Variant {
	if c.Answer.Leader == "" || c.IsScreen() {
		return nil
	}
	return c.variant(c.Answer.Leader)
}

// trialsOn returns a variant's trials on the task with the given index.
func (c *Subject) trialsOn(label string, task int) []results.Row {
	return c.grid[c.variants.byName[label]][task]
}

func (c *Subject) path() string { return "campaign/" + c.Slug }

func (c *Subject) overviewRoute() route { return route{path: c.path(), index: true} }

func (c *Subject) tasksRoute() route { return route{path: c.path() + "/tasks"} }

func (c *Subject) whyRoute() route { return route{path: c.path() + "/why"} }

func (c *Subject) searchRoute() route { return route{path: c.path() + "/search"} }

func (c *Subject) packedRoute() route { return route{path: c.path() + "/trials"} }

func (c *Subject) taskRoute(name string) route {
	return route{path: c.path() + "/task/" + c.tasks.Slug(name)}
}

func (c *Subject) variantRoute(label string) route {
	return route{path: c.path() + "/variant/" + c.variants.Slug(label)}
}

func (c *Subject) trialRoute(t *results.Row) route {
	return route{path: c.path() + "/trial/" + c.trialPath(t)}
}

func (c *Subject) trialPath(t *results.Row) string {
	return c.tasks.Slug(t.Task) + "/" + c.variants.Slug(t.Variant) + "/" + strconv.Itoa(t.Repeat)
}

// booked reports whether the campaign's ledger covers its trials. It may not if they were copied in.
func (c *Subject) booked() bool {
	const rounding = 1e-6
	return c.Spend.Tokens > c.Spend.Unpriced && c.Spend.CostUSD+rounding >= c.Totals.CostUSD.Value
}

// spent returns all that was bought for a campaign or, if that was not booked,
// what its trials cost.
func (c *Subject) spent() (string, results.Num) {
	switch cost := results.Of(c.Spend.CostUSD); {
	case !c.booked():
		return render.Dollars(c.Totals.CostUSD), c.Totals.CostUSD
	case c.Spend.Unpriced > 0:
		return "at least " + render.Dollars(cost), cost
	default:
		return render.Dollars(cost), cost
	}
}
