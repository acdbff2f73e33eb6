package analyze

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/bakeoff/bakeoff/analyze/gate"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
)

// A Drift is the content of drift.json: a fresh run set against its baseline.
type Drift struct {
	Format    int         `json:"format"`
	Campaign  string      `json:"campaign"`
	CheckedAt time.Time   `json:"checked_at"`
	Status    DriftStatus `json:"status"`
	// Answer is the result in plain words.
	Answer string `json:"answer"`
	// Regressed holds the labels of the variants that are worse, if Status says so.
	Regressed []string `json:"regressed"`
	// DetectableDrop is about the smallest loss of pass rate that would have been
	// caught four times in five, for the variant where that is hardest. It is 1 if
	// a loss of any size could be missed, and unknown if nothing was compared.
	DetectableDrop results.Num `json:"detectable_drop"`
	// BaselineDigest is the SHA-256 of the baseline's file.
	BaselineDigest string `json:"baseline_digest"`
	// Trials counts the fresh trials, and Verdict is what the gates say of them.
	Trials  Counts       `json:"trials"`
	Verdict Outcome      `json:"verdict"`
	Gates   []GateResult `json:"gates"`
	// Comparison has the baseline as A and the fresh run as B.
	Comparison *CampaignComparison `json:"comparison"`
}

// A DriftStatus is what a fresh run shows against its baseline.
type DriftStatus string

// The statuses.
const (
	Regression    DriftStatus = "regression"
	NoRegression  DriftStatus = "no_regression"
	NotComparable DriftStatus = "not_comparable"
	// Incomplete says that no regression showed, but too little was measured to rely on that.
	Incomplete DriftStatus = "incomplete"
)

// NewDrift compares a summary of fresh trials with the baseline. The run was
// meant to cover the variants that the filter selects.
func NewDrift(baseline, fresh *Summary, filter matrix.Filter, at time.Time) *Drift {
	var o CompareOptions
	all, _ := pairVariants(baseline, fresh, nil) // only named pairs can be wrong
	for _, pair := range all {
		if v := &fresh.Variants[pair[1]]; filter.Match(v.Dimensions) {
			o.Pairs = append(o.Pairs, Pair{A: baseline.Variants[pair[0]].Label, B: v.Label})
		}
	}
	c, _ := Compare(baseline, fresh, o)
	c.NameA = "the baseline"
	c.NameB = "this run"
	d := &Drift{
		Format: Format, Campaign: fresh.Campaign.Name, CheckedAt: at, Regressed: []string{}, BaselineDigest: fresh.Campaign.Baseline,
		Trials: fresh.Totals.Counts, Verdict: fresh.Verdict, Gates: fresh.Gates, Comparison: c,
	}

	var losses, unmeasured []string
	for i, v := range c.Variants {
		if !v.DeltaPass.Known {
			unmeasured = append(unmeasured, v.Name)
			continue
		}
		if !v.DetectableDrop.Known {
			v.DetectableDrop = results.Of(1)
		}
		d.DetectableDrop = results.Of(max(d.DetectableDrop.Value, v.DetectableDrop.Value))
		if c.Comparable && c.Comparisons[i].worse() {
			d.Regressed = append(d.Regressed, c.Comparisons[i].B)
			losses = append(losses, v.Name+" (by "+words.Points(v.DeltaPass.Value)+")")
		}
	}
	lost := orphans(baseline, fresh, filter)
	doubts := pairedDoubts(baseline, fresh, o.Pairs)
	conclude := func(status DriftStatus, format string, args ...any) {
		d.Status = status
		d.Answer = fmt.Sprintf(format, args...)
	}
	switch {
	case !c.Comparable:
		conclude(NotComparable, "The run is not comparable with the baseline: %s.", Differences(c.Mismatches))
	case o.Pairs == nil:
		conclude(NotComparable, "The run is not comparable with the baseline: they have no variant in common.")
	case losses != nil:
		conclude(Regression, "Regression: on these tasks the run is worse than the baseline for %s.", words.List(losses, "and", namesInSentence))
	case lost != nil:
		conclude(NotComparable, "The run is not comparable with the baseline: %s.", noPartner(lost))
	case fresh.Campaign.Stopped != "":
		conclude(Incomplete, "Cannot tell: the run stopped early (%s).", fresh.Campaign.Stopped)
	case unmeasured != nil:
		conclude(Incomplete, "Cannot tell: no trial was scored for %s.", words.List(unmeasured, "and", namesInSentence))
	case doubts.Total() > 0 && couldBeWorse(baseline, fresh, o):
		conclude(Incomplete, "Cannot tell: %s could hide a real loss, or feign one.", doubts)
	case d.DetectableDrop.Value >= 1:
		conclude(NoRegression, "No regression found, but with so few trials a drop of any size, up to 100 points, could have been missed.")
	default:
		conclude(NoRegression, "No regression found. A drop of less than about %.0f points could have been missed.",
			math.Max(1, 100*d.DetectableDrop.Value))
	}
	return d
}

// pairedDoubts counts the doubtful trials of the variants that are compared.
func pairedDoubts(baseline, fresh *Summary, pairs []Pair) gate.Open {
	before := map[string]bool{}
	after := map[string]bool{}
	for _, pair := range pairs {
		before[pair.A] = true
		after[pair.B] = true
	}
	var sum gate.Open
	for i := range baseline.Trials {
		if t := &baseline.Trials[i]; before[t.Variant] {
			sum.Baseline += one(doubtful(t, false))
		}
	}
	for i := range fresh.Trials {
		if t := &fresh.Trials[i]; after[t.Variant] {
			sum = sum.Plus(endingOf(t).doubts(false))
		}
	}
	return sum
}

// couldBeWorse reports whether the doubtful trials could make some variant worse.
func couldBeWorse(baseline, fresh *Summary, o CompareOptions) bool {
	o.againstB = true
	c, _ := Compare(baseline, fresh, o)
	return slices.ContainsFunc(c.Comparisons, Comparison.worse)
}
