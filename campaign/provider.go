package campaign

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/bakeoff/bakeoff/campaign/agents"
)

// A Protocol is a wire format for model calls.
type Protocol = agents.Protocol

// The protocols that the gateway reads.
const (
	ChatCompletions = agents.ChatCompletions
	Responses       = agents.Responses
	Messages        = agents.Messages
	Gemini          = agents.Gemini
)

// Simulated names the provider whose model a run starts in its own process.
const Simulated = "simulated"

// A Provider is a service that answers model calls.
type Provider struct {
	Name string
	// KeyVariable names the environment variable that holds the key, if any.
	KeyVariable string
	KeyRequired bool
	// DefaultURL ends in the API's version. A provider that has none may have an
	// ExampleURL, which shows the form of a customer's own.
	DefaultURL, ExampleURL string
	// Protocols starts with the provider's own. It is empty for a provider that
	// only Swival can call, unmetered.
	Protocols []Protocol
	// UsualModel is the one that setup and the examples propose, if any.
	UsualModel string
	// ListPrices says that the built-in table prices its models.
	ListPrices bool
	// NamesModel says that the server can be asked which model it has loaded.
	NamesModel bool
	// SwivalsOwn says that Swival calls it itself, unmetered, with credentials
	// that the gateway cannot use.
	SwivalsOwn bool
	Quirks
}

// Quirks are the ways in which a provider departs from what most servers do.
type Quirks struct {
	// NoSeed says that it refuses a request with a seed.
	NoSeed bool
	// RandomSeed says that it takes the seed under the name random_seed.
	RandomSeed bool
	// NoUserAfterTool says that it refuses a user's message that follows a tool's result.
	NoUserAfterTool bool
	// NoInclude says that its Responses do not take include.
	NoInclude bool
	// NoStreamOptions says that it refuses stream_options, and streams its usage unasked.
	NoStreamOptions bool
	// MaxCompletionTokens says that its Chat Completions take the output limit
	// as max_completion_tokens, and may refuse max_tokens.
	MaxCompletionTokens bool
	// CacheControl says that its Chat Completions cache Claude's prompts only
	// if they are marked with cache_control.
	CacheControl bool
	// ClaudeByMessages says that it serves Claude in Messages alone.
	ClaudeByMessages bool
	// ResponsesForGPT says that only OpenAI's closed models are sure to be served in Responses.
	ResponsesForGPT bool

	// BearerOnly says that it takes the key as a bearer token in Messages too.
	// BearerTokens says so of a token from api_key_command alone.
	BearerOnly, BearerTokens bool

	// Version is added to a base URL that has none, in place of /v1.
	Version string
	// Prefix goes before the version if a base URL names only a host.
	Prefix string
	// ChatPath lies between the base URL and /chat/completions.
	ChatPath string
	// MessagesApart says that it serves Messages under /anthropic/v1, beside
	// the /v1 or /openai/v1 of the other protocols.
	MessagesApart bool
}

// providers has one row for each provider. Setup proposes the first whose key is set.
var providers = []Provider{
	{
		Name: "anthropic", KeyVariable: "ANTHROPIC_API_KEY", KeyRequired: true,
		DefaultURL: "https://api.anthropic.com/v1", Protocols: []Protocol{Messages},
		UsualModel: "claude-sonnet-5-5", ListPrices: true,
	},
	{
		Name: "openai", KeyVariable: "OPENAI_API_KEY", KeyRequired: true,
		DefaultURL: "https://api.openai.com/v1", Protocols: []Protocol{Responses, ChatCompletions},
		UsualModel: "gpt-6.1-sol", ListPrices: true,
		Quirks: Quirks{MaxCompletionTokens: true},
	},
	{
		Name: "openrouter", KeyVariable: "OPENROUTER_API_KEY", KeyRequired: true,
		DefaultURL: "https://openrouter.ai/api/v1", Protocols: []Protocol{ChatCompletions, Responses, Messages},
		UsualModel: "anthropic/claude-sonnet-5.5", ListPrices: true,
		Quirks: Quirks{CacheControl: true, BearerOnly: true},
	},
	{
		Name: "google", KeyVariable: "GEMINI_API_KEY", KeyRequired: true,
		DefaultURL: "https://generativelanguage.googleapis.com/v1beta", Protocols: []Protocol{Gemini, ChatCompletions},
		UsualModel: "gemini-3.8-flash", ListPrices: true,
		Quirks: Quirks{NoSeed: true, Version: "/v1beta", ChatPath: "/openai"},
	},
	{
		Name: "deepseek", KeyVariable: "DEEPSEEK_API_KEY", KeyRequired: true,
		DefaultURL: "https://api.deepseek.com/v1", Protocols: []Protocol{ChatCompletions, Responses, Messages},
		UsualModel: "deepseek-flash", ListPrices: true,
		Quirks: Quirks{MessagesApart: true},
	},
	{
		Name: "xai", KeyVariable: "XAI_API_KEY", KeyRequired: true,
		DefaultURL: "https://api.x.ai/v1", Protocols: []Protocol{Responses, ChatCompletions},
		UsualModel: "grok-4.7", ListPrices: true,
	},
	{
		Name: "mistral", KeyVariable: "MISTRAL_API_KEY", KeyRequired: true,
		DefaultURL: "https://api.mistral.ai/v1", Protocols: []Protocol{ChatCompletions},
		UsualModel: "mistral-medium-latest", ListPrices: true,
		Quirks: Quirks{RandomSeed: true, NoStreamOptions: true, NoUserAfterTool: true},
	},
	{
		Name: "groq", KeyVariable: "GROQ_API_KEY", KeyRequired: true,
		DefaultURL: "https://api.groq.com/openai/v1", Protocols: []Protocol{ChatCompletions, Responses},
		UsualModel: "openai/gpt-oss-120b", ListPrices: true,
		Quirks: Quirks{MaxCompletionTokens: true, NoInclude: true, Prefix: "/openai"},
	},
	{
		Name: "huggingface", KeyVariable: "HF_TOKEN", KeyRequired: true,
		DefaultURL: "https://router.huggingface.co/v1", Protocols: []Protocol{ChatCompletions, Responses},
		ListPrices: true,
	},
	{
		Name: "azure", KeyVariable: "AZURE_OPENAI_API_KEY", KeyRequired: true,
		ExampleURL: "https://RESOURCE.openai.azure.com", Protocols: []Protocol{Responses, ChatCompletions, Messages},
		ListPrices: true,
		Quirks:     Quirks{MaxCompletionTokens: true, ClaudeByMessages: true, BearerTokens: true, Prefix: "/openai", MessagesApart: true},
	},
	{
		Name: "bedrock", KeyVariable: "AWS_BEARER_TOKEN_BEDROCK", KeyRequired: true,
		ExampleURL: "https://bedrock-runtime.REGION.amazonaws.com/openai/v1", Protocols: []Protocol{Responses, ChatCompletions, Messages},
		ListPrices: true, SwivalsOwn: true,
		Quirks: Quirks{MaxCompletionTokens: true, ClaudeByMessages: true, ResponsesForGPT: true, MessagesApart: true},
	},
	{
		Name: "vertex", KeyRequired: true,
		ExampleURL: "https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global", Protocols: []Protocol{ChatCompletions},
		ListPrices: true,
		Quirks:     Quirks{ChatPath: "/endpoints/openapi"},
	},
	{Name: "lmstudio", DefaultURL: "http://127.0.0.1:1234/v1", Protocols: []Protocol{ChatCompletions, Responses, Messages}, NamesModel: true},
	{Name: "llamacpp", DefaultURL: "http://127.0.0.1:8080/v1", Protocols: []Protocol{ChatCompletions, Responses, Messages}, NamesModel: true},
	{Name: "ollama", DefaultURL: "http://127.0.0.1:11434/v1", Protocols: []Protocol{ChatCompletions, Responses, Messages}},
	{
		Name: "vllm", KeyVariable: "VLLM_API_KEY",
		DefaultURL: "http://127.0.0.1:8000/v1", Protocols: []Protocol{ChatCompletions, Responses, Messages},
		NamesModel: true,
		Quirks:     Quirks{BearerOnly: true},
	},
	{Name: "generic", KeyVariable: "OPENAI_API_KEY", ExampleURL: "http://HOST:8000/v1", Protocols: []Protocol{ChatCompletions, Responses}},
	{Name: Simulated, Protocols: []Protocol{ChatCompletions, Responses, Messages, Gemini}, UsualModel: "medium"},
	{Name: "chatgpt", SwivalsOwn: true},
	{Name: "geap", SwivalsOwn: true},
	{Name: "command", SwivalsOwn: true},
}

// makers has the providers of the models whose names are often written in their
// place. By spelling alone, "grok" would be taken for another company.
var makers = map[string]string{"claude": "anthropic", "gpt": "openai", "gemini": "google", "grok": "xai"}

// Providers lists every provider. The list is shared, so treat it as read-only.
func Providers() []Provider { return providers }

// LookupProvider finds a provider by name.
func LookupProvider(name string) (Provider, bool) {
	for i := range providers {
		if providers[i].Name == name {
			return providers[i], true
		}
	}
	return Provider{}, false
}

// UsualModel returns the model to propose for a provider, or "".
func UsualModel(provider string) string {
	p, _ := LookupProvider(provider)
	return p.UsualModel
}

// For returns the provider with just the protocols in which it serves a model, best first.
func (p Provider) For(model string) Provider {
	model = strings.ToLower(model)
	closedGPT := strings.Contains(model, "gpt-") && !strings.Contains(model, "gpt-oss")
	switch {
	case p.ClaudeByMessages && strings.Contains(model, "claude"):
		p.Protocols = []Protocol{Messages}
	case p.ResponsesForGPT && !closedGPT:
		p.Protocols = []Protocol{ChatCompletions, Responses, Messages}
	}
	return p
}

// Speaks reports whether the provider serves a protocol.
func (p Provider) Speaks(protocol Protocol) bool { return slices.Contains(p.Protocols, protocol) }

// Protocol returns the protocol in which the built-in agent and the judges call
// the provider: the session's, or else the first that they speak.
func (p Provider) Protocol(s Session) Protocol {
	if s.Protocol != "" {
		return s.Protocol
	}
	for _, protocol := range p.Protocols {
		if protocol != Gemini {
			return protocol
		}
	}
	return ""
}

// ProtocolFault says why the provider cannot be called as a session asks, or returns "".
func (p Provider) ProtocolFault(s Session) (message, suggestion string) {
	if s.Protocol == "" || len(p.Protocols) == 0 || p.Speaks(s.Protocol) {
		return "", ""
	}
	message = "provider " + p.Name + " does not serve it in the " + string(s.Protocol) + " protocol"
	suggestion = `write protocol = "` + string(p.Protocol(Session{})) + `" for this model, or set protocol only for the others`
	return message, suggestion
}

// Key returns the session's key, or else the environment's, or else "". A
// session with an api_key_command has none until that is run.
func (p Provider) Key(s Session) string {
	if len(s.APIKeyCommand.Args) > 0 {
		return ""
	}
	return cmp.Or(s.APIKey, strings.TrimSpace(os.Getenv(p.KeyVariable)))
}

// URL returns the session's base URL or the default, with no trailing slash.
// The API's version is added to a URL that has none.
func (p Provider) URL(s Session) string {
	u, err := url.Parse(s.BaseURL)
	if s.BaseURL == "" || err != nil {
		return cmp.Or(s.BaseURL, p.DefaultURL)
	}
	u.Path = cmp.Or(strings.TrimRight(u.Path, "/"), p.Prefix)
	if !slices.ContainsFunc(strings.Split(u.Path, "/"), isVersion) {
		u.Path += cmp.Or(p.Version, "/v1")
	}
	return u.String()
}

// Root returns the address under which a protocol is served, given what URL
// returned, without its query.
func (p Provider) Root(base string, protocol Protocol) string {
	switch {
	case protocol == ChatCompletions && !strings.HasSuffix(base, p.ChatPath):
		return base + p.ChatPath
	case protocol == Messages && p.MessagesApart && !strings.HasSuffix(base, "/anthropic/v1"):
		base = strings.TrimSuffix(base, "/v1")
		return strings.TrimSuffix(base, "/openai") + "/anthropic/v1"
	}
	return base
}

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && '0' <= segment[1] && segment[1] <= '9'
}
