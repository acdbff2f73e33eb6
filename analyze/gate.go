package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/bakeoff/bakeoff/analyze/gate"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/receipt"
)

// The parts of a summary that package gate defines.
type (
	// An Outcome is what one gate says, or all of them together.
	Outcome = gate.Outcome
	// A GateResult is a gate and how it came out.
	GateResult = gate.Result
	// A GateCheck is a gate applied to one variant.
	GateCheck = gate.Check
)

// The outcomes.
const (
	OutcomeInformational = gate.Informational
	OutcomePass          = gate.Pass
	OutcomeFail          = gate.Fail
	OutcomeInconclusive  = gate.Inconclusive
)

// Judge applies gates to the summary, in place of any that it has, and gives it
// their verdict. promoted is the content of the baseline, or nil. An overview must
// have been read for these gates.
func (s *Summary) Judge(gates []campaign.Gate, promoted []byte) {
	s.judge(gates, promoted, s.cells())
	s.Campaign.Baseline = ""
	if promoted != nil {
		s.Campaign.Baseline = receipt.Digest(promoted)
	}
}

func (s *Summary) judge(gates []campaign.Gate, promoted []byte, cells [][]cell) {
	var base *baseline
	s.Gates = []GateResult{}
	for _, g := range gates {
		gauge := newGauge(g.Metric, s.Method.ErrorsFail)
		applies := gauge.survey(s, cells)
		subjects := s.subjectsOf(g)
		variants := make([]int, len(subjects))
		for i, subject := range subjects {
			variants[i] = subject.Variant
		}
		block := cmp.Or(s.unreviewed(g.Metric, applies), s.unread())
		evidence := make([]gate.Evidence, len(variants))
		read := make([]series, len(variants))
		for i, v := range variants {
			read[i] = s.series(gauge, v, cells[v], applies, gate.OnEstimate(g))
			e := gate.Evidence{Variant: s.Variants[v].Label, Name: s.Variants[v].Name, Level: gauge.levels(read[i]), Open: read[i].open, Block: block}
			if math.IsNaN(e.Level.Seen.Value) {
				e.Block = notMeasured(g.Metric, &s.Variants[v])
			}
			evidence[i] = e
		}
		if g.NoRegression {
			if base == nil {
				base = newBaseline(promoted, s)
			}
			base.compare(gauge, g, variants, read, evidence)
			evidence = append(evidence, base.unmatched(s, g)...)
		}
		switch {
		case s.Race != nil && isSequential(g):
			s.compareInRace(g, subjects, cells, evidence)
		case g.NotWorseThan != "":
			ownBaseline(s, subjects, cells).compare(gauge, g, variants, read, evidence)
		}
		s.nameReferences(g, subjects, evidence)
		s.Gates = append(s.Gates, gate.Decide(g, gauge.Scale, evidence))
	}
	s.Verdict = gate.Verdict(s.Gates)
}

// subjectsOf returns the variants that a gate judges.
func (s *Summary) subjectsOf(g campaign.Gate) []matrix.Subject {
	dimensions := make([]map[string]string, len(s.Variants))
	for v := range s.Variants {
		dimensions[v] = s.Variants[v].Dimensions
	}
	return matrix.Subjects(g, dimensions)
}

// nameReferences says in the evidence of a not_worse_than gate what it was set against.
func (s *Summary) nameReferences(g campaign.Gate, subjects []matrix.Subject, evidence []gate.Evidence) {
	for i, subject := range subjects {
		e := &evidence[i]
		switch {
		case g.NotWorseThan == "":
		case subject.Reference == matrix.NoReference:
			e.Block = gate.Block{Cause: gate.NoReference, Reason: "no variant has " + g.NotWorseThan + " and is otherwise like it"}
		case e.Block.Cause == gate.NoBaseline:
			e.Block = notMeasured(g.Metric, &s.Variants[subject.Reference])
			e.Block.Reason = "as for " + s.Variants[subject.Reference].Name + ", " + e.Block.Reason
		default:
			e.Reference = s.Variants[subject.Reference].Label
			e.ReferenceName = s.Variants[subject.Reference].Name
		}
	}
}

// series reads one variant for a gate. A race stops on its data, so the
// interval of a variant that it stopped may not decide: the trials that it saved
// stay open, except for a gate that asks only for the estimate.
func (s *Summary) series(g *gauge, v int, byTask []cell, applies []bool, onEstimate bool) series {
	variant := &s.Variants[v]
	planned := s.Campaign.Repeat
	if s.Campaign.Source != "" || onEstimate && variant.NMissing == 0 {
		planned = 0
	}
	read := g.series(s, byTask, applies, planned)
	read.open.Saved = max(0, read.open.Missing-variant.NMissing)
	read.open.Missing -= read.open.Saved
	return read
}

// unreviewed says if a metric, or a task that it applies to, may not decide a gate.
func (s *Summary) unreviewed(metric string, applies []bool) gate.Block {
	if i := slices.IndexFunc(s.Metrics, func(m results.PlanMetric) bool { return m.Name == metric }); i >= 0 {
		switch m := s.Metrics[i]; {
		case m.Proposed:
			return gate.Block{Cause: gate.ProposedMetric, Reason: "the metric " + metric + " is proposed and not yet reviewed"}
		case m.Judge && !m.Calibrated:
			return gate.Block{Cause: gate.Uncalibrated, Reason: "the judge " + metric + " is uncalibrated"}
		}
	}
	var proposed []string
	for i := range s.Tasks {
		if applies[i] && s.Tasks[i].Proposed {
			proposed = append(proposed, s.Tasks[i].Name)
		}
	}
	if proposed == nil {
		return gate.Block{}
	}
	return gate.Block{Cause: gate.ProposedTasks, Reason: fmt.Sprintf("it rests on %s, not yet reviewed: %s",
		words.Count(len(proposed), "proposed task"), words.List(proposed, "and", namesInSentence))}
}

// unread says if records were left out that no plan counts as missing.
func (s *Summary) unread() gate.Block {
	if s.Campaign.Source == "" || s.Totals.NUnreadable == 0 {
		return gate.Block{}
	}
	return gate.Block{Cause: gate.Unreadable, Reason: words.Count(s.Totals.NUnreadable, "record") + " could not be read"}
}

func notMeasured(metric string, v *Variant) gate.Block {
	if open := (gate.Open{Errored: v.NErrored, Missing: v.NMissing}); v.NTrials == v.NErrored && open.Total() > 0 {
		return gate.Block{Cause: gate.OpenTrials, Reason: "it has only " + open.String()}
	}
	return gate.Block{Cause: gate.NotMeasured, Reason: "no trial reported " + metric}
}
