package analyze

import (
	"cmp"
	"math"
	"slices"

	"github.com/bakeoff/bakeoff/analyze/gate"
	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/matrix"
)

// A baseline is a promoted summary, lined up with the campaign that is judged
// against it just as Compare would line them up.
type baseline struct {
	*Summary
	// block says why no variant can be compared with it, if none can.
	block     gate.Block
	method    Method
	byVariant [][]cell
	// tasks pairs its tasks with the campaign's, and partners gives its variant
	// for each of the campaign's that it has.
	tasks    [][2]int
	partners map[int]int
	// own says that it is the campaign itself.
	own bool
}

// ownBaseline returns a campaign as the baseline for a not_worse_than gate's subjects.
func ownBaseline(s *Summary, subjects []matrix.Subject, cells [][]cell) *baseline {
	b := &baseline{Summary: s, method: Options{}.method(s.Method.Margin), byVariant: cells, partners: map[int]int{}, own: true}
	for task := range s.Tasks {
		b.tasks = append(b.tasks, [2]int{task, task})
	}
	for _, subject := range subjects {
		if subject.Reference != matrix.NoReference {
			b.partners[subject.Variant] = subject.Reference
		}
	}
	return b
}

func newBaseline(data []byte, s *Summary) *baseline {
	if data == nil {
		return &baseline{block: gate.Block{Cause: gate.NoBaseline, Reason: "there is no baseline to compare with"}}
	}
	promoted, err := ParseSummary(data)
	if err != nil {
		return &baseline{block: gate.Block{Cause: gate.NoBaseline, Reason: "the baseline cannot be read: " + err.Error()}}
	}
	var c CampaignComparison
	b := &baseline{
		Summary: promoted, method: Options{}.method(s.Method.Margin),
		byVariant: promoted.cells(), tasks: c.matchTasks(promoted, s), partners: map[int]int{},
	}
	c.matchLimits(promoted.Campaign.Limits, s.Campaign.Limits, false)
	if len(c.Mismatches) > 0 {
		b.block = gate.Block{Cause: gate.NotComparable, Reason: "the baseline is not comparable: " + Differences(c.Mismatches)}
	}
	pairs, _ := pairVariants(promoted, s, nil) // only named pairs can be wrong
	for _, pair := range pairs {
		b.partners[pair[1]] = pair[0]
	}
	return b
}

// compare adds to each variant's evidence its change from the baseline.
func (b *baseline) compare(g *gauge, rule campaign.Gate, variants []int, read []series, evidence []gate.Evidence) {
	var applies []bool
	if b.Summary != nil {
		applies = g.survey(b.Summary, b.byVariant)
	}
	var compared []*gate.Evidence
	var before, after []series
	for i, v := range variants {
		e := &evidence[i]
		partner, ok := b.partners[v]
		if b.block.Cause != "" || !ok {
			e.Block = cmp.Or(e.Block, b.block, gate.Block{Cause: gate.NoBaseline, Reason: "the baseline does not have this variant"})
			continue
		}
		old := b.series(g, partner, b.byVariant[partner], applies, gate.OnEstimate(rule))
		if b.own {
			e.Open = e.Open.Plus(old.open)
		} else {
			e.Open.Baseline = old.open.Total()
		}
		compared = append(compared, e)
		before = append(before, old.on(b.tasks, 0))
		after = append(after, read[i].on(b.tasks, 1))
	}

	seen := b.changes(g, len(compared), func(i int) (x, y [][]float64) { return before[i].values, after[i].values }, 0)
	lowest := seen
	highest := seen
	if slices.ContainsFunc(compared, func(e *gate.Evidence) bool { return e.Open.Total() > 0 }) {
		lowest = b.changes(g, len(compared), func(i int) (x, y [][]float64) { return before[i].filled(g.most), after[i].filled(g.least) }, -1)
		highest = b.changes(g, len(compared), func(i int) (x, y [][]float64) { return before[i].filled(g.least), after[i].filled(g.most) }, 1)
	}
	for i, e := range compared {
		e.Change = &gate.Readings{Seen: seen[i], Lowest: seen[i], Highest: seen[i]}
		if e.Open.Total() > 0 {
			e.Change.Lowest = lowest[i]
			e.Change.Highest = highest[i]
		}
		e.Baseline = tidy(stats.Measure(before[i].values).Mean * g.scale(after[i].values))
		e.Margin = b.method.Margin
		if math.IsInf(g.most, 1) {
			e.Margin = tidy(b.method.Margin * math.Abs(e.Baseline))
		}
		if math.IsNaN(seen[i].Value) {
			e.Change = nil
			e.Block = cmp.Or(e.Block, gate.Block{Cause: gate.NoBaseline, Reason: "the baseline has no " + rule.Metric + " for these tasks"})
		}
	}
}

// changes returns y minus x for each of n variants, adjusted for one another.
// If either is nil, the change is unbounded in the direction of sign.
func (b *baseline) changes(g *gauge, n int, sides func(i int) (x, y [][]float64), sign int) []gate.Reading {
	readings := make([]gate.Reading, n)
	differences := make([]*Difference, n)
	tester := stats.NewTester(n)
	unbounded := 0
	for i := range n {
		x, y := sides(i)
		if x == nil || y == nil {
			readings[i] = gate.Unbounded(sign)
			differences[i] = &Difference{}
			unbounded++
			continue
		}
		d := stats.Shift(x, y)
		if !g.isFigure {
			d = tester.CompareValues(x, y)
		}
		readings[i] = reading(d.Delta, d.TheseTasks.CI, g.scale(y))
		differences[i] = new(difference(d))
	}
	b.method.adjust(differences, unbounded)
	for i, d := range differences {
		if test := d.TheseTasks; test.PAdjusted.Known {
			readings[i].PAdjusted = test.PAdjusted
			readings[i].Real = test.Verdict.sign() != 0
			readings[i].CI = readings[i].CI.Agreeing(test.Verdict.sign())
		}
	}
	return readings
}

// orphans returns the baseline's variants that a run should have a partner for, and
// has not. A filter excuses those that it leaves out, unless it selects a variant
// that the baseline lacks, which may be one of them under a new label.
func orphans(baseline, run *Summary, filter matrix.Filter) []*Variant {
	pairs, _ := pairVariants(baseline, run, nil) // only named pairs can be wrong
	current := run.ByLabel()
	renamed := slices.ContainsFunc(run.unpaired(pairs, 1), func(label string) bool { return filter.Match(current[label].Dimensions) })
	earlier := baseline.ByLabel()
	var lost []*Variant
	for _, label := range baseline.unpaired(pairs, 0) {
		if v := earlier[label]; v.NTrials > 0 && (renamed || filter.Match(v.Dimensions)) {
			lost = append(lost, v)
		}
	}
	return lost
}

func noPartner(orphans []*Variant) string {
	var labels []string
	for _, v := range orphans {
		labels = append(labels, v.Label)
	}
	return "this run has no partner for the baseline's " + words.List(labels, "or", namesInSentence)
}

// unmatched returns evidence that keeps a gate from passing while it leaves some of
// the baseline's variants unchecked, or none if it leaves none.
func (b *baseline) unmatched(s *Summary, rule campaign.Gate) []gate.Evidence {
	filter, err := matrix.ParseFilter(rule.Filter)
	if b.Summary == nil || err != nil {
		return nil
	}
	lost := orphans(b.Summary, s, filter)
	if lost == nil {
		return nil
	}
	unknown := gate.Reading{Value: math.NaN(), CI: Interval{math.NaN(), math.NaN()}}
	return []gate.Evidence{{Name: "baseline", Level: gate.Readings{Seen: unknown}, Block: gate.Block{Cause: gate.NoPartner, Reason: noPartner(lost)}}}
}
