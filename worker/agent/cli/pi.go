package cli

import (
	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

func pi(s *Setup) Launch {
	l := Launch{Env: map[string]string{"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}}
	provider := s.Provider
	if s.URL != "" {
		api, url := "openai-completions", s.URL+"/v1"
		if s.Protocol == campaign.Messages {
			api, url = "anthropic-messages", s.URL
		}
		provider = "bakeoff"
		l.Files = object{
			".pi/agent/models.json": object{"providers": object{provider: object{
				"baseUrl": url, "api": api, "apiKey": s.Token, "models": []object{{"id": s.Model}},
			}}},
			".pi/agent/settings.json": object{"retry": object{
				"enabled": false, "provider": object{"maxRetries": 0, "timeoutMs": patienceMS},
			}},
		}
	}
	l.Args = []string{"-p", "--mode", "json", "--provider", provider, "--model", s.Model}
	return l
}

func readPi(e gjson.Result, r *Report) {
	switch e.Get("type").Str {
	case "turn_start":
		r.Turns++
	case "tool_execution_start":
		r.Called(e.Get("toolCallId").Str, e.Get("toolName").Str, raw(e.Get("args")))
	case "tool_execution_end":
		r.Ended(e.Get("toolCallId").Str, !e.Get("isError").Bool())
	case "message_end": // other events repeat its usage
		m := e.Get("message")
		if m.Get("role").Str != "assistant" {
			return
		}
		// It exits with 0 whatever the API did.
		if r.Error = m.Get("errorMessage").Str; r.Error != "" {
			r.Turns = max(0, r.Turns-1)
		}
		r.Answer = ""
		for _, text := range m.Get(`content.#(type=="text")#.text`).Array() {
			r.Answer += text.Str
		}
		u := m.Get("usage")
		r.spent("", results.Usage{
			Input: u.Get("input").Int(), Output: u.Get("output").Int(),
			CacheRead: u.Get("cacheRead").Int(), CacheWrite: u.Get("cacheWrite").Int(),
		})
	}
}
