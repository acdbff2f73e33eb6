package worker

import (
	"slices"

	"github.com/bakeoff/bakeoff/results"
)

// A Mode says what a run makes of the trials that are already stored.
type Mode int

// The modes.
const (
	Fresh   Mode = iota // run every trial anew
	Resume              // do only what is missing or out of date
	Regrade             // grade stored attempts again, and run no agent
)

// An Action is what a trial needs.
type Action string

// The actions. Only ActionRun calls an agent.
const (
	ActionKeep    Action = "keep"
	ActionRun     Action = "run"
	ActionRegrade Action = "regrade"
	ActionRestore Action = "restore" // bring back a superseded trial
	ActionReprice Action = "reprice"
	ActionSkip    Action = "skip" // it needs an agent, in a mode that runs none
)

// ReasonNew is the reason to run a trial of which nothing is stored.
const ReasonNew = "not run yet"

// A Step is an action, the reason for it, and the number of trials that share both.
type Step struct {
	Action Action `json:"action"`
	Reason string `json:"reason"`
	Trials int    `json:"trials"`
}

// An Agenda says what a run will do to each selected trial, and why.
type Agenda struct {
	Experiment *Experiment
	Plan       *results.Plan
	// Variants and Tasks are the positions of the selected ones.
	Variants, Tasks []int
	// Steps totals the selected trials.
	Steps []Step

	dir  string
	mode Mode
	// cells has an entry for each selected trial; see cell. At a few bytes
	// each, it is all that a run holds of the trials that are not running.
	cells []cell
}

type cell struct {
	step int32 // a position in Steps
	// outcome is set once the trial needs nothing more in this run.
	outcome outcome
	running bool
}

// An outcome is a results.Status in a byte, or pending.
type outcome uint8

const pending outcome = 0

var statuses = [...]results.Status{"", results.Passed, results.Failed, results.Errored, results.Ungraded}

func outcomeOf(s results.Status) outcome { return outcome(slices.Index(statuses[:], s)) }

// cell takes positions in a.Variants and a.Tasks.
func (a *Agenda) cell(variant, task, repeat int) *cell {
	return &a.cells[(variant*len(a.Tasks)+task)*a.Plan.Repeat+repeat]
}

// NewAgenda compares the selected part of an experiment with its stored
// results, which were loaded against the experiment's plan.
func NewAgenda(e *Experiment, stored *results.Campaign, selection Selection, mode Mode) (*Agenda, error) {
	a := &Agenda{Experiment: e, Plan: stored.Plan, dir: stored.Dir, mode: mode}
	var err error
	if a.Variants, a.Tasks, err = selection.Pick(e); err != nil {
		return nil, err
	}
	a.cells = make([]cell, len(a.Variants)*len(a.Tasks)*a.Plan.Repeat)

	rows := make(map[results.Key]*results.Row, len(stored.Rows)+len(stored.Stale))
	for _, list := range [][]results.Row{stored.Rows, stored.Stale} {
		for i := range list {
			rows[list[i].Key] = &list[i]
		}
	}
	held := results.HeldKeys(a.dir)
	positions := map[Step]int32{}
	for v := range a.Variants {
		for t := range a.Tasks {
			for repeat := range a.Plan.Repeat {
				key, want := a.trial(v, t, repeat)
				step := a.decide(key, want, rows[key], held[key], &a.Plan.Variants[a.Variants[v]], &e.Tasks[a.Tasks[t]])
				position, known := positions[step]
				if !known {
					position, a.Steps = int32(len(a.Steps)), append(a.Steps, step)
					positions[step] = position
				}
				a.Steps[position].Trials++
				c := a.cell(v, t, repeat)
				switch c.step = position; step.Action {
				case ActionKeep:
					c.outcome = outcomeOf(rows[key].Status)
				case ActionSkip:
					c.outcome = outcomeOf(results.Errored)
				}
			}
		}
	}
	return a, nil
}

// trial returns a cell's key and the fingerprint that its trial must have.
func (a *Agenda) trial(variant, task, repeat int) (results.Key, results.Fingerprint) {
	v, t := &a.Plan.Variants[a.Variants[variant]], &a.Plan.Tasks[a.Tasks[task]]
	return results.Key{Task: t.Name, Variant: v.Label, Repeat: repeat}, a.Plan.Fingerprint(v, t)
}

// Count returns the number of selected trials that need one of the actions.
func (a *Agenda) Count(actions ...Action) (trials int) {
	for _, step := range a.Steps {
		if slices.Contains(actions, step.Action) {
			trials += step.Trials
		}
	}
	return trials
}

// Total returns the number of selected trials.
func (a *Agenda) Total() int { return len(a.cells) }

// Runs returns, for each selected variant, how many of its trials call an agent.
func (a *Agenda) Runs() []int {
	runs := make([]int, len(a.Variants))
	for i, c := range a.cells {
		if a.Steps[c.step].Action == ActionRun {
			runs[i/(len(a.Tasks)*a.Plan.Repeat)]++
		}
	}
	return runs
}

// Settled returns the statuses of a selected variant's trials that need
// nothing more: before a run, those that are kept.
func (a *Agenda) Settled(variant int) map[results.Status]int {
	counts, size := map[results.Status]int{}, len(a.Tasks)*a.Plan.Repeat
	for _, c := range a.cells[variant*size : (variant+1)*size] {
		if c.outcome != pending && a.Steps[c.step].Action != ActionSkip {
			counts[statuses[c.outcome]]++
		}
	}
	return counts
}
