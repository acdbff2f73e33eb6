package wire

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/results"
)

// responses is OpenAI's Responses, where a conversation is a flat list of items.
type responses struct{}

func (responses) message(item gjson.Result) []results.Message {
	m := results.Message{Role: results.RoleAssistant}
	switch kind := item.Get("type").Str; {
	case item.Type == gjson.String:
		m = results.Message{Role: results.RoleUser, Text: item.Str}
	case kind == "message" || kind == "":
		m = results.Message{Role: role(item.Get("role").Str), Text: text(item.Get("content"))}
	case kind == "reasoning":
		m.Thinking = cmp.Or(text(item.Get("content")), text(item.Get("summary")))
	case strings.HasSuffix(kind, "_output"):
		m = results.Message{Role: results.RoleTool, ToolCallID: item.Get("call_id").Str, Text: text(item.Get("output"))}
	case item.Get("call_id").Str != "": // a tool that the agent runs, not the provider
		name := Tool{item.Get("namespace").Str, cmp.Or(item.Get("name").Str, strings.TrimSuffix(kind, "_call"))}.String()
		arguments := cmp.Or(item.Get("arguments").String(), item.Get("input").Str, item.Get("action").Raw, item.Get("operation").Raw)
		m.ToolCalls = []results.ToolCall{{ID: item.Get("call_id").Str, Name: name, Arguments: arguments}}
	default:
		return nil
	}
	return []results.Message{m}
}

func (d responses) body(r *Reply, body gjson.Result) {
	output := body.Get("output")
	// A stream may or may not repeat its items in its last event.
	if r.text.Len() == 0 && r.thinking.Len() == 0 && len(r.calls) == 0 {
		for _, item := range output.ForEach {
			r.say(d.message(item)...)
		}
	}
	usage := body.Get("usage")
	r.reportInclusive(count(usage, "input_tokens"), count(usage, "input_tokens_details.cached_tokens"),
		count(usage, "input_tokens_details.cache_write_tokens"), count(usage, "output_tokens"), count(usage, "total_tokens"))
	r.FinishReason = cmp.Or(body.Get("incomplete_details.reason").Str, body.Get("status").Str)
	r.Complete = output.IsArray()
}

func (d responses) event(r *Reply, event gjson.Result) {
	switch event.Get("type").Str {
	case "response.output_item.done":
		r.say(d.message(event.Get("item"))...)
	case "response.completed", "response.incomplete":
		d.body(r, event.Get("response"))
		r.Complete, r.Closed = true, true
	case "response.failed":
		d.body(r, event.Get("response"))
		r.Problem, r.Closed = classify(0, event.Get("response")), true
	}
}
