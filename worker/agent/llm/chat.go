package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

// chat speaks Chat Completions.
type chat struct {
	Config
	service openai.ChatCompletionService
	// unnamed counts the tool calls that came without an id.
	unnamed int
}

func newChat(client *http.Client, cfg Config) *chat {
	// A service, unlike the SDK's client, reads nothing from the environment.
	return &chat{Config: cfg, service: openai.NewChatCompletionService(
		option.WithBaseURL(origin+"v1/"), option.WithHTTPClient(client), option.WithMaxRetries(0))}
}

func (*chat) protocol() campaign.Protocol { return campaign.ChatCompletions }

func (c *chat) head(string) ([]byte, error) {
	s := c.Session
	p := openai.ChatCompletionNewParams{Model: c.Model}
	if s.ReasoningEffort != "default" {
		p.ReasoningEffort = shared.ReasoningEffort(s.ReasoningEffort)
	}
	if s.Temperature != nil {
		p.Temperature = openai.Float(*s.Temperature)
	}
	if s.TopP != nil {
		p.TopP = openai.Float(*s.TopP)
	}
	if c.Seed != nil && c.Provider != "google" { // which answers a seed with 400
		p.Seed = openai.Int(int64(*c.Seed))
	}
	// OpenAI's reasoning models refuse the older name, and most other servers
	// know only that one.
	if limit := int64(s.MaxOutputTokens); limit > 0 && c.Provider == "openai" {
		p.MaxCompletionTokens = openai.Int(limit)
	} else if limit > 0 {
		p.MaxTokens = openai.Int(limit)
	}
	p.SetExtraFields(s.ExtraBody)
	return p.MarshalJSON()
}

func (*chat) tool(t *Tool) ([]byte, error) {
	function := shared.FunctionDefinitionParam{Name: t.Name, Description: openai.String(t.Description)}
	function.SetExtraFields(map[string]any{"parameters": t.Schema})
	return openai.ChatCompletionFunctionToolParam{Function: function}.MarshalJSON()
}

func (*chat) encode(m results.Message) ([][]byte, error) {
	var message json.Marshaler
	switch m.Role {
	case results.RoleSystem:
		message = openai.SystemMessage(m.Text).OfSystem
	case results.RoleUser:
		message = openai.UserMessage(m.Text).OfUser
	case results.RoleTool:
		message = openai.ToolMessage(m.Text, m.ToolCallID).OfTool
	default:
		message = chatAssistant(m)
	}
	data, err := message.MarshalJSON()
	return [][]byte{data}, err
}

func chatAssistant(m results.Message) *openai.ChatCompletionAssistantMessageParam {
	p := &openai.ChatCompletionAssistantMessageParam{}
	if m.Text != "" {
		p.Content.OfString = param.NewOpt(m.Text)
	}
	for _, call := range m.ToolCalls {
		p.ToolCalls = append(p.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID:       call.ID,
				Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: replayable(call.Arguments)},
			},
		})
	}
	return p
}

func (c *chat) join(body []byte, system string, messages []Message) ([]byte, error) {
	if system != "" {
		parts, err := c.encode(results.Message{Role: results.RoleSystem, Text: system})
		if err != nil {
			return nil, err
		}
		body = appendElements(body, parts...)
	}
	for _, m := range messages {
		body = appendElements(body, m.parts...)
	}
	return body, nil
}

func (c *chat) send(ctx context.Context, body []byte) (Reply, error) {
	var raw []byte
	_, err := c.service.New(ctx, openai.ChatCompletionNewParams{},
		option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&raw))
	if err != nil {
		return Reply{}, err
	}
	var completion openai.ChatCompletion
	if !gjson.ValidBytes(raw) || completion.UnmarshalJSON(raw) != nil || len(completion.Choices) == 0 {
		return Reply{}, unreadable(raw)
	}
	choice := &completion.Choices[0]
	reply := Reply{Truncated: choice.FinishReason == "length", PromptTokens: int(completion.Usage.PromptTokens)}
	reply.Message, err = c.read(&choice.Message)
	return reply, err
}

// read converts a reply. Beside the standard fields it keeps those that must
// come back on the next turn: DeepSeek's and llama.cpp's reasoning_content,
// OpenRouter's reasoning_details, and Gemini's signatures in extra_content.
func (c *chat) read(from *openai.ChatCompletionMessage) (Message, error) {
	raw := from.RawJSON()
	m := results.Message{
		Role:     results.RoleAssistant,
		Text:     cmp.Or(from.Content, from.Refusal),
		Thinking: cmp.Or(gjson.Get(raw, "reasoning_content").Str, gjson.Get(raw, "reasoning").Str),
	}
	if parts := gjson.Get(raw, "content"); parts.IsArray() { // as from Mistral's reasoning models
		m.Text = ""
		for _, part := range parts.Get(`#(type=="text")#.text`).Array() {
			m.Text += part.Str
		}
	}
	for _, call := range from.ToolCalls {
		if call.ID == "" {
			c.unnamed++
			call.ID = fmt.Sprintf("call%05d", c.unnamed)
		}
		m.ToolCalls = append(m.ToolCalls, results.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	echo := chatAssistant(m)
	echo.SetExtraFields(pick(raw, "reasoning_content", "reasoning_details", "extra_content"))
	for i, call := range from.ToolCalls {
		echo.ToolCalls[i].OfFunction.SetExtraFields(pick(call.RawJSON(), "extra_content"))
	}
	data, err := echo.MarshalJSON()
	return Message{m, [][]byte{data}}, err
}

// pick returns those of the named fields that a JSON object has.
func pick(object string, names ...string) map[string]any {
	fields := map[string]any{}
	for _, name := range names {
		if value := gjson.Get(object, name); value.Type != gjson.Null {
			fields[name] = json.RawMessage(value.Raw)
		}
	}
	return fields
}
