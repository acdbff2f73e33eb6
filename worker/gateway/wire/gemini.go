package wire

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/results"
)

// gemini is Google's generateContent, whose stream is a series of whole replies.
type gemini struct{}

func (gemini) message(entry gjson.Result) []results.Message {
	var all []results.Message
	var said, thought strings.Builder
	m := results.Message{Role: role(entry.Get("role").Str)}
	for _, part := range entry.Get("parts").ForEach {
		// A function call need not have an id; then its name stands in.
		if call := part.Get("functionCall"); call.Exists() {
			name := call.Get("name").Str
			m.ToolCalls = append(m.ToolCalls, results.ToolCall{ID: cmp.Or(call.Get("id").Str, name), Name: name, Arguments: call.Get("args").Raw})
		} else if result := part.Get("functionResponse"); result.Exists() {
			response := result.Get("response")
			failure := response.Get("error").String()
			all = append(all, results.Message{
				Role: results.RoleTool, ToolCallID: cmp.Or(result.Get("id").Str, result.Get("name").Str),
				Text: cmp.Or(failure, response.Get("output").String(), response.Raw), IsError: failure != "",
			})
		} else if part.Get("thought").Bool() {
			thought.WriteString(part.Get("text").Str)
		} else {
			said.WriteString(part.Get("text").Str)
		}
	}
	m.Text, m.Thinking = said.String(), thought.String()
	if len(all) == 0 || m.Text != "" {
		all = append(all, m)
	}
	return all
}

func (d gemini) body(r *Reply, body gjson.Result) {
	if !body.IsArray() {
		d.event(r, body)
		r.Complete = r.Complete || body.Get("candidates").IsArray()
		return
	}
	for _, chunk := range body.ForEach { // a stream without alt=sse
		if !r.failed(chunk) {
			d.event(r, chunk)
		}
	}
}

func (d gemini) event(r *Reply, event gjson.Result) {
	candidate := event.Get("candidates.0")
	for _, m := range d.message(candidate.Get("content")) {
		m.Role = results.RoleAssistant
		r.say(m)
	}
	usage := event.Get("usageMetadata")
	r.reportInclusive(count(usage, "promptTokenCount")+count(usage, "toolUsePromptTokenCount"), count(usage, "cachedContentTokenCount"), 0,
		count(usage, "candidatesTokenCount")+count(usage, "thoughtsTokenCount"), 0)
	if reason := cmp.Or(candidate.Get("finishReason").Str, event.Get("promptFeedback.blockReason").Str); reason != "" {
		r.FinishReason, r.Complete = reason, true
	}
}
