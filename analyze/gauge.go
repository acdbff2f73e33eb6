package analyze

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bakeoff/bakeoff/analyze/gate"
	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/campaign/figure"
	"github.com/bakeoff/bakeoff/results"
)

// A gauge reads a gate's metric off trials.
type gauge struct {
	gate.Scale
	metric string
	read   func(*results.Row) results.Num
	// isFigure says that every trial has the metric, unlike a verdict or a score.
	isFigure   bool
	errorsFail bool
	// total says that the metric is a sum over trials, not a mean.
	total bool
	// least and most bound what one trial can give.
	least, most float64
}

// newGauge returns the gauge of a metric: one of a variant's own figures, by
// its name in the summary, or else a score.
func newGauge(metric string, errorsFail bool) *gauge {
	g := &gauge{metric: metric, read: readerOf(metric), most: 1}
	f, isFigure := figure.Named(metric)
	switch {
	case metric == PassRate:
		g.Scale = gate.Scale{Unit: gate.Rate}
		g.errorsFail = errorsFail
	case isFigure:
		g.Scale = gate.ScaleOf(f)
		g.isFigure = true
		g.total = metric != f.MeanName()
		g.most = math.Inf(1)
	}
	return g
}

// readerOf returns what reads the value of a metric that a trial reported, whatever its status.
func readerOf(metric string) func(*results.Row) results.Num {
	f, isFigure := figure.Named(metric)
	switch {
	case metric == PassRate:
		return func(t *results.Row) results.Num {
			return results.Num{Value: float64(one(t.Status == results.Passed)), Known: t.Status.Scored()}
		}
	case metric == figure.Cost.Name():
		return costWithOthers
	case isFigure:
		return func(t *results.Row) results.Num { return t.Figure(f) }
	}
	return func(t *results.Row) results.Num { return t.Scores.Get(metric) }
}

// costWithOthers returns what all of a trial's attempts cost.
func costWithOthers(t *results.Row) results.Num {
	return t.Figure(figure.Cost).Add(results.Num{Value: t.OthersCostUSD, Known: !t.OthersUnpriced})
}

// valueAt returns what the trial at a place, which has the given status, gives the metric.
func (g *gauge) valueAt(s *Summary, place int, status results.Status) results.Num {
	switch {
	case status == results.Errored:
		return results.Num{Known: g.errorsFail}
	case s.kept != nil:
		return s.values[g.metric][place]
	}
	return g.read(&s.Trials[place])
}

// survey returns the tasks of a campaign to which the metric applies. A task is
// without a grader or a score if trials of it finished and none has one; every
// trial has figures. A score is taken to run from 0 to 1 until one lies outside.
func (g *gauge) survey(s *Summary, cells [][]cell) (applies []bool) {
	applies = make([]bool, len(s.Tasks))
	for task := range applies {
		var finished, reported bool
		for _, byTask := range cells {
			for place, t := range s.endingsIn(byTask[task]) {
				if t.Status == results.Errored {
					continue
				}
				n := g.valueAt(s, place, t.Status)
				finished = true
				reported = reported || n.Known
				g.admit(n)
			}
		}
		applies[task] = g.isFigure || reported || !finished
	}
	return applies
}

// admit gives up the gauge's bounds if a value lies outside them.
func (g *gauge) admit(n results.Num) {
	if n.Known && (n.Value < g.least || n.Value > g.most) {
		g.least = math.Inf(-1)
		g.most = math.Inf(1)
	}
}

// A series is one variant's values of a metric by task. sure has those that are not
// in doubt, and gaps the number of each task's trials that give no such value.
type series struct {
	values [][]float64
	sure   [][]float64
	gaps   []int
	open   gate.Open
}

func newSeries(tasks int) series {
	return series{values: make([][]float64, tasks), sure: make([][]float64, tasks), gaps: make([]int, tasks)}
}

// series reads one variant's trials, of which each task should have planned.
func (g *gauge) series(summary *Summary, byTask []cell, applies []bool, planned int) series {
	s := newSeries(len(byTask))
	for task, trials := range byTask {
		for place, t := range summary.endingsIn(trials) {
			n := g.valueAt(summary, place, t.Status)
			open := t.doubts(g.errorsFail)
			if g.Unit != gate.Rate {
				open.Suspect = 0 // it is only the pass that is in doubt
			}
			switch {
			case n.Known && !g.isFigure && open.Total() > 0: // an expense was spent, whatever the status
				s.values[task] = append(s.values[task], n.Value)
				s.open = s.open.Plus(open)
			case n.Known:
				s.values[task] = append(s.values[task], n.Value)
				s.sure[task] = append(s.sure[task], n.Value)
			case !applies[task]:
			case t.Status == results.Errored:
				s.open.Errored++
			default:
				s.open.Unreported++
			}
		}
		if applies[task] {
			s.open.Missing += max(0, planned-trials.size())
			s.gaps[task] = max(planned, trials.size()) - len(s.sure[task])
		}
	}
	return s
}

// filled returns the values with each gap filled, or nil if that takes an
// infinite one.
func (s series) filled(with float64) [][]float64 {
	values := slices.Clone(s.sure)
	for task, gaps := range s.gaps {
		if gaps > 0 && math.IsInf(with, 0) {
			return nil
		}
		if gaps > 0 {
			values[task] = slices.Concat(values[task], slices.Repeat([]float64{with}, gaps))
		}
	}
	return values
}

// on returns the series on one side's tasks of the pairs.
func (s series) on(tasks [][2]int, side int) series {
	paired := newSeries(len(tasks))
	for i, pair := range tasks {
		paired.values[i] = s.values[pair[side]]
		paired.sure[i] = s.sure[pair[side]]
		paired.gaps[i] = s.gaps[pair[side]]
	}
	return paired
}

// levels returns the metric as seen, and at the extremes that its gaps allow.
func (g *gauge) levels(s series) gate.Readings {
	seen := g.level(s.values)
	extreme := func(with float64, sign int) gate.Reading {
		if s.open.Total() == 0 {
			return seen
		}
		if values := s.filled(with); values != nil {
			return g.level(values)
		}
		return gate.Unbounded(sign)
	}
	return gate.Readings{Seen: seen, Lowest: extreme(g.least, -1), Highest: extreme(g.most, 1)}
}

func (g *gauge) level(values [][]float64) gate.Reading {
	if !g.isFigure {
		e := stats.Mean(values)
		return reading(e.Mean, e.TheseTasks, 1)
	}
	e := stats.Measure(values)
	scale := 1.0
	if g.total && e.Mean > 0 {
		scale = floats.Sum(slices.Concat(values...)) / e.Mean
	}
	return reading(e.Mean, e.TheseTasks.Clip(g.least, g.most), scale)
}

// reading rounds as the summary does, so that a gate decides on what is shown.
func reading(value float64, ci Interval, scale float64) gate.Reading {
	return gate.Reading{Value: tidy(value * scale), CI: Interval{tidy(ci.Low() * scale), tidy(ci.High() * scale)}}
}

// scale turns a mean into the metric: for a total, that of as many trials as
// there are values.
func (g *gauge) scale(values [][]float64) float64 {
	if !g.total {
		return 1
	}
	return float64(len(slices.Concat(values...)))
}
