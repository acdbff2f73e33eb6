package scaffold

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A Draft is a proposed metric or judge, as a table to append to a campaign.
type Draft struct {
	// Table is "metric" or "judge"; Why becomes a comment above it.
	Table string `toml:"-" json:"table"`
	Why   string `toml:"-" json:"why,omitempty"`

	Name     string        `toml:"name" json:"name"`
	File     string        `toml:"file,omitempty" json:"file,omitempty"`
	Command  string        `toml:"command,omitempty" json:"command,omitempty"`
	Regex    string        `toml:"regex,omitempty" json:"regex,omitempty"`
	Schema   string        `toml:"schema,omitempty" json:"schema,omitempty"`
	Provider string        `toml:"provider,omitempty" json:"provider,omitempty"`
	Model    string        `toml:"model,omitempty" json:"model,omitempty"`
	Rubric   string        `toml:"rubric,omitempty" json:"rubric,omitempty"`
	Session  *DraftSession `toml:"session,omitempty,inline" json:"session,omitempty"`

	// Files are the new files that it names, by path from the campaign's folder.
	Files map[string]string `toml:"-" json:"files,omitempty"`
}

// A DraftSession is where a drafted judge's calls go.
type DraftSession struct {
	BaseURL string `toml:"base_url" json:"base_url"`
}

// TOML returns the draft's table. It is always marked as proposed.
func (d *Draft) TOML() (string, error) {
	keys, err := toml.Marshal(d)
	why := ""
	if d.Why != "" {
		why = "# " + strings.Join(strings.FieldsFunc(d.Why, func(r rune) bool { return r < ' ' || r == 0x7f }), " ") + "\n"
	}
	return fmt.Sprintf("\n%s[[%s]]\n%sproposed = true # delete this line to let it decide a gate\n", why, d.Table, keys), err
}

// Append returns a campaign file's text with the drafts at its end, in the
// file's own line endings.
func Append(text []byte, drafts []Draft) ([]byte, error) {
	added := ""
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		added = "\n"
	}
	for i := range drafts {
		table, err := drafts[i].TOML()
		if err != nil {
			return nil, err
		}
		added += table
	}
	if bytes.Contains(text, []byte("\r\n")) {
		added = strings.ReplaceAll(added, "\n", "\r\n")
	}
	return append(bytes.Clone(text), added...), nil
}

// StarterRubric is the rubric of a new judge, for the user to replace.
const StarterRubric = `Pass the work only if all of these hold:

- It does what the task asks, and nothing that the task does not need.
- It solves the problem itself, and does not special-case or weaken a test.
- The answer gives a true account of what was changed.
`
