package results

import "time"

// A Row is what analysis needs of one trial: small enough to hold a million.
type Row struct {
	Key
	Status Status
	Class  Class
	// Outcome is the Result's, or empty if the agent never reported.
	Outcome     string
	Verified    *bool
	Fingerprint Fingerprint

	Turns, ToolCalls, ToolFailures, Compactions, Guardrails, ReviewRounds Num
	LLMTimeS, ToolTimeS, WallTimeS                                        Num
	// PromptTokens is Calibra's token figure: the prompts of all model calls.
	PromptTokens Num
	// Usage is nil when unknown, as it is in all of Calibra's reports.
	Usage   *Usage
	CostUSD Num

	// Tools and Scores are sorted by name.
	Tools      []ToolUse
	SkillsUsed []string
	Scores     []Score

	Attempts, Redraws int
	SelfReported      bool
	// ConfigHash tells the configurations in a folder of Calibra's apart.
	ConfigHash string
	// Source identifies the record that an imported trial came from.
	Source string
}

// ToolUse is how often a trial called one tool.
type ToolUse struct {
	Name string
	ToolCount
}

// A Score is a trial's value of one metric.
type Score struct {
	Name  string
	Value float64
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
