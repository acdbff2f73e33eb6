package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

// defaultMaxTokens is the most that every Claude 4 model accepts. The protocol
// has no way to leave the limit out.
const defaultMaxTokens = 32000

// messages speaks Anthropic Messages.
type messages struct {
	Config
	service anthropic.MessageService
}

func newMessages(client *http.Client, cfg Config) *messages {
	// A service, unlike the SDK's client, reads nothing from the environment.
	// Its own time limit is put out of reach, as a call may wait out an outage.
	return &messages{cfg, anthropic.NewMessageService(
		option.WithBaseURL(origin), option.WithHTTPClient(client), option.WithMaxRetries(0),
		option.WithRequestTimeout(365*24*time.Hour), option.WithHeaderDel("X-Stainless-Timeout"))}
}

func (*messages) protocol() campaign.Protocol { return campaign.Messages }

func (d *messages) head(system string) ([]byte, error) {
	s := d.Session
	p := anthropic.MessageNewParams{Model: d.Model, MaxTokens: int64(s.MaxOutputTokens)}
	if p.MaxTokens == 0 {
		p.MaxTokens = int64(min(defaultMaxTokens, cmp.Or(s.MaxContextTokens/4, defaultMaxTokens)))
	}
	if system != "" {
		// This breakpoint lets the trials of a variant share tools and prompt.
		p.System = []anthropic.TextBlockParam{{Text: system, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	}
	think(&p, s.ReasoningEffort)
	extra := map[string]any{}
	if s.Temperature != nil {
		extra["temperature"] = *s.Temperature
	}
	if s.TopP != nil {
		extra["top_p"] = *s.TopP
	}
	maps.Copy(extra, s.ExtraBody)
	p.SetExtraFields(extra)
	return p.MarshalJSON()
}

// budgeted matches the models up to Claude 4.5, which take a number of thinking
// tokens where later ones take an effort.
var budgeted = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`claude-3|claude-[a-z]+-4([-.][015])?($|-20\d{6}|-latest|@)`)
})

func think(p *anthropic.MessageNewParams, effort string) {
	const leastBudget = 1024
	switch {
	case effort == "" || effort == "default":
	case effort == "none":
		p.Thinking.OfDisabled = &anthropic.ThinkingConfigDisabledParam{}
	case budgeted().MatchString(p.Model):
		budget := map[string]int64{"low": 2048, "medium": 8192, "high": 16384, "xhigh": 24000, "max": 24000}[effort]
		p.Thinking = anthropic.ThinkingConfigParamOfEnabled(max(leastBudget, min(budget, p.MaxTokens*3/4)))
	default:
		p.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
		p.OutputConfig.Effort = anthropic.OutputConfigEffort(strings.Replace(effort, "minimal", "low", 1))
	}
}

func (*messages) tool(t *Tool) ([]byte, error) {
	p := anthropic.ToolParam{Name: t.Name, Description: anthropic.String(t.Description)}
	p.SetExtraFields(map[string]any{"input_schema": t.Schema})
	return p.MarshalJSON()
}

// encode returns a message's content blocks.
func (*messages) encode(m results.Message) ([][]byte, error) {
	var blocks []json.Marshaler
	if m.Role == results.RoleTool {
		blocks = append(blocks, anthropic.NewToolResultBlock(m.ToolCallID, m.Text, m.IsError).OfToolResult)
	} else if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, anthropic.NewTextBlock(m.Text).OfText)
	}
	for _, call := range m.ToolCalls {
		blocks = append(blocks, toolUse(call))
	}
	return marshalAll(blocks)
}

func toolUse(call results.ToolCall) json.Marshaler {
	return anthropic.NewToolUseBlock(call.ID, json.RawMessage(replayable(call.Arguments)), call.Name).OfToolUse
}

func marshalAll(blocks []json.Marshaler) (parts [][]byte, err error) {
	parts = make([][]byte, len(blocks))
	for i, block := range blocks {
		if parts[i], err = block.MarshalJSON(); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// join merges neighbours of one role, since all the results of a turn's calls
// belong in one user message, and puts a cache breakpoint on the last block.
func (*messages) join(body []byte, _ string, messages []Message) ([]byte, error) {
	open := ""
	for i, m := range messages {
		role := results.RoleUser
		if m.Role == results.RoleAssistant {
			role = m.Role
		}
		if role != open {
			if open != "" {
				body = append(body, "]},"...)
			}
			body, open = append(body, `{"role":"`+role+`","content":[`...), role
		}
		body = appendElements(body, m.parts...)
		if i == len(messages)-1 && len(m.parts) > 0 {
			body = slices.Insert(body, len(body)-1, []byte(`,"cache_control":{"type":"ephemeral"}`)...)
		}
	}
	if open != "" {
		body = append(body, "]}"...)
	}
	return body, nil
}

func (d *messages) send(ctx context.Context, body []byte) (Reply, error) {
	var raw []byte
	_, err := d.service.New(ctx, anthropic.MessageNewParams{},
		option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&raw))
	if err != nil {
		return Reply{}, err
	}
	var from anthropic.Message
	if !gjson.ValidBytes(raw) || from.UnmarshalJSON(raw) != nil || !from.JSON.Content.Valid() {
		return Reply{}, unreadable(raw)
	}
	reply := Reply{
		Truncated:    from.StopReason == anthropic.StopReasonMaxTokens || from.StopReason == anthropic.StopReasonModelContextWindowExceeded,
		PromptTokens: int(from.Usage.InputTokens + from.Usage.CacheReadInputTokens + from.Usage.CacheCreationInputTokens),
	}
	reply.Role = results.RoleAssistant
	var blocks []json.Marshaler
	for i := range from.Content {
		switch block := &from.Content[i]; block.Type {
		case "text":
			reply.Text += block.Text
			if strings.TrimSpace(block.Text) != "" { // a blank block is refused
				blocks = append(blocks, anthropic.NewTextBlock(block.Text).OfText)
			}
		case "tool_use":
			call := results.ToolCall{ID: block.ID, Name: block.Name, Arguments: block.JSON.Input.Raw()}
			reply.ToolCalls, blocks = append(reply.ToolCalls, call), append(blocks, toolUse(call))
		case "":
		default: // thinking is signed, and goes back exactly as it came
			reply.Thinking += block.Thinking
			blocks = append(blocks, json.RawMessage(block.RawJSON()))
		}
	}
	reply.parts, err = marshalAll(blocks)
	return reply, err
}
