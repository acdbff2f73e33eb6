package campaign

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"
)

// A Protocol is a wire format for model calls.
type Protocol string

// The protocols that the gateway reads.
const (
	ChatCompletions Protocol = "chat"
	Responses       Protocol = "responses"
	Messages        Protocol = "messages"
	Gemini          Protocol = "gemini"
)

// Simulated names the provider whose model a run starts in its own process.
const Simulated = "simulated"

// A Provider is a service that answers model calls.
type Provider struct {
	Name string
	// KeyVariable names the environment variable that holds the key, if any.
	KeyVariable string
	KeyRequired bool
	// DefaultURL ends in the API's version. It is empty if there is none.
	DefaultURL string
	// Protocols starts with the provider's own. It is empty for a provider that
	// only Swival can call, unmetered.
	Protocols []Protocol
	// NamesModel says that the server can be asked which model it has loaded.
	NamesModel bool
}

// Providers lists every provider.
func Providers() []Provider {
	all := []Protocol{ChatCompletions, Responses, Messages, Gemini}
	return []Provider{
		{"anthropic", "ANTHROPIC_API_KEY", true, "https://api.anthropic.com/v1", []Protocol{Messages}, false},
		{"openai", "OPENAI_API_KEY", true, "https://api.openai.com/v1", all[:2], false},
		{"openrouter", "OPENROUTER_API_KEY", true, "https://openrouter.ai/api/v1", all[:3], false},
		{"google", "GEMINI_API_KEY", true, "https://generativelanguage.googleapis.com/v1beta", []Protocol{Gemini, ChatCompletions}, false},
		{"huggingface", "HF_TOKEN", true, "https://router.huggingface.co/v1", all[:2], false},
		{"lmstudio", "", false, "http://127.0.0.1:1234/v1", all[:3], true},
		{"llamacpp", "", false, "http://127.0.0.1:8080/v1", all[:3], true},
		{"generic", "OPENAI_API_KEY", false, "", all[:2], false},
		{Name: Simulated, Protocols: all},
		{Name: "chatgpt"}, {Name: "bedrock"}, {Name: "geap"}, {Name: "command"},
	}
}

// LookupProvider finds a provider by name.
func LookupProvider(name string) (Provider, bool) {
	for _, p := range Providers() {
		if p.Name == name {
			return p, true
		}
	}
	return Provider{}, false
}

// Speaks reports whether the provider serves a protocol.
func (p Provider) Speaks(protocol Protocol) bool { return slices.Contains(p.Protocols, protocol) }

// Key returns the session's key, or else the environment's, or else "".
func (p Provider) Key(s Session) string {
	return cmp.Or(s.APIKey, strings.TrimSpace(os.Getenv(p.KeyVariable)))
}

// URL returns the session's base URL or the default, with no trailing slash.
// The API's version is added to a URL that has none.
func (p Provider) URL(s Session) string {
	u, err := url.Parse(s.BaseURL)
	if s.BaseURL == "" || err != nil {
		return cmp.Or(s.BaseURL, p.DefaultURL)
	}
	u.Path = strings.TrimRight(u.Path, "/")
	if !slices.ContainsFunc(strings.Split(u.Path, "/"), isVersion) {
		u.Path += "/v1"
		if p.Name == "google" {
			u.Path += "beta"
		}
	}
	return u.String()
}

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && '0' <= segment[1] && segment[1] <= '9'
}
