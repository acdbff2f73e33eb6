package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/campaign/crash"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/reason"
)

const (
	// DefaultMargin is the largest difference in pass rate that counts as none.
	DefaultMargin = 0.05
	// MaxCells bounds a campaign's variants times its tasks.
	MaxCells = 10_000_000
	// maxUnreadable is how many unreadable files a summary names.
	maxUnreadable = 100
)

// Options are what-ifs. The zero Options give the campaign's own summary.
type Options struct {
	// ErrorsFail counts errored trials as failures in the rates.
	ErrorsFail bool
	// Margin, if it is positive, replaces the campaign's own or DefaultMargin.
	Margin float64
}

func (o Options) method(margin float64) Method {
	return Method{ErrorsFail: o.ErrorsFail, Alpha: stats.Alpha, Margin: cmp.Or(max(o.Margin, 0), max(margin, 0), DefaultMargin)}
}

// CheckSize refuses a campaign that is too large to summarize.
func CheckSize(variants, tasks int) error {
	if variants*tasks > MaxCells {
		return fmt.Errorf("%d variants by %d tasks is past the limit of %d combinations", variants, tasks, MaxCells)
	}
	return nil
}

// An analysis is a summary in the making.
type analysis struct {
	*Summary
	// arms are indexed as Variants is, and ranking lists those indexes best first.
	arms    []*arm
	ranking []int
	// family is the number of comparisons that verdicts are adjusted for.
	family int
}

// Summarize works out everything that is known of a campaign. It first completes c's
// rows with their causes and the user's rulings. The summary shares
// memory with c, and neither may be changed afterwards.
func Summarize(c *results.Folder, o Options) *Summary {
	reason.Complete(c)
	a := &analysis{Summary: outline(c, o)}
	cells := a.cells()
	grid := a.gridOf(cells)
	schedule := newSchedule(c.Plan)
	a.arms = make([]*arm, len(a.Variants))
	a.expenses = make([]*expenses, len(a.Variants))
	var describers errgroup.Group
	describers.SetLimit(runtime.GOMAXPROCS(0))
	for v := range a.Variants {
		describers.Go(func() error {
			defer crash.Catch()
			a.arms[v] = newArm(grid[v], o.ErrorsFail, nil)
			a.expenses[v] = a.arms[v].expenses
			a.arms[v].enter(schedule, a.Variants[v].Label)
			a.Variants[v].describe(a.arms[v], a.Metrics)
			return nil
		})
	}
	_ = describers.Wait() // none fails
	a.recordRace(c.Plan, schedule)
	a.total()
	a.rank()
	a.describeTasks()
	a.comparePairs()
	a.findEffects(c.Plan.Parts)
	a.pick()
	a.answer()
	a.warn()
	a.judge(c.Plan.Gates, c.Baseline, cells)
	return a.Summary
}

// outline returns a summary with what can be copied from the campaign.
func outline(c *results.Folder, o Options) *Summary {
	p := c.Plan
	s := &Summary{
		Format: Format, Verdict: OutcomeInformational, Gates: []GateResult{}, Method: o.method(p.Margin),
		Campaign: Setup{
			Name: p.Name, Description: p.Description, Digest: p.Digest, TasksDigest: p.TasksDigest,
			Source: p.Source, Simulated: p.Simulated, Repeat: p.Repeat, Seed: p.Seed, Limits: p.Limits,
			Dimensions: orEmpty(p.Dimensions), Varying: varying(p), Baseline: p.Baseline,
			Stopped: p.Stopped, Overrides: p.Overrides, PriceSources: priceSources(c),
		},
		Totals: Totals{
			NStale: len(c.Stale), NUnreadable: len(c.Unreadable),
			Unreadable: c.Unreadable[:min(len(c.Unreadable), maxUnreadable)],
		},
		Metrics:  metricsOf(c),
		Variants: make([]Variant, len(p.Variants)),
		Tasks:    make([]Task, len(p.Tasks)),
		Trials:   orEmpty(c.Rows),
	}
	names := ShortNames(p)
	for i, v := range p.Variants {
		s.Variants[i] = Variant{
			Label: v.Label, Name: names[i], Dimensions: map[string]string{}, Digest: v.Digest,
			Agent: v.Agent, AgentVersion: v.AgentVersion, Provider: v.Provider, Model: v.Model,
		}
		maps.Copy(s.Variants[i].Dimensions, v.Dimensions)
	}
	for i, t := range p.Tasks {
		s.Tasks[i].PlanTask = t
	}
	return s
}

// metricsOf lists the declared metrics, then by name those that trials add.
func metricsOf(c *results.Folder) []results.PlanMetric {
	found := map[string]bool{}
	for i := range c.Rows {
		for _, score := range c.Rows[i].Scores {
			found[score.Name] = true
		}
	}
	metrics := append([]results.PlanMetric{}, c.Plan.Metrics...)
	for _, m := range metrics {
		delete(found, m.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		metrics = append(metrics, results.PlanMetric{Name: name})
	}
	return metrics
}

// total adds the variants up, and counts what is missing from each.
func (a *analysis) total() {
	t := &a.Totals
	cost := results.Of(0)
	for i := range a.Trials {
		t.Add(a.Trials[i].Status)
	}
	for i := range a.Variants {
		v := &a.Variants[i]
		planned := a.Campaign.Repeat * len(a.Tasks)
		if a.Campaign.Source != "" {
			planned = v.NTrials
		}
		v.NMissing = planned - v.NTrials - a.arms[i].saved
		t.NPlanned += planned
		t.NMissing += v.NMissing
		t.Redraws += v.Redraws
		t.NDiscarded += v.NDiscarded
		if v.CostUSD.Known || v.NTrials > v.NErrored || v.NDiscarded > 0 {
			cost = cost.Add(v.CostUSD)
			t.CostUSD = rounded(value(cost))
		}
	}
}
