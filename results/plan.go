package results

import "github.com/bakeoff/bakeoff/campaign"

// A Plan is the resolved campaign that a folder's trials answer. With the trial
// files it is all that analysis needs. It holds no key and no absolute path.
type Plan struct {
	Format      int    `json:"format"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Digest and TasksDigest are those that validate prints.
	Digest      string `json:"digest,omitempty"`
	TasksDigest string `json:"tasks_digest,omitempty"`
	// Source says where the trials came from if Bakeoff did not run them, as
	// in "calibra" or "harbor". Such a plan lists what was found: it has no
	// grid to complete, so nothing is missing from it or stale.
	Source string `json:"source,omitempty"`
	// Simulated is set when the model is Bakeoff's simulated one.
	Simulated bool `json:"simulated,omitempty"`

	Repeat int    `json:"repeat"`
	Seed   int64  `json:"seed"`
	Limits Limits `json:"limits"`
	// Margin is the difference in pass rate that counts as none; 0 for the default.
	Margin float64 `json:"margin,omitempty"`
	// Dimensions names the keys of each variant's Dimensions, in label order.
	Dimensions []string      `json:"dimensions"`
	Variants   []PlanVariant `json:"variants"`
	Tasks      []PlanTask    `json:"tasks"`

	Metrics []PlanMetric    `json:"metrics,omitempty"`
	Gates   []campaign.Gate `json:"gates,omitempty"`
	Prices  campaign.Prices `json:"prices,omitempty"`
	// Baseline is the SHA-256 of the stored copy of the baseline, if any.
	Baseline string `json:"baseline,omitempty"`
	Race     *Race  `json:"race,omitempty"`
	// Stopped says why the last run ended before its trials did, if it did.
	Stopped Stop `json:"stopped,omitempty"`
	// Overrides records the flags that replaced a part of the campaign file.
	Overrides map[string]string `json:"overrides,omitempty"`
}

// A Stop is a reason for which a run ends early.
type Stop string

// The reasons.
const (
	StopInterrupted Stop = "interrupted"
	StopBudget      Stop = "budget"
	StopParked      Stop = "parked"  // a provider was
	StopMachine     Stop = "machine" // as when the disk is full
)

// Limits are the bounds that every trial ran under.
type Limits struct {
	MaxTurns int     `json:"max_turns"`
	TimeoutS float64 `json:"timeout_s"`
}

// A PlanVariant is one arm of the campaign.
type PlanVariant struct {
	Label      string            `json:"label"`
	Dimensions map[string]string `json:"dimensions"`
	Agent      string            `json:"agent,omitempty"`
	// AgentVersion is empty if it is not known.
	AgentVersion string `json:"agent_version,omitempty"`
	Provider     string `json:"provider,omitempty"`
	Model        string `json:"model,omitempty"`
	// Digest covers all that the variant and the campaign bring to a trial.
	Digest string `json:"digest,omitempty"`
}

// A PlanTask is one task of the campaign. Its digests are empty if unknown.
type PlanTask struct {
	Name string `json:"name"`
	// Digest covers the prompt and the starting files.
	Digest string `json:"digest,omitempty"`
	// GraderDigest covers all that decides the verdict and the scores.
	GraderDigest string   `json:"grader_digest,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	// A Proposed task was written by a command, and cannot decide a gate.
	Proposed bool `json:"proposed,omitempty"`
}

// A PlanMetric describes a declared metric or judge, whose values are in each
// trial's Scores.
type PlanMetric struct {
	Name     string `json:"name"`
	Proposed bool   `json:"proposed,omitempty"`
	Judge    bool   `json:"judge,omitempty"`
	// Calibrated says that a judge's rubric and model were checked against
	// the user's labels.
	Calibrated bool `json:"calibrated,omitempty"`
}

// Race records a race: who entered, on which tasks, and who was dropped. The
// order of its rounds follows from Tasks and the plan's Seed and Repeat.
type Race struct {
	Variants []string `json:"variants"`
	Tasks    []string `json:"tasks"`
	Drops    []Drop   `json:"drops"`
}

// A Drop says that a variant was beaten after taking part in Rounds rounds.
type Drop struct {
	Variant string `json:"variant"`
	Rounds  int    `json:"rounds"`
}
