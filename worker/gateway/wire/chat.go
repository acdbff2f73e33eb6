package wire

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/results"
)

// chat is OpenAI's Chat Completions, as its many imitators also speak it.
type chat struct{}

func (chat) message(entry gjson.Result) []results.Message {
	m := results.Message{Role: results.RoleUser}
	for key, value := range entry.ForEach {
		switch key.Str {
		case "role":
			m.Role = role(value.Str)
		case "content":
			m.Text = text(value)
		case "reasoning", "reasoning_content":
			m.Thinking = cmp.Or(value.Str, m.Thinking)
		case "tool_call_id":
			m.ToolCallID = value.Str
		case "tool_calls":
			for _, c := range value.Array() {
				m.ToolCalls = append(m.ToolCalls, results.ToolCall{
					ID: c.Get("id").Str, Name: c.Get("function.name").Str, Arguments: c.Get("function.arguments").String(),
				})
			}
		}
	}
	return []results.Message{m}
}

func (d chat) body(r *Reply, body gjson.Result) {
	choice := body.Get("choices.0")
	m := d.message(choice.Get("message"))[0]
	m.Role = results.RoleAssistant
	r.say(m)
	d.finish(r, body, choice)
	r.Complete = choice.Exists() && r.Problem == nil
}

func (d chat) event(r *Reply, event gjson.Result) {
	choice := event.Get("choices.0")
	if choice.Get("index").Int() != 0 {
		choice = gjson.Result{}
	}
	delta := choice.Get("delta")
	r.text.WriteString(text(delta.Get("content")))
	r.thinking.WriteString(cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str))
	for _, fragment := range delta.Get("tool_calls").Array() {
		index, id := fragment.Get("index").Int(), fragment.Get("id").Str
		c := r.byIndex[index]
		if c == nil || id != "" && id != c.id { // some servers number every call 0
			c = r.startCall(index, id, "")
		}
		c.name = cmp.Or(c.name, fragment.Get("function.name").Str)
		c.arguments.WriteString(fragment.Get("function.arguments").String())
	}
	d.finish(r, event, choice)
}

func (chat) finish(r *Reply, root, choice gjson.Result) {
	if usage := root.Get("usage"); usage.IsObject() {
		// The second name of each pair is DeepSeek's or LiteLLM's.
		cached := max(count(usage, "prompt_tokens_details.cached_tokens"), count(usage, "prompt_cache_hit_tokens"))
		written := max(count(usage, "prompt_tokens_details.cache_write_tokens"), count(usage, "cache_creation_input_tokens"))
		r.reportInclusive(count(usage, "prompt_tokens"), cached, written, count(usage, "completion_tokens"), count(usage, "total_tokens"))
	}
	switch reason := choice.Get("finish_reason").Str; reason {
	case "":
	case "error": // a router's upstream broke
		r.Problem, r.Closed = classify(0, choice), true
	default:
		r.FinishReason, r.Complete = reason, true
	}
}
