package wire

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/results"
)

// A Reply gathers a model's answer, from one body or from a stream's events.
type Reply struct {
	// Usage is the latest that the provider reported, or nil.
	Usage        *results.Usage
	FinishReason string
	// Complete says that the whole answer has arrived.
	Complete bool
	// Closed says that the stream has sent the event that is meant to be its last.
	Closed bool
	// Problem is an error that came inside a successful HTTP response.
	Problem *Problem

	request        *Request
	text, thinking strings.Builder
	calls          []*toolCall
	// byIndex finds the call that a fragment of arguments belongs to.
	byIndex map[int64]*toolCall
}

type toolCall struct {
	id, name  string
	arguments strings.Builder
}

// NewReply returns an empty reply to the request.
func (r *Request) NewReply() *Reply { return &Reply{request: r} }

// ReadBody reads a reply that came in one piece. It stays incomplete if the
// body is not an answer in the request's protocol.
func (r *Reply) ReadBody(body []byte) {
	if !json.Valid(body) {
		return
	}
	if root := gjson.ParseBytes(body); !r.failed(root) {
		r.request.dialect.body(r, root)
	}
}

// An EventKind says what an event of a stream is for.
type EventKind int

// The kinds of event.
const (
	Content   EventKind = iota // part of the answer
	KeepAlive                  // a comment or a ping, which is no sign of progress
	Unasked                    // the usage that only AskForUsage wanted
)

// ReadEvent reads one server-sent event, as Events yields it.
func (r *Reply) ReadEvent(event []byte) EventKind {
	var data string
	for line := range bytes.Lines(event) {
		if rest, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			if data != "" { // rare, so the lines are gathered only then
				data = joinData(event)
				break
			}
			data = string(bytes.TrimSpace(rest))
		}
	}
	if data == "[DONE]" {
		r.Closed = true
		r.Complete = r.Complete || r.text.Len() > 0 || len(r.calls) > 0
		return Content
	}
	root := gjson.Parse(data)
	if kind := root.Get("type").Str; data == "" || kind == "ping" || kind == "keepalive" {
		return KeepAlive
	}
	if r.failed(root) {
		return Content
	}
	r.request.dialect.event(r, root)
	if r.request.addedUsage && r.Usage != nil && root.Get("choices.#").Int() == 0 {
		return Unasked
	}
	return Content
}

func joinData(event []byte) string {
	var data strings.Builder
	for line := range bytes.Lines(event) {
		if rest, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data.Write(rest)
		}
	}
	return data.String()
}

// failed notes an error that is given in place of an answer.
func (r *Reply) failed(root gjson.Result) bool {
	if e := root.Get("error"); !e.IsObject() && e.Str == "" && root.Get("type").Str != "error" {
		return false
	}
	r.Problem, r.Closed = classify(0, root), true
	return true
}

// Message returns what the model said.
func (r *Reply) Message() results.Message {
	m := results.Message{Role: results.RoleAssistant, Text: r.text.String(), Thinking: r.thinking.String()}
	for _, c := range r.calls {
		m.ToolCalls = append(m.ToolCalls, results.ToolCall{ID: c.id, Name: c.name, Arguments: c.arguments.String()})
	}
	return m
}

// say adds to the answer.
func (r *Reply) say(messages ...results.Message) {
	for _, m := range messages {
		if m.Role != results.RoleAssistant {
			continue
		}
		r.text.WriteString(m.Text)
		r.thinking.WriteString(m.Thinking)
		for _, c := range m.ToolCalls {
			r.startCall(-1, c.ID, c.Name).arguments.WriteString(c.Arguments)
		}
	}
}

func (r *Reply) startCall(index int64, id, name string) *toolCall {
	c := &toolCall{id: id, name: name}
	r.calls = append(r.calls, c)
	if r.byIndex == nil {
		r.byIndex = map[int64]*toolCall{}
	}
	r.byIndex[index] = c
	return c
}

// report sets the usage. Servers that do not count send zeros, and no call is free.
func (r *Reply) report(u results.Usage) {
	if u.Total() > 0 {
		r.Usage = &u
	}
}

// reportInclusive sets the usage from counts in which the prompt includes the
// cached tokens. Some servers leave reasoning out of the output but not out of
// the total.
func (r *Reply) reportInclusive(prompt, cacheRead, cacheWrite, output, total int64) {
	r.report(results.Usage{
		Input:     max(0, prompt-cacheRead-cacheWrite),
		CacheRead: cacheRead, CacheWrite: cacheWrite,
		Output: max(output, total-prompt),
	})
}

// count reads a number of tokens, bounded so that no sum of them overflows.
func count(usage gjson.Result, path string) int64 {
	return int64(min(max(0, usage.Get(path).Float()), 1e12))
}
