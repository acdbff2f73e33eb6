package campaign

// A Gate is a requirement on a metric that a run must meet.
type Gate struct {
	Name   string `json:"name" toml:"name"`
	Metric string `json:"metric" toml:"metric"`
	// Filter selects the variants that the gate judges; empty means all.
	Filter       string   `json:"filter,omitempty" toml:"filter"`
	Min          *float64 `json:"min,omitempty" toml:"min"`
	Max          *float64 `json:"max,omitempty" toml:"max"`
	NoRegression bool     `json:"no_regression,omitempty" toml:"no_regression"`
	// Margin is the loss against the baseline that NoRegression tolerates.
	Margin *float64 `json:"margin,omitempty" toml:"margin"`
	// DecideOn is "interval" (the default) or "estimate".
	DecideOn string `json:"decide_on,omitempty" toml:"decide_on"`
	// A Proposed gate is shown and never affects the verdict.
	Proposed bool `json:"proposed,omitempty" toml:"proposed"`
}
