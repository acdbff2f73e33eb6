package analyze

import "github.com/bakeoff/bakeoff/analyze/gate"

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

// NonePassed reports whether trials were scored and every one failed.
func (c Counts) NonePassed() bool { return c.NFailed > 0 && c.NPassed == 0 }

// AllErrored reports whether there were trials and every one errored.
func (c Counts) AllErrored() bool { return c.NErrored > 0 && c.NErrored == c.NTrials }
