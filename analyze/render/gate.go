package render

import "github.com/bakeoff/bakeoff/analyze"

// OutcomeTone returns the colour of a gate's outcome.
func OutcomeTone(o analyze.Outcome) Tone {
	switch o {
	case analyze.OutcomePass:
		return Good
	case analyze.OutcomeFail:
		return Bad
	case analyze.OutcomeInconclusive:
		return Caution
	default:
		return Plain
	}
}

func (v *summaryView) gates() {
	t := NewTable("Gate", "Metric", "Outcome", "Reason?")
	for _, g := range v.s.Gates {
		t.Row(g.Name, g.Metric, string(g.Outcome), g.Reason)
		t.Tone(2, OutcomeTone(g.Outcome))
	}
	v.Section("Gates: "+string(v.s.Verdict), t)
}
