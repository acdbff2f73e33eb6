package reason

import (
	"context"
	"slices"

	"github.com/bakeoff/bakeoff/results"
)

// Stored returns the findings of a stored trial. One that was examined when it was
// graded keeps that cause and those flags, since more was known of its task then.
// The plan may be nil.
func Stored(r *results.Record, status results.Status, plan *results.Plan) Findings {
	var task Task
	task.PutsBack = func(path string) bool {
		// The verifier of a mined task runs its own copies of the tests.
		role := roleOf(path)
		return (role == testRole || role == expectedRole) && isMined(plan, r.Trial.Calibra.Task)
	}
	b := r.Trial.Bakeoff
	if b == nil || !b.Examined {
		return Examine(r, status, task)
	}
	f := describe(newTrial(r, status, task))
	f.Flags = b.Flags
	if b.Cause != "" && b.Cause != f.Failure.Cause {
		f.Failure = Failure{Cause: b.Cause, Tests: f.Failure.Tests}
	}
	return f
}

func isMined(plan *results.Plan, task string) bool {
	return plan != nil && slices.ContainsFunc(plan.Tasks, func(t results.PlanTask) bool { return t.Name == task && slices.Contains(t.Tags, "mined") })
}

// OfFolder returns the findings of each of a folder's rows, and completes the rows
// that were not examined. A record that cannot be read is listed, and has only the
// findings of its row.
func OfFolder(ctx context.Context, f *results.Folder) ([]*Findings, []results.Problem) {
	all := make([]*Findings, len(f.Rows))
	var problems []results.Problem
	if f.Dir != "" {
		all, problems = results.Derive(ctx, f, func(row *results.Row, r *results.Record) *Findings {
			if row.Overruled() { // a ruling may change, and so is not cached
				return new(Stored(r, results.Passed, f.Plan))
			}
			return new(Stored(r, row.Status, f.Plan))
		})
	}
	completed := 0
	for i, findings := range all {
		switch row := &f.Rows[i]; {
		case findings == nil:
			all[i] = &Findings{Failure: Failure{Cause: causeOfRow(row)}}
		case NeedsExamining(row):
			row.SetFindings(findings.Failure.Cause, findings.Flags, findings.SawChanges)
			completed++
		}
	}
	f.IndexFindings(completed)
	return all, problems
}

// MaxUnasked is the most older trials whose details a summary reads. Reading more
// would take several times as long as the rest of it, and is left to OfFolder.
const MaxUnasked = 2000

// Complete gives each failed row of a folder its cause, examining the older trials
// if they are few, and then applies the plan's rulings.
func Complete(f *results.Folder) {
	places := Unexamined(f)
	if f.Dir != "" && len(places) <= MaxUnasked {
		// A record that cannot be read stays unexamined, and the summary says so.
		unread := f.EachRecord(context.Background(), places, func(i int, r *results.Record) {
			findings := Stored(r, f.Rows[i].Status, f.Plan)
			f.Rows[i].SetFindings(findings.Failure.Cause, findings.Flags, findings.SawChanges)
		})
		f.IndexFindings(len(places) - len(unread))
	}
	for i := range f.Rows {
		row := &f.Rows[i]
		row.Cause = causeOfRow(row)
		row.Rule(f.Plan.Rulings)
	}
}

// Unexamined returns the places of the rows that need examining.
func Unexamined(f *results.Folder) (places []int) {
	for i := range f.Rows {
		if NeedsExamining(&f.Rows[i]) {
			places = append(places, i)
		}
	}
	return places
}

// NeedsExamining reports whether a row's detail could add to it. Calibra keeps none.
func NeedsExamining(row *results.Row) bool {
	return !row.Examined && row.Status.Scored() && (row.Fingerprint.Agent != "" || row.Source != "")
}

// causeOfRow returns the cause of a failed trial, as far as its row shows it.
func causeOfRow(row *results.Row) results.Cause {
	if row.Cause != "" || row.Status != results.Failed {
		return row.Cause
	}
	cause := causeOfEnding(row.Ended, row.Outcome, row.Class, "")
	needsMessage := cause == results.CauseCrashed && row.Outcome == results.OutcomeError && row.Ended == ""
	if cause == "" || needsMessage {
		return results.CauseUnknown
	}
	return cause
}
