package analyze

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"github.com/bakeoff/bakeoff/analyze/gate"
	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/campaign/figure"
	"github.com/bakeoff/bakeoff/results"
)

// An arm is one variant's trials, prepared for comparisons.
type arm struct {
	byTask     [][]results.Row
	errorsFail bool
	cells      []stats.Cell
	sample     stats.Sample
	// doubts counts the doubtful trials. worst and best return the arm as it would
	// be had they all failed, and all passed; in those, assumed is that outcome.
	doubts      gate.Open
	worst, best func() *arm
	assumed     stats.Outcome
	// ran says on which tasks some trial did not error.
	ran []bool
	// placed returns the expenses with their trials, for a comparison that must leave some out.
	expenses *expenses
	placed   func() [figure.Count][]placedValue

	// rounds is the race's schedule, if there was one. The arm was stopped after
	// stop of them, which spared it saved trials; stop is 0 if it was not stopped.
	rounds      *schedule
	stop, saved int
}

// cliffFigures are the figures of which a comparison gives Cliff's delta.
var cliffFigures = []figure.Figure{figure.PromptTokens, figure.Cost, figure.Turns, figure.WallTime}

// expenses has the known values of each of cliffFigures in the trials that did not error, sorted.
type expenses [figure.Count][]float64

// A placedValue is a trial's value of a figure.
type placedValue struct {
	value        float64
	task, repeat int32
}

// newArm takes the trials' expenses if they are known, and else nil.
func newArm(byTask [][]results.Row, errorsFail bool, known *expenses) *arm {
	a := &arm{byTask: byTask, errorsFail: errorsFail, expenses: known, ran: make([]bool, len(byTask))}
	for task, trials := range byTask {
		a.ran[task] = slices.ContainsFunc(trials, func(t results.Row) bool { return t.Status != results.Errored })
	}
	a.score()
	a.doubts = sumDoubts(byTask, errorsFail)
	a.worst = sync.OnceValue(func() *arm { return assuming(a, stats.Fail) })
	a.best = sync.OnceValue(func() *arm { return assuming(a, stats.Pass) })
	if known == nil {
		a.expenses = a.gather()
	}
	a.placed = sync.OnceValue(a.place)
	return a
}

// score tallies the trials for the pass rate.
func (a *arm) score() {
	a.cells = a.tally(func(_ int, t *results.Row) stats.Outcome { return a.outcome(t) })
	a.sample = stats.NewSample(a.cells)
}

// rate returns the pass rate, which is NaN if no trial was scored.
func (a *arm) rate() float64 { return tidy(stats.Rate(a.cells).Mean) }

func (a *arm) trials() int {
	n := 0
	for _, repeats := range a.byTask {
		n += len(repeats)
	}
	return n
}

// gather finds the expenses, in one pass since rows are large.
func (a *arm) gather() *expenses {
	var e expenses
	for _, f := range cliffFigures {
		e[f] = make([]float64, 0, a.trials())
	}
	for _, t := range a.sound() {
		for _, f := range cliffFigures {
			if n := t.Figure(f); n.Known {
				e[f] = append(e[f], n.Value)
			}
		}
	}
	for _, f := range cliffFigures {
		slices.Sort(e[f])
	}
	return &e
}

func (a *arm) place() (placed [figure.Count][]placedValue) {
	for _, f := range cliffFigures {
		for task, t := range a.sound() {
			if n := t.Figure(f); n.Known {
				placed[f] = append(placed[f], placedValue{value: n.Value, task: int32(task), repeat: int32(t.Repeat)})
			}
		}
		slices.SortFunc(placed[f], func(x, y placedValue) int { return cmp.Compare(x.value, y.value) })
	}
	return placed
}

// sorted returns the known values of a figure in the trials that did not error.
func (a *arm) sorted(f figure.Figure) []float64 {
	if slices.Contains(cliffFigures, f) {
		return a.expenses[f]
	}
	values := make([]float64, 0, a.trials())
	for _, t := range a.sound() {
		if n := t.Figure(f); n.Known {
			values = append(values, n.Value)
		}
	}
	slices.Sort(values)
	return values
}

// all yields each trial with the index of its task.
func (a *arm) all() iter.Seq2[int, *results.Row] {
	return func(yield func(int, *results.Row) bool) {
		for task, trials := range a.byTask {
			for i := range trials {
				if !yield(task, &trials[i]) {
					return
				}
			}
		}
	}
}

// sound yields the trials that did not error: those that enter a mean.
func (a *arm) sound() iter.Seq2[int, *results.Row] {
	return func(yield func(int, *results.Row) bool) {
		for task, t := range a.all() {
			if t.Status != results.Errored && !yield(task, t) {
				return
			}
		}
	}
}

// outcome says how a trial enters the pass rate.
func (a *arm) outcome(t *results.Row) stats.Outcome {
	switch {
	case a.assumed != stats.Unscored && doubtful(t, a.errorsFail):
		return a.assumed
	case t.Status == results.Passed:
		return stats.Pass
	case t.Status == results.Failed, t.Status == results.Errored && a.errorsFail:
		return stats.Fail
	default:
		return stats.Unscored
	}
}

// tally returns a cell for each task.
func (a *arm) tally(outcome func(task int, t *results.Row) stats.Outcome) []stats.Cell {
	cells := make([]stats.Cell, len(a.byTask))
	for task, t := range a.all() {
		switch outcome(task, t) {
		case stats.Pass:
			cells[task].K++
			cells[task].N++
		case stats.Fail:
			cells[task].N++
		}
	}
	return cells
}

// rateIf returns the pass rate, had every doubtful trial come out as given. Errored
// trials are among them here even if they count as failures.
func (a *arm) rateIf(outcome stats.Outcome) results.Num {
	rule := arm{assumed: outcome}
	return rounded(stats.Rate(a.tally(func(_ int, t *results.Row) stats.Outcome { return rule.outcome(t) })).Mean)
}

func (a *arm) metrics(declared []results.PlanMetric) []Metric {
	metrics := make([]Metric, len(declared))
	index := make(map[string]int, len(declared))
	for i, m := range declared {
		metrics[i].Name = m.Name
		index[m.Name] = i
	}
	byTask := make([][][]float64, len(declared))
	lastTask := make([]int, len(declared))
	for task, t := range a.sound() {
		for _, score := range t.Scores {
			i := index[score.Name]
			if byTask[i] == nil || lastTask[i] != task {
				byTask[i] = append(byTask[i], nil)
				lastTask[i] = task
			}
			values := &byTask[i][len(byTask[i])-1]
			*values = append(*values, score.Value)
			metrics[i].N++
		}
	}
	for i := range metrics {
		e := stats.Mean(byTask[i])
		metrics[i].NTasks = e.Tasks
		metrics[i].Mean = rounded(e.Mean)
		metrics[i].CI = intervals(e)
	}
	return metrics
}

// enter tells the arm of the race, if there was one.
func (a *arm) enter(s *schedule, label string) {
	a.rounds = s
	if s == nil || s.stops[label] == 0 {
		return
	}
	a.stop = s.stops[label]
	for task, rounds := range s.index {
		early, _ := slices.BinarySearch(rounds, a.stop)
		a.saved += len(rounds) - early
		for i := range a.byTask[task] {
			if repeat := a.byTask[task][i].Repeat; repeat >= early && repeat < len(rounds) {
				a.saved-- // it was already running, or had run before
			}
		}
	}
}

// upTo returns the arm's sample in the first so many rounds, or for 0 in all.
func (a *arm) upTo(rounds int) stats.Sample {
	if rounds == 0 {
		return a.sample
	}
	return stats.NewSample(a.tally(func(task int, t *results.Row) stats.Outcome {
		if !a.rounds.before(rounds, task, t.Repeat) {
			return stats.Unscored
		}
		return a.outcome(t)
	}))
}
