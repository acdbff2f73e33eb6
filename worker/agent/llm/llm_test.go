package llm

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

// A provider gives one reply to every request, and keeps the last request.
type provider struct {
	reply   string
	request *http.Request
	body    []byte
}

func (p *provider) RoundTrip(r *http.Request) (*http.Response, error) {
	p.request = r
	p.body, _ = io.ReadAll(r.Body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(p.reply))}, nil
}

// want checks the JSON at paths of the last request; "" is for an absent one.
func (p *provider) want(t *testing.T, pathsAndValues ...string) {
	t.Helper()
	if !json.Valid(p.body) {
		t.Fatalf("the request is not JSON: %s", p.body)
	}
	for i := 0; i < len(pathsAndValues); i += 2 {
		if got := gjson.GetBytes(p.body, pathsAndValues[i]).Raw; got != pathsAndValues[i+1] {
			t.Errorf("%s = %s, want %s\nin %s", pathsAndValues[i], got, pathsAndValues[i+1], p.body)
		}
	}
}

const bothReplies = `{"choices":[{"message":{"content":"hi"}}],"content":[{"type":"text","text":"hi"}]}`

func TestOptionsReachTheRequest(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "from-the-environment")
	t.Setenv("ANTHROPIC_API_KEY", "from-the-environment")
	full := campaign.Session{
		Temperature: new(0.0), TopP: new(0.9), MaxOutputTokens: 64000, ReasoningEffort: "high",
		ExtraBody: map[string]any{"top_k": 5, "a.b": map[string]any{"c": true}},
	}
	for _, c := range []struct {
		provider, model string
		session         campaign.Session
		want            []string
	}{
		{"generic", "m", campaign.Session{}, []string{"seed", "7", "temperature", "", "max_tokens", "", "tools", "", "messages.0.role", `"system"`}},
		{"generic", "m", full, []string{"temperature", "0", "top_p", "0.9", "max_tokens", "64000", "reasoning_effort", `"high"`, "top_k", "5", `a\.b`, `{"c":true}`}},
		{"generic", "m", campaign.Session{ExtraBody: map[string]any{"seed": 1}}, []string{"seed", "1"}},
		{"openai", "m", full, []string{"max_tokens", "", "max_completion_tokens", "64000"}},
		{"google", "m", full, []string{"seed", "", "messages.1.content", `"question"`}},
		{"anthropic", "claude-opus-5", campaign.Session{}, []string{"seed", "", "thinking", "", "max_tokens", "32000", "system.0.text", `"system"`}},
		{"anthropic", "claude-opus-4-6", full, []string{"temperature", "0", "top_k", "5", "thinking.type", `"adaptive"`, "output_config.effort", `"high"`}},
		{"anthropic", "claude-haiku-4-5-20251001", full, []string{"thinking.budget_tokens", "16384", "output_config", ""}},
		{"anthropic", "claude-sonnet-4-20250514", campaign.Session{ReasoningEffort: "high", MaxOutputTokens: 4000}, []string{"thinking.budget_tokens", "3000"}},
	} {
		p := &provider{reply: bothReplies}
		answer, err := New(p, Config{c.provider, c.model, c.session, new(uint32(7))}).Ask(t.Context(), "system", "question")
		if answer != "hi" || err != nil {
			t.Fatalf("%s: answered %q, %v", c.provider, answer, err)
		}
		p.want(t, c.want...)
		var headers bytes.Buffer
		if _ = p.request.Header.Write(&headers); strings.Contains(headers.String(), "from-the-environment") {
			t.Errorf("%s: the SDK sent a key of its own finding", c.provider)
		}
	}
}

// converse takes two turns, answering each call of the first.
func converse(t *testing.T, p *provider, providerName string) (*Conversation, Reply) {
	t.Helper()
	tool := &Tool{Name: "grep", Description: "Search.", Schema: json.RawMessage(`{"type":"object"}`)}
	c, err := New(p, Config{Provider: providerName, Model: "m"}).Start("system", []*Tool{tool})
	if err != nil {
		t.Fatal(err)
	}
	c.Add(results.Message{Role: results.RoleUser, Text: "task"})
	reply, err := c.Next(t.Context())
	for _, call := range reply.ToolCalls {
		c.Add(results.Message{Role: results.RoleTool, ToolCallID: call.ID, Text: "result", IsError: true})
	}
	if err == nil {
		_, err = c.Next(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return c, reply
}

func TestChatReturnsWhatServersNeedBack(t *testing.T) {
	p := &provider{reply: `{"choices":[{"finish_reason":"length","message":{"content":null,"reasoning_content":"hm","reasoning_details":[{"data":"x"}],"tool_calls":[
		{"id":"a","function":{"name":"grep","arguments":"{\"x\":1}"},"extra_content":{"google":{"thought_signature":"sig"}}},
		{"function":{"name":"grep","arguments":"{\"cut"}},
		{"id":"c","function":{"name":"grep","arguments":{"x":2}}}]}}],"usage":{"prompt_tokens":12}}`}
	_, reply := converse(t, p, "generic")
	if reply.Thinking != "hm" || !reply.Truncated || reply.PromptTokens != 12 || reply.ToolCalls[1].Arguments != `{"cut` {
		t.Errorf("read %+v", reply)
	}
	p.want(t,
		"tools.0.function.parameters", `{"type":"object"}`,
		"messages.2.reasoning_content", `"hm"`,
		"messages.2.reasoning_details", `[{"data":"x"}]`,
		"messages.2.tool_calls.0.extra_content.google.thought_signature", `"sig"`,
		"messages.2.tool_calls.#.function.arguments", `["{\"x\":1}","{}","{\"x\":2}"]`,
		"messages.2.tool_calls.#.id", `["a","call00001","c"]`,
		"messages.#.tool_call_id", `["a","call00001","c"]`)
}

func TestChatReadsContentInParts(t *testing.T) {
	p := &provider{reply: `{"choices":[{"message":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"4"},{"type":"text","text":"2"}]}}]}`}
	if _, reply := converse(t, p, "generic"); reply.Text != "42" {
		t.Errorf("read %q", reply.Text)
	}
}

func TestMessagesCachesAndKeepsThinking(t *testing.T) {
	const thinking = `{"type":"thinking","thinking":"hm","signature":"sig"}`
	p := &provider{reply: `{"content":[` + thinking + `,{"type":"redacted_thinking","data":"x"},{"type":"text","text":"\n"},
		{"type":"tool_use","id":"a","name":"grep","input":{"x":1}},{"type":"tool_use","id":"b","name":"grep","input":{}}],
		"usage":{"input_tokens":1,"cache_read_input_tokens":10,"cache_creation_input_tokens":100}}`}
	c, reply := converse(t, p, "anthropic")
	if reply.Thinking != "hm" || reply.PromptTokens != 111 || reply.ToolCalls[0].Arguments != `{"x":1}` {
		t.Errorf("read %+v", reply)
	}
	p.want(t,
		"tools.0.input_schema", `{"type":"object"}`,
		"system.0.cache_control.type", `"ephemeral"`,
		"messages.#.role", `["user","assistant","user"]`,
		"messages.1.content.0", thinking,
		"messages.1.content.#.type", `["thinking","redacted_thinking","tool_use","tool_use"]`,
		"messages.2.content.#.tool_use_id", `["a","b"]`,
		"messages.2.content.0.is_error", "true",
		"messages.#.content.#.cache_control.type", `[[],[],["ephemeral"]]`)

	c.Rewrite(c.Messages()[:4])
	if _, err := c.Next(t.Context()); err != nil {
		t.Fatal(err)
	}
	p.want(t, "messages.1.content.#.type", `["tool_use","tool_use"]`)
}

// Whatever a provider sends, the error is the provider's, or the next request is JSON.
func FuzzReply(f *testing.F) {
	for _, seed := range []string{bothReplies, "", "<html>", `{"choices":[]}`, `{"content":[{"type":"tool_use","input":3}]}`, `{"content":[{"type":"text","text":"x"},1]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		for _, name := range []string{"generic", "anthropic"} {
			p := &provider{reply: reply}
			c, _ := New(p, Config{Provider: name, Model: "m"}).Start("", nil)
			for range 2 {
				c.Add(results.Message{Role: results.RoleUser, Text: "go"})
				if _, err := c.Next(t.Context()); err != nil && results.ClassOf(err) != results.ClassProvider {
					t.Fatalf("%s: %v is not the provider's", name, err)
				}
				p.want(t)
			}
		}
	})
}
