package analyze

import (
	"github.com/bakeoff/bakeoff/analyze/gate"
	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/results"
)

// doubts is the one rule for which trials are doubtful: those whose status may not
// be what the agent earned. Such a trial is a failure in the worst case and a pass
// in the best, and a gate, a verdict or an answer stands only if it holds in both.
// The result counts the reasons to doubt t, and is zero if there is none.
func (t Ending) doubts(errorsFail bool) gate.Open {
	switch {
	case t.Status == results.Errored && errorsFail, t.Status == results.Ungraded:
		return gate.Open{}
	case t.Status == results.Errored:
		return gate.Open{Errored: 1}
	default:
		return gate.Open{Discarded: t.discarded, Suspect: one(t.suspect)}
	}
}

func doubtful(t *results.Row, errorsFail bool) bool {
	return endingOf(t).doubts(errorsFail).Total() > 0
}

// sumDoubts totals the doubts of some trials.
func sumDoubts(byTask [][]results.Row, errorsFail bool) gate.Open {
	var sum gate.Open
	for _, trials := range byTask {
		for i := range trials {
			sum = sum.Plus(endingOf(&trials[i]).doubts(errorsFail))
		}
	}
	return sum
}

// doubtsOf totals the doubts of some arms.
func doubtsOf(arms []*arm) gate.Open {
	var sum gate.Open
	for _, a := range arms {
		sum = sum.Plus(a.doubts)
	}
	return sum
}

// assuming returns the arm as it would be had every doubtful trial come out as given.
func assuming(a *arm, outcome stats.Outcome) *arm {
	if a.doubts.Total() == 0 {
		return a
	}
	assumed := *a
	assumed.assumed = outcome
	assumed.doubts = gate.Open{}
	assumed.score()
	return &assumed
}
