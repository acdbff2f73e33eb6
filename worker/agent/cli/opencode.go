package cli

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

func opencode(s *Setup) Launch {
	config := object{
		"model": s.Provider + "/" + s.Model,
		"mcp":   servers(s, opencodeServer),
		// Naming the conversation would cost a model call.
		"agent": object{"title": object{"disable": true}},
	}
	if s.URL != "" {
		sdk := "@ai-sdk/openai-compatible"
		if s.Protocol == campaign.Messages {
			sdk = "@ai-sdk/anthropic"
		}
		config["model"], config["enabled_providers"] = "bakeoff/"+s.Model, []string{"bakeoff"}
		config["provider"] = object{"bakeoff": object{
			"npm":     sdk,
			"options": object{"baseURL": s.URL + "/v1", "apiKey": s.Token, "timeout": patienceMS},
			"models":  object{s.Model: object{}},
		}}
	}
	const file = ".bakeoff/opencode.json"
	env := map[string]string{"OPENCODE_CONFIG": s.Home + "/" + file}
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE"} {
		env["OPENCODE_DISABLE_"+feature] = "1"
	}
	if s.URL != "" {
		env["OPENCODE_DISABLE_DEFAULT_PLUGINS"] = "1" // they are there to sign in
	}
	return Launch{Args: []string{"run", "--pure", "--format", "json", "--auto"}, Env: env, Files: object{file: config}}
}

func opencodeServer(m campaign.MCPServer) object {
	if m.URL != "" {
		return object{"type": "remote", "url": m.URL, "oauth": false}
	}
	server := object{"type": "local", "command": m.Command.Args, "timeout": 60_000}
	if len(m.Env) > 0 {
		server["environment"] = m.Env
	}
	return server
}

func readOpencode(e gjson.Result, r *Report) {
	switch part := e.Get("part"); e.Get("type").Str {
	case "step_start":
		r.Turns++
	case "text":
		r.Answer = part.Get("text").Str
	case "tool_use":
		r.Called(part.Get("callID").Str, part.Get("tool").Str, raw(part.Get("state.input")))
		r.Ended(part.Get("callID").Str, part.Get("state.status").Str == "completed")
	case "step_finish":
		u := part.Get("tokens")
		r.spent("", results.Usage{
			Input: u.Get("input").Int(), Output: u.Get("output").Int() + u.Get("reasoning").Int(),
			CacheRead: u.Get("cache.read").Int(), CacheWrite: u.Get("cache.write").Int(),
		})
	case "error":
		r.Error = cmp.Or(e.Get("error.data.message").Str, e.Get("error.name").Str)
	}
}
