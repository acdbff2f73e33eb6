package analyze

import (
	"cmp"

	"github.com/bakeoff/bakeoff/results"
)

// A Trial is one trial's figures. It points to its row, since a copy would double
// the memory of an analysis, and adds the fields that a summary spells differently:
// in a summary that was read from a file, the row lacks those.
type Trial struct {
	*results.Row
	// Outcome is how the agent ended, or "unknown" if it never reported.
	Outcome string `json:"outcome"`
	// Class is nil unless the trial failed or errored; see FailureClass.
	Class      *results.Class `json:"failure_class"`
	SkillsUsed []string       `json:"skills_used"`
}

func trialOf(r *results.Row) Trial {
	t := Trial{Row: r, Outcome: cmp.Or(r.Outcome, "unknown"), SkillsUsed: orEmpty(r.SkillsUsed)}
	if r.Class != "" {
		t.Class = &r.Class
	}
	return t
}

// Key returns the trial's place in its campaign.
func (t *Trial) Key() results.Key { return t.Row.Key }

// FailureClass returns the trial's failure class, or "" if it has none.
func (t *Trial) FailureClass() results.Class {
	if t.Class == nil {
		return ""
	}
	return *t.Class
}
