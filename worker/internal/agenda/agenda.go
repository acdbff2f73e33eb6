// Package agenda decides what a run owes: for each selected trial, whether to run
// it, grade it again or keep it, and why. Runs, dry runs and status all ask it.
package agenda

import (
	"iter"
	"slices"

	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/internal/trial"
)

// A Mode says what a run makes of the trials that are already stored.
type Mode int

// The modes.
const (
	Start   Mode = iota // as Resume, where there is no finished trial to keep or replace
	Fresh               // run every trial anew, and start the budget again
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

// A Step is an action, the reason for it, and the number of trials that share both.
type Step struct {
	Action Action `json:"action"`
	Reason string `json:"reason"`
	Trials int    `json:"trials"`
}

// Outdated reports whether an edit caused the step, as opposed to a trial that is
// only missing, errored or unfinished.
func (s Step) Outdated() bool {
	return s.Action != ActionKeep && !slices.Contains([]string{ReasonNew, ReasonErrored, reasonUngraded, reasonUnfinished, reasonFresh}, s.Reason)
}

// A Cell is one selected trial. Variant and Task are positions in the Part.
type Cell struct{ Variant, Task, Repeat int }

// An Agenda says what a run will do to each selected trial. It never changes.
type Agenda struct {
	Experiment *matrix.Experiment
	Plan       *results.Plan
	Mode       Mode
	// Part holds the positions of the selected variants and tasks.
	matrix.Part
	// Steps totals the selected trials.
	Steps []Step
	// Outlays has what the kept trials of each selected variant spent.
	Outlays []Outlay

	dir   string
	rules *trial.Rules
	// entries has one for each Cell. At a few bytes each, they are all that a
	// run holds of the trials that are not running.
	entries []entry
	// passed has the names of the tasks that a current trial has passed, selected or not.
	passed map[string]bool
}

type entry struct {
	step int32 // a position in Steps
	// kept is the status of a trial that is kept, as a position in statuses.
	kept uint8
	// doubtful is that of the kept trial's Showing.
	doubtful bool
}

var statuses = append([]results.Status{""}, results.Statuses()...)

// New compares a part of an experiment with its stored results, which were
// loaded against the experiment's plan.
func New(e *matrix.Experiment, part matrix.Part, stored *results.Folder, mode Mode) *Agenda {
	a := &Agenda{Experiment: e, Plan: stored.Plan, Mode: mode, Part: part, dir: stored.Dir, rules: trial.RulesOf(e)}
	a.entries = make([]entry, len(part.Variants)*len(part.Tasks)*a.Plan.Repeat)

	rows := a.placeRows(stored)
	a.Outlays = make([]Outlay, len(part.Variants))
	a.passed = map[string]bool{}
	held := results.HeldKeys(a.dir)
	if mode == Fresh && len(stored.Rows)+len(stored.Stale)+len(held) > 0 {
		a.disown(stored)
	}
	for i := range stored.Rows {
		if r := &stored.Rows[i]; r.Status == results.Passed && mode != Fresh {
			a.passed[r.Task] = true
		}
	}
	positions := map[Step]int32{}
	for v := range part.Variants {
		for t := range part.Tasks {
			job := a.Job(Cell{Variant: v, Task: t})
			for repeat := range a.Plan.Repeat {
				job.Repeat = repeat
				index := a.Index(Cell{Variant: v, Task: t, Repeat: repeat})
				row := rows[index]
				step := decide(mode, job, storedTrial{row: row, held: held[job.Key()], files: folder(a.dir)})

				position, known := positions[step]
				if !known {
					position = int32(len(a.Steps))
					positions[step] = position
					a.Steps = append(a.Steps, step)
				}
				a.Steps[position].Trials++
				entry := &a.entries[index]
				entry.step = position
				if step.Action == ActionKeep {
					entry.kept = uint8(slices.Index(statuses, row.Status))
					entry.doubtful = row.Showing().Doubtful
					a.Outlays[v].Add(row)
				}
			}
		}
	}
	return a
}

// everyRow yields a folder's rows, the stale ones too.
func everyRow(stored *results.Folder) iter.Seq[*results.Row] {
	return func(yield func(*results.Row) bool) {
		for _, rows := range [][]results.Row{stored.Rows, stored.Stale} {
			for i := range rows {
				if !yield(&rows[i]) {
					return
				}
			}
		}
	}
}

// placeRows returns the stored row of each cell, by its Index; nil where there is none.
func (a *Agenda) placeRows(stored *results.Folder) []*results.Row {
	variants := map[string]int{}
	for position, v := range a.Variants {
		variants[a.Plan.Variants[v].Label] = position
	}
	tasks := map[string]int{}
	for position, name := range a.TaskNames() {
		tasks[name] = position
	}
	rows := make([]*results.Row, a.Total())
	for row := range everyRow(stored) {
		variant, hasVariant := variants[row.Variant]
		task, hasTask := tasks[row.Task]
		if hasVariant && hasTask && row.Repeat < a.Plan.Repeat {
			rows[a.Index(Cell{Variant: variant, Task: task, Repeat: row.Repeat})] = row
		}
	}
	return rows
}

// disown records in the plan that the stored trials of the part no longer count.
func (a *Agenda) disown(stored *results.Folder) {
	latest := 0
	for row := range everyRow(stored) {
		latest = max(latest, row.Fingerprint.Generation)
	}
	var variants []string
	for _, v := range a.Variants {
		variants = append(variants, a.Plan.Variants[v].Label)
	}
	a.Plan.Disown(variants, a.TaskNames(), latest)
}

// EnterRace records in the plan that the selected variants race on the selected tasks.
func (a *Agenda) EnterRace(previous *results.Plan) {
	c := a.Experiment.Campaign
	race := &results.Race{Tasks: a.TaskNames(), Margin: c.Stopping.Margin}
	for v := range a.Variants {
		race.Variants = append(race.Variants, a.Variant(v).Label)
	}
	// A race that was begun without a margin goes on as it was being decided.
	unmargined := a.Mode != Fresh && previous != nil && previous.Race != nil && previous.Race.Margin == nil
	if race.Margin == nil && !unmargined {
		race.Margin = &c.Margin
	}
	a.Plan.Race = race
}

// TaskNames lists the selected tasks.
func (a *Agenda) TaskNames() []string {
	var names []string
	for _, t := range a.Tasks {
		names = append(names, a.Plan.Tasks[t].Name)
	}
	return names
}

// Passed reports whether a stored trial has shown a selected task to be passable.
func (a *Agenda) Passed(task int) bool { return a.passed[a.Plan.Tasks[a.Tasks[task]].Name] }

// Finished returns the number of selected trials whose agents need not run again.
func (a *Agenda) Finished() int { return a.Total() - a.Count(ActionRun, ActionSkip) }

// Total returns the number of selected trials.
func (a *Agenda) Total() int { return len(a.entries) }

// Index numbers the cells from 0 to Total.
func (a *Agenda) Index(c Cell) int { return (c.Variant*len(a.Tasks)+c.Task)*a.Plan.Repeat + c.Repeat }

// Step returns what a trial needs, and why.
func (a *Agenda) Step(c Cell) Step { return a.Steps[a.entries[a.Index(c)].step] }

// Kept returns the status of a trial that is kept, and nothing for any other.
func (a *Agenda) Kept(c Cell) results.Status { return statuses[a.entries[a.Index(c)].kept] }

// Doubtful reports whether the status of a trial that is kept is in doubt.
func (a *Agenda) Doubtful(c Cell) bool { return a.entries[a.Index(c)].doubtful }

// Variant returns a selected variant by its position in the Part.
func (a *Agenda) Variant(position int) *matrix.Variant {
	return &a.Experiment.Variants[a.Variants[position]]
}

// Job returns a trial's job, with no stored attempt.
func (a *Agenda) Job(c Cell) *trial.Job {
	variant := &a.Plan.Variants[a.Variants[c.Variant]]
	task := &a.Plan.Tasks[a.Tasks[c.Task]]
	return &trial.Job{
		Rules:   a.rules,
		Variant: a.Variant(c.Variant),
		Task:    &a.Experiment.Tasks[a.Tasks[c.Task]],
		Params: trial.Params{
			Repeat:      c.Repeat,
			Identity:    matrix.Identity{AgentVersion: variant.AgentVersion, Model: variant.Model},
			Fingerprint: a.Plan.Fingerprint(variant, task),
		},
	}
}

// Stored returns the stored attempt that a job is to go on from, or nil.
func (a *Agenda) Stored(job *trial.Job) *results.Record {
	record, _ := reusable(job, folder(a.dir))
	return record
}

// Unfinished returns the attempts that came before a job's next one, or nil.
func (a *Agenda) Unfinished(job *trial.Job) *results.Record { return unfinished(job, folder(a.dir)) }

// Count returns the number of selected trials that need one of the actions.
func (a *Agenda) Count(actions ...Action) int {
	trials := 0
	for _, step := range a.Steps {
		if slices.Contains(actions, step.Action) {
			trials += step.Trials
		}
	}
	return trials
}

// Owed returns the number of selected trials to which the run will do something.
func (a *Agenda) Owed() int { return a.Total() - a.Count(ActionKeep, ActionSkip) }

// entriesOf returns a selected variant's entries.
func (a *Agenda) entriesOf(variant int) []entry {
	size := len(a.Tasks) * a.Plan.Repeat
	return a.entries[variant*size : (variant+1)*size]
}

// Runs returns, for each selected variant, how many of its trials call an agent.
func (a *Agenda) Runs() []int {
	runs := make([]int, len(a.Variants))
	for v := range runs {
		for _, e := range a.entriesOf(v) {
			if a.Steps[e.step].Action == ActionRun {
				runs[v]++
			}
		}
	}
	return runs
}

// KeptStatuses counts the trials of a selected variant that are kept.
func (a *Agenda) KeptStatuses(variant int) map[results.Status]int {
	counts := map[results.Status]int{}
	for _, e := range a.entriesOf(variant) {
		if status := statuses[e.kept]; status != "" {
			counts[status]++
		}
	}
	return counts
}
