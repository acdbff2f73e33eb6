package analyze

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/results"
)

// An arm is one variant's trials, prepared for comparisons.
type arm struct {
	byTask     [][]Trial
	errorsFail bool
	cells      []stats.Cell
	sample     stats.Sample
	// ran says on which tasks some trial did not error.
	ran      []bool
	expenses [nExpenses]expense

	// rounds is the race's schedule, if there was one. The arm was stopped after
	// stop of them, which spared it saved trials; stop is 0 if it was not stopped.
	rounds      *schedule
	stop, saved int
}

// The expenses that variants are compared on.
const (
	tokens = iota
	cost
	turns
	wallTime
	nExpenses
)

func (t *Trial) expense(kind int) results.Num {
	return [nExpenses]results.Num{t.PromptTokens, t.CostUSD, t.Turns, t.WallTimeS}[kind]
}

// An expense holds an arm's known values of one kind, sorted, and the trial that
// each came from.
type expense struct {
	values []float64
	places []place
}

type place struct{ task, repeat int32 }

func newArm(byTask [][]Trial, errorsFail bool) *arm {
	a := &arm{byTask: byTask, errorsFail: errorsFail, ran: make([]bool, len(byTask))}
	a.cells = a.tally(func(_ int, t *Trial) stats.Outcome { return a.outcome(t) })
	a.sample = stats.NewSample(a.cells)

	type entry struct {
		value float64
		place
	}
	var entries []entry
	for kind := range a.expenses {
		entries = entries[:0]
		for task, t := range a.sound() {
			a.ran[task] = true
			if n := t.expense(kind); n.Known {
				entries = append(entries, entry{n.Value, place{int32(task), int32(t.Repeat)}})
			}
		}
		slices.SortFunc(entries, func(x, y entry) int { return cmp.Compare(x.value, y.value) })
		e := expense{make([]float64, len(entries)), make([]place, len(entries))}
		for i, entry := range entries {
			e.values[i], e.places[i] = entry.value, entry.place
		}
		a.expenses[kind] = e
	}
	return a
}

// all yields each trial with the index of its task.
func (a *arm) all() iter.Seq2[int, *Trial] {
	return func(yield func(int, *Trial) bool) {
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
func (a *arm) sound() iter.Seq2[int, *Trial] {
	return func(yield func(int, *Trial) bool) {
		for task, t := range a.all() {
			if t.Status != results.Errored && !yield(task, t) {
				return
			}
		}
	}
}

// outcome says how a trial enters the pass rate.
func (a *arm) outcome(t *Trial) stats.Outcome {
	switch {
	case t.Status == results.Passed:
		return stats.Pass
	case t.Status == results.Failed, t.Status == results.Errored && a.errorsFail:
		return stats.Fail
	default:
		return stats.Unscored
	}
}

// tally returns a cell for each task.
func (a *arm) tally(outcome func(task int, t *Trial) stats.Outcome) []stats.Cell {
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

// rateIf returns the pass rate, had every errored trial come out as given.
func (a *arm) rateIf(errored stats.Outcome) results.Num {
	return figure(stats.Rate(a.tally(func(_ int, t *Trial) stats.Outcome {
		if t.Status == results.Errored {
			return errored
		}
		return a.outcome(t)
	})).Mean)
}
