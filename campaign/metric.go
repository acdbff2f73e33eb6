package campaign

// A Metric is a check on the agent's answer, or on a file that it left. At most
// one of Command, Regex and Schema is set. With none, it declares a number that
// the verifiers write to $BAKEOFF_SCORES.
type Metric struct {
	Name string `toml:"name" json:"name"`
	// File is relative to the workspace; empty means the answer.
	File    string  `toml:"file" json:"file,omitempty"`
	Command Command `toml:"command" json:"command,omitzero"`
	Regex   string  `toml:"regex" json:"regex,omitempty"`
	// Schema is the path of a JSON Schema, and SchemaText its contents.
	Schema     string `toml:"schema" json:"-"`
	SchemaText string `json:"schema,omitempty"`
	// A Proposed metric is shown, and cannot decide a gate.
	Proposed bool   `toml:"proposed" json:"proposed,omitempty"`
	Digest   string `json:"digest"`
}

// A Judge is a model that grades each trial against a rubric.
type Judge struct {
	Name     string `toml:"name" json:"name"`
	Provider string `toml:"provider" json:"provider"`
	Model    string `toml:"model" json:"model"`
	// Rubric is the path of the rubric, and RubricText its contents.
	Rubric     string `toml:"rubric" json:"-"`
	RubricText string `json:"rubric"`
	// Session holds the judge's own options. It takes base_url and api_key
	// from [session] if it has no base_url and a model shares its provider.
	Session  Session `toml:"session" json:"session,omitzero"`
	Proposed bool    `toml:"proposed" json:"proposed,omitempty"`
	// Digest covers the rubric, the model and its options.
	Digest string `json:"digest"`
}
