package analyze

import (
	"cmp"

	"github.com/bakeoff/bakeoff/analyze/gate"
	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
)

// isSequential reports whether a race can decide a gate before its end.
func isSequential(g campaign.Gate) bool {
	return g.NotWorseThan != "" && g.Metric == PassRate && !gate.OnEstimate(g)
}

// newSequentialTest returns the test of one of a gate's checks. As at a fixed
// size, any real loss fails a gate that names no margin.
func newSequentialTest(g campaign.Gate, m Method, checks int) *stats.SequentialTest {
	if g.Margin == nil {
		return &stats.SequentialTest{Margin: m.Margin, Checks: checks}
	}
	return &stats.SequentialTest{Margin: *g.Margin, Tolerated: *g.Margin, Checks: checks}
}

// spanOf returns how a trial may count for a gate.
func spanOf(s results.Showing) stats.Span {
	outcome := outcomeOf(s.Status)
	switch {
	case s.Status == results.Ungraded:
		return stats.Span{}
	case outcome == stats.Unscored || s.Doubtful:
		return stats.Span{Worst: stats.Fail, Best: stats.Pass}
	}
	return stats.Span{Worst: outcome, Best: outcome}
}

// compareInRace adds to each subject's evidence its change from its reference, by
// the test that the race ran: an interval that holds wherever the race stopped.
func (s *Summary) compareInRace(g campaign.Gate, subjects []matrix.Subject, cells [][]cell, evidence []gate.Evidence) {
	rounds := s.rounds()
	for i, subject := range subjects {
		if subject.Reference == matrix.NoReference {
			continue
		}
		e := &evidence[i]
		test := newSequentialTest(g, s.Method, len(subjects))
		var seen stats.Duel
		referencePasses := 0
		for _, round := range rounds {
			if test.Decided() {
				break
			}
			own := s.showingIn(cells[subject.Variant], round)
			reference := s.showingIn(cells[subject.Reference], round)
			test.Add(spanOf(own), spanOf(reference))
			seen.Add(outcomeOf(own.Status), outcomeOf(reference.Status))
			referencePasses += one(reference.Status == results.Passed && outcomeOf(own.Status) != stats.Unscored)
		}
		shared := float64(seen.Wins + seen.Losses + seen.Ties)
		if shared == 0 {
			e.Block = cmp.Or(e.Block, gate.Block{Cause: gate.NoBaseline})
			continue
		}
		e.Margin = s.Method.Margin
		e.Baseline = tidy(float64(referencePasses) / shared)
		e.Change = sequentialReadings(test, float64(seen.Wins-seen.Losses)/shared)
		if test.Decided() {
			e.Open = gate.Open{} // the test has allowed for them
		} else {
			gauge := newGauge(PassRate, s.Method.ErrorsFail)
			e.Open = e.Open.Plus(s.series(gauge, subject.Reference, cells[subject.Reference], gauge.survey(s, cells), false).open)
		}
	}
}

// sequentialReadings returns a test's readings of a change that was seen to be delta.
func sequentialReadings(test *stats.SequentialTest, delta float64) *gate.Readings {
	between := func(below, above stats.Duel) gate.Reading {
		r := reading(delta, test.Interval(below, above), 1)
		r.Real = r.CI.High() < 0 || r.CI.Low() > 0
		return r
	}
	seen := between(test.Worst, test.Best)
	if test.Decided() {
		return &gate.Readings{Seen: seen, Lowest: seen, Highest: seen}
	}
	return &gate.Readings{Seen: seen, Lowest: between(test.Worst, test.Worst), Highest: between(test.Best, test.Best)}
}
