package worker

import (
	"math"
	"slices"

	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/tasks"
)

// decide returns the step for one trial. Row is nil if the trial has no file.
func (a *Agenda) decide(key results.Key, want results.Fingerprint, row *results.Row, held bool, v *results.PlanVariant, task *tasks.Task) Step {
	run := func(reason string) Step {
		if a.mode == Regrade {
			return Step{Action: ActionSkip, Reason: reason}
		}
		return Step{Action: ActionRun, Reason: reason}
	}
	current := row != nil && row.Fingerprint == want && row.Status != results.Errored
	switch {
	case row == nil && (!held || a.mode == Fresh):
		return run(ReasonNew)
	case a.mode == Fresh:
		return run("replaces a stored trial, since --resume is not given")
	case current && a.mode == Resume && !held:
		return a.keep(row, v, "already done")
	}

	record, source := a.reusable(key, want)
	switch {
	case record == nil && row == nil:
		return run(ReasonNew)
	case record == nil:
		return run(whyStale(row, want))
	}
	b := record.Trial.Bakeoff
	sameGrader := b.Fingerprint == want && !b.AwaitsGrading
	switch notKept := record.Detail.NotKept; {
	case sameGrader && source == fromHistory:
		return Step{Action: ActionRestore, Reason: "an earlier trial matches again"}
	case notKept != "" && current:
		return a.keep(row, v, "cannot be regraded: "+notKept)
	case notKept != "" && needsWorkspace(record, task, a.Experiment.Campaign.Metrics):
		return run("cannot be regraded: " + notKept)
	case b.AwaitsGrading:
		return Step{Action: ActionRegrade, Reason: "its grading did not finish"}
	case sameGrader:
		return Step{Action: ActionRegrade, Reason: "as asked"}
	default:
		return Step{Action: ActionRegrade, Reason: "the grader of task " + key.Task + " changed"}
	}
}

// keep returns the step for a finished trial, which new prices alone can touch.
func (a *Agenda) keep(row *results.Row, v *results.PlanVariant, reason string) Step {
	if row.Usage != nil && !sameCost(row.CostUSD, row.Usage.Cost(a.Plan.Prices, v.Provider+"/"+v.Model)) {
		// The row cannot tell new prices from calls to a second model.
		if t, err := results.ReadTrialIn(a.dir, row.Key); err == nil && reprice(t, a.Plan.Prices) {
			return Step{Action: ActionReprice, Reason: "its price changed"}
		}
	}
	return Step{Action: ActionKeep, Reason: reason}
}

func sameCost(a, b results.Num) bool { return a.Known == b.Known && math.Abs(a.Value-b.Value) < 1e-9 }

func whyStale(row *results.Row, want results.Fingerprint) string {
	switch variant, task, seed := row.Fingerprint.Differences(want); {
	case row.Fingerprint.Agent == "":
		return "the stored trial is not Bakeoff's, so what it ran is not known"
	case task:
		return "the prompt or files of task " + row.Task + " changed"
	case variant:
		return "the settings, files or agent of variant " + row.Variant + " changed"
	case seed:
		return "the seed changed"
	default:
		return "errored before"
	}
}

// Where a reusable attempt was found.
const (
	fromHeld = iota
	fromFile
	fromHistory
)

// reusable returns the stored fair attempt at a trial to go on from, or nil.
func (a *Agenda) reusable(key results.Key, want results.Fingerprint) (*results.Record, int) {
	fair := func(t *results.Trial) bool {
		b := t.Bakeoff
		return b != nil && b.Fingerprint.Agent == want.Agent && (b.Status != results.Errored || b.AwaitsGrading)
	}
	graded := func(t *results.Trial) bool {
		return fair(t) && t.Bakeoff.Fingerprint == want && !t.Bakeoff.AwaitsGrading
	}
	withDetail := func(t *results.Trial) *results.Record {
		detail, err := results.ReadDetail(a.dir, t)
		if err != nil {
			detail = &results.Detail{NotKept: "its stored changes cannot be read"}
		}
		return &results.Record{Trial: t, Detail: detail}
	}
	if held, err := results.ReadHeld(a.dir, key); err == nil && fair(held.Trial) {
		return held, fromHeld
	}
	var newest *results.Record
	source := fromFile
	if t, err := results.ReadTrialIn(a.dir, key); err == nil && fair(t) {
		if newest = withDetail(t); graded(t) {
			return newest, source
		}
	}
	for _, t := range slices.Backward(results.Superseded(a.dir, key)) {
		// A grader's edit that was undone need not be paid for again.
		if graded(t) && (newest == nil || newest.Trial.Timestamp == t.Timestamp || newest.Detail.NotKept != "") {
			return withDetail(t), fromHistory
		} else if newest == nil && fair(t) {
			newest, source = withDetail(t), fromHistory
		}
	}
	return newest, source
}
