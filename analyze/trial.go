package analyze

import (
	"slices"
	"strings"

	json "github.com/goccy/go-json"

	"github.com/bakeoff/bakeoff/results"
)

// A Trial is one trial's figures: Calibra's fields, then what Bakeoff adds.
type Trial struct {
	Task    string `json:"task"`
	Variant string `json:"variant_label"`
	Repeat  int    `json:"repeat"`
	// Outcome is how the agent ended, or "unknown" if it never reported.
	Outcome      string      `json:"outcome"`
	Verified     *bool       `json:"verified"`
	Turns        results.Num `json:"turns"`
	ToolCalls    results.Num `json:"tool_calls_total"`
	ToolFailures results.Num `json:"tool_calls_failed"`
	Tools        Tools       `json:"tool_calls_by_name"`
	LLMTimeS     results.Num `json:"llm_time_s"`
	ToolTimeS    results.Num `json:"tool_time_s"`
	WallTimeS    results.Num `json:"wall_time_s"`
	Compactions  results.Num `json:"compactions"`
	PromptTokens results.Num `json:"prompt_tokens_est"`
	SkillsUsed   []string    `json:"skills_used"`
	Guardrails   results.Num `json:"guardrail_interventions"`
	// Class is nil unless the trial failed or errored; see FailureClass.
	Class        *results.Class `json:"failure_class"`
	ReviewRounds results.Num    `json:"review_rounds"`

	Status       results.Status `json:"status"`
	Usage        *results.Usage `json:"usage"`
	CostUSD      results.Num    `json:"cost_usd"`
	Scores       Scores         `json:"scores,omitempty"`
	Redraws      int            `json:"redraws,omitempty"`
	SelfReported bool           `json:"self_reported,omitempty"`
}

// Key returns the trial's place in its campaign.
func (t *Trial) Key() results.Key {
	return results.Key{Task: t.Task, Variant: t.Variant, Repeat: t.Repeat}
}

// FailureClass returns the trial's failure class, or "" if it has none.
func (t *Trial) FailureClass() results.Class {
	if t.Class == nil {
		return ""
	}
	return *t.Class
}

// Tools is a trial's use of each tool, sorted by name. In JSON it is an object
// keyed by name; a slice takes a fraction of a map's memory.
type Tools []results.ToolUse

// MarshalJSON writes an object keyed by tool.
func (t Tools) MarshalJSON() ([]byte, error) {
	byName := make(map[string]results.ToolCount, len(t))
	for _, use := range t {
		byName[use.Name] = use.ToolCount
	}
	return json.Marshal(byName)
}

// UnmarshalJSON reads an object keyed by tool.
func (t *Tools) UnmarshalJSON(data []byte) error {
	var byName map[string]results.ToolCount
	err := json.Unmarshal(data, &byName)
	*t = slices.Grow(Tools(nil), len(byName))
	for name, count := range byName {
		*t = append(*t, results.ToolUse{Name: name, ToolCount: count})
	}
	slices.SortFunc(*t, func(a, b results.ToolUse) int { return strings.Compare(a.Name, b.Name) })
	return err
}

// Scores are a trial's metrics, sorted by name. In JSON they are an object
// keyed by name.
type Scores []results.Score

// Get returns the value of one metric.
func (s Scores) Get(name string) results.Num {
	for _, score := range s {
		if score.Name == name {
			return results.Of(score.Value)
		}
	}
	return results.Num{}
}

// MarshalJSON writes an object keyed by metric.
func (s Scores) MarshalJSON() ([]byte, error) {
	byName := make(map[string]results.Num, len(s))
	for _, score := range s {
		byName[score.Name] = results.Of(score.Value)
	}
	return json.Marshal(byName)
}

// UnmarshalJSON reads an object keyed by metric.
func (s *Scores) UnmarshalJSON(data []byte) error {
	var byName map[string]results.Num
	err := json.Unmarshal(data, &byName)
	*s = nil
	for name, value := range byName {
		if value.Known {
			*s = append(*s, results.Score{Name: name, Value: value.Value})
		}
	}
	slices.SortFunc(*s, func(a, b results.Score) int { return strings.Compare(a.Name, b.Name) })
	return err
}
