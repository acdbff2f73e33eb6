package analyze

import (
	"iter"

	"github.com/bakeoff/bakeoff/campaign/figure"
	"github.com/bakeoff/bakeoff/results"
)

// An Ending is how a trial ended: all that an overview keeps of it.
type Ending struct {
	results.Key
	Status   results.Status
	Class    results.Class
	WallTime results.Num

	discarded                            int
	suspect, outOfTime, verifierTimedOut bool
}

func endingOf(r *results.Row) Ending {
	return Ending{
		Key: r.Key, Status: r.Status, Class: r.Class, WallTime: r.Figure(figure.WallTime),
		discarded: r.Discarded, suspect: r.Suspect, outOfTime: r.OutOfTime(), verifierTimedOut: r.VerifierTimedOut,
	}
}

// Ending returns how the trial at a place ended. Unlike Trials, it works in an overview too.
func (s *Summary) Ending(place int) Ending {
	if s.kept != nil {
		return s.kept[place]
	}
	return endingOf(&s.Trials[place])
}

// endings yields each trial's Ending, with its place.
func (s *Summary) endings(yield func(int, Ending) bool) {
	s.endingsIn(cell{end: len(s.kept) + len(s.Trials)})(yield)
}

// A cell is the places of one variant's trials on one task, from first to before end.
type cell struct{ first, end int }

func (c cell) size() int { return c.end - c.first }

// endingsIn yields the Ending of each trial in a cell, with its place.
func (s *Summary) endingsIn(c cell) iter.Seq2[int, Ending] {
	return func(yield func(int, Ending) bool) {
		for place := c.first; place < c.end; place++ {
			if !yield(place, s.Ending(place)) {
				return
			}
		}
	}
}

// cells returns the cells by variant and then by task, indexed as Variants and Tasks are.
func (s *Summary) cells() [][]cell {
	variants, tasks := s.positions()
	cells := make([][]cell, len(s.Variants))
	for v := range cells {
		cells[v] = make([]cell, len(s.Tasks))
	}
	var last results.Key
	var current *cell
	for place, t := range s.endings {
		if place == 0 || t.Variant != last.Variant || t.Task != last.Task {
			current = &cells[variants[t.Variant]][tasks[t.Task]]
			current.first = place
			last = t.Key
		}
		current.end = place + 1
	}
	return cells
}

// positions returns the place of each variant by label, and of each task by name.
func (s *Summary) positions() (variants, tasks map[string]int) {
	variants = make(map[string]int, len(s.Variants))
	tasks = make(map[string]int, len(s.Tasks))
	for i := range s.Variants {
		variants[s.Variants[i].Label] = i
	}
	for i := range s.Tasks {
		tasks[s.Tasks[i].Name] = i
	}
	return variants, tasks
}

// Grid returns the trials by variant and then by task, indexed as Variants and
// Tasks are. The innermost slices are parts of Trials.
func (s *Summary) Grid() [][][]results.Row { return s.gridOf(s.cells()) }

func (s *Summary) gridOf(cells [][]cell) [][][]results.Row {
	grid := make([][][]results.Row, len(cells))
	for v, byTask := range cells {
		grid[v] = make([][]results.Row, len(byTask))
		for task, c := range byTask {
			grid[v][task] = s.Trials[c.first:c.end:c.end]
		}
	}
	return grid
}
