package llm

import (
	"encoding/json"
	"strings"
)

// Empty reports whether the message says nothing and calls nothing.
func (m Message) Empty() bool { return strings.TrimSpace(m.Text) == "" && len(m.ToolCalls) == 0 }

// Size is about how many bytes the message adds to a request.
func (m Message) Size() int {
	const framing = 40
	n := framing + len(m.Text) + len(m.Thinking)
	for _, call := range m.ToolCalls {
		n += framing + len(call.Name) + len(call.Arguments)
	}
	return n
}

// replayable returns a call's arguments if they are a JSON object, or else an
// empty one: many servers refuse a conversation that repeats a malformed call.
func replayable(arguments string) string {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments)) {
		return arguments
	}
	return "{}"
}
