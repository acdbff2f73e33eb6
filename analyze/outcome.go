package analyze

import (
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

// An Outcome is what one gate says, or all of them together.
type Outcome string

// The outcomes.
const (
	OutcomeInformational Outcome = "informational" // no gate counts
	OutcomePass          Outcome = "pass"
	OutcomeFail          Outcome = "fail"
	OutcomeInconclusive  Outcome = "inconclusive"
)

// A GateResult is a gate and how it came out.
type GateResult struct {
	campaign.Gate
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Checks has an entry for each variant that the gate judges.
	Checks []GateCheck `json:"checks"`
}

// A GateCheck is a gate applied to one variant.
type GateCheck struct {
	Variant string      `json:"variant"`
	Value   results.Num `json:"value"`
	CI      *Interval   `json:"ci"`
	Outcome Outcome     `json:"outcome"`
	Reason  string      `json:"reason,omitempty"`
}
