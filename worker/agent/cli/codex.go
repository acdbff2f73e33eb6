package cli

import (
	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

func codex(s *Setup) Launch {
	config := object{
		"model":                       s.Model,
		"check_for_update_on_startup": false,
		"project_doc_max_bytes":       1 << 20, // it would cut AGENTS.md at 32 KB
		"analytics":                   object{"enabled": false},
		"feedback":                    object{"enabled": false},
		"features":                    object{"plugins": false, "apps": false},
		"mcp_servers":                 servers(s, codexServer),
	}
	l := Launch{
		Args:  []string{"exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"},
		Env:   map[string]string{},
		Files: object{".codex/config.toml": config},
	}
	if s.URL != "" {
		l.Env["OPENAI_API_KEY"] = s.Token
		config["model_provider"] = "bakeoff"
		config["model_providers"] = object{"bakeoff": object{
			"name": "bakeoff", "base_url": s.URL + "/v1", "env_key": "OPENAI_API_KEY", "wire_api": "responses",
			"request_max_retries": 0, "stream_max_retries": 0, "stream_idle_timeout_ms": patienceMS,
		}}
	}
	if effort := s.Session.ReasoningEffort; effort != "" && effort != "default" {
		config["model_reasoning_effort"] = effort
	}
	if limit := s.Session.MaxContextTokens; limit > 0 {
		config["model_context_window"] = limit
	}
	return l
}

func codexServer(m campaign.MCPServer) object {
	server := commonServer(m)
	delete(server, "type")
	server["required"], server["startup_timeout_sec"] = true, 60
	return server
}

func readCodex(e gjson.Result, r *Report) {
	switch e.Get("type").Str {
	case "item.completed":
		switch item := e.Get("item"); item.Get("type").Str {
		case "agent_message":
			r.Answer = item.Get("text").Str
		case "command_execution", "file_change", "mcp_tool_call", "web_search":
			r.Called(item.Get("id").Str, item.Get("type").Str, raw(item.Get("{command,server,tool}")))
			r.Ended(item.Get("id").Str, item.Get("status").Str != "failed")
		}
	case "turn.completed": // its turn is the whole prompt
		read, written := e.Get("usage.cached_input_tokens").Int(), e.Get("usage.cache_write_input_tokens").Int()
		r.spent("", results.Usage{
			Input: e.Get("usage.input_tokens").Int() - read - written, Output: e.Get("usage.output_tokens").Int(),
			CacheRead: read, CacheWrite: written,
		})
	case "turn.failed":
		r.Error = e.Get("error.message").Str
	}
}
