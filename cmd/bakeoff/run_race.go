package main

import (
	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker"
)

// raceRule hands the worker the analysis's rule for dropping beaten variants.
type raceRule struct{ *stats.Race }

func newRaceRule(variants int) worker.StoppingRule { return raceRule{stats.NewRace(variants)} }

func (r raceRule) Round(statuses []results.Status) []int {
	outcomes := make([]stats.Outcome, len(statuses))
	for i, status := range statuses {
		switch status {
		case results.Passed:
			outcomes[i] = stats.Pass
		case results.Failed:
			outcomes[i] = stats.Fail
		}
	}
	return r.Race.Round(outcomes)
}
