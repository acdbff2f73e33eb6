// Package llm holds a conversation with a model, in Chat Completions or in
// Anthropic Messages, through the vendors' SDKs.
//
// It knows no address and no key, and never retries: that is the work of the
// transport that it is given, which is a meter's session.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

// origin stands in for the provider's address, which the transport supplies.
const origin = "http://model.invalid/"

// Config says which model to call, and how.
type Config struct {
	Provider, Model string
	// Session gives the sampling options, the output limit and the extra body.
	Session campaign.Session
	// Seed is sent to the providers that take one.
	Seed *uint32
}

// A Tool is a function that the model may call. It is encoded once however
// many conversations share it, so it must not change after its first use.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage

	encoded sync.Map // campaign.Protocol to []byte
}

// A Message is one entry of a conversation.
type Message struct {
	results.Message
	// parts is its encoding, kept so that a long conversation is not encoded
	// again at every turn. For a reply it also holds the signed reasoning that
	// the provider wants back.
	parts [][]byte
}

// A Reply is the model's next message.
type Reply struct {
	Message
	// Truncated says that the output limit cut the message short.
	Truncated bool
	// PromptTokens is the size of the request, or 0 if the provider did not say.
	PromptTokens int
}

// A dialect is one protocol's way to write a request and read its reply.
type dialect interface {
	protocol() campaign.Protocol
	// head encodes a request that has no messages and no tools.
	head(system string) ([]byte, error)
	tool(*Tool) ([]byte, error)
	encode(results.Message) ([][]byte, error)
	// join appends encoded messages to body, as the elements of an array.
	join(body []byte, system string, messages []Message) ([]byte, error)
	send(ctx context.Context, body []byte) (Reply, error)
}

// A Client calls one model.
type Client struct{ dialect dialect }

// New returns a client that sends its requests through transport.
func New(transport http.RoundTripper, cfg Config) *Client {
	client := &http.Client{Transport: transport}
	provider, _ := campaign.LookupProvider(cfg.Provider)
	builtin, _ := campaign.LookupKind(campaign.KindBuiltin)
	if protocol, _ := builtin.Protocol(provider); protocol == campaign.Messages {
		return &Client{newMessages(client, cfg)}
	}
	return &Client{newChat(client, cfg)}
}

// Ask puts one question, with no tools, and returns the text of the answer.
func (c *Client) Ask(ctx context.Context, system, question string) (string, error) {
	conversation, err := c.Start(system, nil)
	if err != nil {
		return "", err
	}
	conversation.Add(results.Message{Role: results.RoleUser, Text: question})
	reply, err := conversation.Next(ctx)
	return reply.Text, err
}

// A Conversation is a system prompt, some tools and a growing list of messages.
type Conversation struct {
	dialect  dialect
	system   string
	head     []byte // the request, up to its first message
	messages []Message
}

// Start begins a conversation.
func (c *Client) Start(system string, tools []*Tool) (*Conversation, error) {
	head, err := c.dialect.head(system)
	if err != nil {
		return nil, fmt.Errorf("encoding the session's options: %w", err)
	}
	head = head[:len(head)-1] // reopen the object
	if len(tools) > 0 {
		encoded := make([][]byte, len(tools))
		for i, tool := range tools {
			if encoded[i], err = c.encodeTool(tool); err != nil {
				return nil, fmt.Errorf("encoding the tool %s: %w", tool.Name, err)
			}
		}
		head = append(appendElements(append(head, `,"tools":[`...), encoded...), ']')
	}
	head = append(head, `,"messages":[`...)
	return &Conversation{dialect: c.dialect, system: system, head: head}, nil
}

func (c *Client) encodeTool(tool *Tool) ([]byte, error) {
	if data, ok := tool.encoded.Load(c.dialect.protocol()); ok {
		return data.([]byte), nil
	}
	data, err := c.dialect.tool(tool)
	if err == nil {
		tool.encoded.Store(c.dialect.protocol(), data)
	}
	return data, err
}

// Add appends a user's message or a tool's result.
func (c *Conversation) Add(m results.Message) { c.messages = append(c.messages, Message{Message: m}) }

// Messages returns a copy of the conversation so far.
func (c *Conversation) Messages() []Message { return slices.Clone(c.messages) }

// Size is about how many bytes the next request will have.
func (c *Conversation) Size() int {
	n := len(c.head)
	if c.dialect.protocol() != campaign.Messages { // whose head holds it
		n += len(c.system)
	}
	for _, m := range c.messages {
		n += m.Size()
	}
	return n
}

// Rewrite replaces the conversation's past.
func (c *Conversation) Rewrite(messages []Message) {
	c.messages = messages
	if c.dialect.protocol() == campaign.Messages {
		// A thinking block is signed over all that precedes it, and is refused
		// once that has changed.
		for i := range messages {
			messages[i].parts, messages[i].Thinking = nil, ""
		}
	}
}

// Next asks for the model's next message, and adds it unless it is empty.
func (c *Conversation) Next(ctx context.Context) (Reply, error) {
	var err error
	for i := range c.messages {
		if m := &c.messages[i]; m.parts == nil {
			if m.parts, err = c.dialect.encode(m.Message); err != nil {
				return Reply{}, err
			}
		}
	}
	body, err := c.dialect.join(append(make([]byte, 0, c.Size()*5/4), c.head...), c.system, c.messages)
	if err != nil {
		return Reply{}, err
	}
	reply, err := c.dialect.send(ctx, append(body, "]}"...))
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its address is the stand-in, which would mislead
	}
	if err == nil && !reply.Empty() {
		c.messages = append(c.messages, reply.Message)
	}
	return reply, err
}

// appendElements adds elements to the JSON array that is open at the end of b.
func appendElements(b []byte, elements ...[]byte) []byte {
	for _, element := range elements {
		if b[len(b)-1] != '[' {
			b = append(b, ',')
		}
		b = append(b, element...)
	}
	return b
}

func unreadable(body []byte) error {
	return results.Faultf(results.ClassProvider, "the provider's reply holds no message: %.200q", body)
}
