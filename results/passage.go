package results

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// A Quote is some text of a trial, and where that is.
type Quote struct {
	Text  string `json:"text"`
	Place Place  `json:"place"`
}

// Passages returns the text of each message of the transcript, and then each hunk of the patch.
func (d *Detail) Passages() []Quote {
	var passages []Quote
	for i := range d.Transcript {
		passages = append(passages, Quote{Text: d.Transcript[i].Plain(), Place: Place{Message: i + 1}})
	}
	for i := range d.Changes {
		c := &d.Changes[i]
		for n, hunk := range strings.Split(c.Patch, "\n@@") {
			if n > 0 {
				hunk = "@@" + hunk
			}
			if hunk != "" {
				passages = append(passages, Quote{Text: hunk, Place: Place{File: c.Path, Hunk: n}})
			}
		}
	}
	return passages
}

// Plain returns all that a message says, with its tool calls' arguments free of JSON's escapes.
func (m *Message) Plain() string {
	lines := []string{m.Thinking, m.Text}
	for _, call := range m.ToolCalls {
		lines = append(lines, call.Name)
		if !json.Valid([]byte(call.Arguments)) {
			lines = append(lines, call.Arguments)
			continue
		}
		for name, value := range gjson.Parse(call.Arguments).ForEach {
			var words []string
			for _, item := range value.Array() { // any other value is its own one item
				words = append(words, item.String())
			}
			lines = append(lines, name.Str+": "+strings.Join(words, " "))
		}
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// Patch returns all the changes as one unified diff.
func (d *Detail) Patch() string {
	var patch strings.Builder
	for i := range d.Changes {
		patch.WriteString(d.Changes[i].Patch)
	}
	return patch.String()
}
