package cli

import (
	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/results"
)

func gemini(s *Setup) Launch {
	general := object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
	auth, model := object{"selectedType": "oauth-personal"}, object{"name": s.Model}
	l := Launch{
		Args: []string{"-o", "stream-json", "--approval-mode", "yolo", "--skip-trust", "-m", s.Model},
		// Without this it starts a second copy of itself, to get a larger heap.
		Env: map[string]string{"GEMINI_CLI_NO_RELAUNCH": "true"},
		Files: object{".gemini/settings.json": object{
			"general":    general,
			"model":      model,
			"security":   object{"auth": auth, "folderTrust": object{"enabled": false}},
			"privacy":    object{"usageStatisticsEnabled": false},
			"telemetry":  object{"enabled": false},
			"context":    object{"fileName": []string{"AGENTS.md", "GEMINI.md"}},
			"mcpServers": servers(s, commonServer),
		}},
	}
	if s.URL == "" {
		model["maxSessionTurns"] = s.MaxTurns
	} else {
		l.Env["GOOGLE_GEMINI_BASE_URL"], l.Env["GEMINI_API_KEY"] = s.URL, s.Token
		auth["selectedType"], general["maxAttempts"] = "gemini-api-key", 1
	}
	return l
}

func readGemini(e gjson.Result, r *Report) {
	switch e.Get("type").Str {
	case "message":
		if e.Get("role").Str == "assistant" {
			r.Answer += e.Get("content").Str
		}
	case "tool_use":
		r.Answer = ""
		r.Called(e.Get("tool_id").Str, e.Get("tool_name").Str, raw(e.Get("parameters")))
	case "tool_result":
		r.Ended(e.Get("tool_id").Str, e.Get("status").Str == "success")
	case "result":
		e.Get("stats.models").ForEach(func(model, u gjson.Result) bool {
			prompt, cached := u.Get("input_tokens").Int(), u.Get("cached").Int()
			// Thinking is in the total alone.
			r.spent(model.Str, results.Usage{Input: prompt - cached, CacheRead: cached, Output: u.Get("total_tokens").Int() - prompt})
			return true
		})
		if r.OutOfTurns = e.Get("error.type").Str == "FatalTurnLimitedError"; !r.OutOfTurns {
			r.Error = e.Get("error.message").Str
		}
	}
}
