package results

import "time"

// A Row is what analysis needs of one trial: small enough to hold a million. Its
// JSON is its entry in a summary, with Calibra's names.
type Row struct {
	Key
	Status Status `json:"status"`
	Class  Class  `json:"-"`
	// Outcome is the Result's, or empty if the agent never reported.
	Outcome     string      `json:"-"`
	Verified    *bool       `json:"verified"`
	Fingerprint Fingerprint `json:"-"`

	Turns        Num `json:"turns"`
	ToolCalls    Num `json:"tool_calls_total"`
	ToolFailures Num `json:"tool_calls_failed"`
	Compactions  Num `json:"compactions"`
	Guardrails   Num `json:"guardrail_interventions"`
	ReviewRounds Num `json:"review_rounds"`
	LLMTimeS     Num `json:"llm_time_s"`
	ToolTimeS    Num `json:"tool_time_s"`
	WallTimeS    Num `json:"wall_time_s"`
	// PromptTokens is Calibra's token figure: the prompts of all model calls.
	PromptTokens Num `json:"prompt_tokens_est"`
	// Usage is nil when unknown, as it is in all of Calibra's reports.
	Usage   *Usage `json:"usage"`
	CostUSD Num    `json:"cost_usd"`

	Tools      Tools    `json:"tool_calls_by_name"`
	SkillsUsed []string `json:"-"`
	Scores     Scores   `json:"scores,omitempty"`

	Attempts     int  `json:"-"`
	Redraws      int  `json:"redraws,omitempty"`
	SelfReported bool `json:"self_reported,omitempty"`
	// ConfigHash tells the configurations in a folder of Calibra's apart.
	ConfigHash string `json:"-"`
	// Source identifies the record that an imported trial came from.
	Source string `json:"-"`
}

// A Campaign is a results folder as read at one moment.
type Campaign struct {
	Dir string
	// Plan is the stored one or, in a folder without one, what its trials imply.
	Plan *Plan
	// Rows are the plan's current trials, ordered as the plan lists variants,
	// then tasks, then by repeat.
	Rows []Row
	// Stale are trials that answer some other plan; they are in no figure.
	Stale []Row
	// Unreadable are the trial files that could not be read, by path.
	Unreadable []Problem
	// Baseline is the stored copy of the plan's baseline, or nil.
	Baseline []byte
	// Latest is when the newest trial ran; it is zero if none says.
	Latest time.Time
	// Stamp is what ReadStamp returns for as long as the folder stays as it was read.
	Stamp Stamp
}

// A Problem is a file that could not be read. Path is relative to the campaign.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}
