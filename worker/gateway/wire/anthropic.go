package wire

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/results"
)

// anthropic is Anthropic's Messages.
type anthropic struct{}

func (anthropic) message(entry gjson.Result) []results.Message {
	var all []results.Message
	m := results.Message{Role: role(entry.Get("role").Str)}
	var said, thought []string
	for _, block := range entry.Get("content").Array() {
		switch block.Get("type").Str {
		case "text":
			said = append(said, block.Get("text").Str)
		case "thinking":
			thought = append(thought, block.Get("thinking").Str)
		case "tool_use":
			m.ToolCalls = append(m.ToolCalls, results.ToolCall{
				ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: block.Get("input").Raw,
			})
		case "tool_result":
			all = append(all, results.Message{
				Role: results.RoleTool, ToolCallID: block.Get("tool_use_id").Str,
				Text: text(block.Get("content")), IsError: block.Get("is_error").Bool(),
			})
		case "": // the content is a plain string
			said = append(said, block.Str)
		}
	}
	m.Text, m.Thinking = strings.Join(said, "\n"), strings.Join(thought, "\n")
	if len(all) == 0 || m.Text != "" {
		all = append(all, m)
	}
	return all
}

func (d anthropic) body(r *Reply, body gjson.Result) {
	r.say(d.message(body)...)
	d.usage(r, body.Get("usage"))
	r.FinishReason, r.Complete = body.Get("stop_reason").Str, body.Get("content").IsArray()
}

func (d anthropic) event(r *Reply, event gjson.Result) {
	switch event.Get("type").Str {
	case "message_start":
		d.usage(r, event.Get("message.usage"))
	case "content_block_start":
		block := event.Get("content_block")
		if block.Get("type").Str == "tool_use" {
			r.startCall(event.Get("index").Int(), block.Get("id").Str, block.Get("name").Str)
		}
		r.text.WriteString(block.Get("text").Str)
	case "content_block_delta":
		delta := event.Get("delta")
		r.text.WriteString(delta.Get("text").Str)
		r.thinking.WriteString(delta.Get("thinking").Str)
		if c := r.byIndex[event.Get("index").Int()]; c != nil {
			c.arguments.WriteString(delta.Get("partial_json").Str)
		}
	case "message_delta":
		d.usage(r, event.Get("usage"))
		r.FinishReason = event.Get("delta.stop_reason").Str
	case "message_stop":
		r.Complete, r.Closed = true, true
	}
}

// usage takes in counts that are cumulative, of which a later event need only
// repeat those that changed.
func (anthropic) usage(r *Reply, usage gjson.Result) {
	var u results.Usage
	if r.Usage != nil {
		u = *r.Usage
	}
	update := func(field *int64, path string) {
		if usage.Get(path).Type == gjson.Number {
			*field = count(usage, path)
		}
	}
	update(&u.Input, "input_tokens")
	update(&u.Output, "output_tokens")
	update(&u.CacheRead, "cache_read_input_tokens")
	update(&u.CacheWrite, "cache_creation_input_tokens")
	r.report(u)
}
