package cli

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/results"
)

func claude(s *Setup) Launch {
	l := Launch{
		Args: []string{
			"--mcp-config", s.Home + "/" + mcpFile, "--strict-mcp-config",
			"-p", "--output-format", "stream-json", "--verbose", "--model", s.Model, "--dangerously-skip-permissions",
		},
		Env: map[string]string{
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
			"DISABLE_TELEMETRY":                        "1",
			"DISABLE_AUTOUPDATER":                      "1",
			"DISABLE_ERROR_REPORTING":                  "1",
		},
		Files: object{mcpFile: object{"mcpServers": servers(s, commonServer)}},
	}
	if s.URL == "" {
		l.Args = append(l.Args, "--max-turns", strconv.Itoa(s.MaxTurns))
	} else {
		l.Env["ANTHROPIC_BASE_URL"], l.Env["ANTHROPIC_API_KEY"] = s.URL, s.Token
		l.Env["CLAUDE_CODE_MAX_RETRIES"], l.Env["API_TIMEOUT_MS"] = "0", strconv.Itoa(patienceMS)
	}
	if s.Isolated {
		l.Env["IS_SANDBOX"] = "1" // or it refuses to work unattended as root
	}
	// A CLAUDE.md of the task's would hide AGENTS.md.
	if s.Instructions != nil && (s.Has("CLAUDE.md") || s.Has(".claude/CLAUDE.md")) {
		l.Files[".claude/CLAUDE.md"] = *s.Instructions
	}
	if limit := s.Session.MaxOutputTokens; limit > 0 {
		l.Env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = strconv.Itoa(limit)
	}
	switch effort := s.Session.ReasoningEffort; effort {
	case "", "default":
	case "none":
		l.Env["MAX_THINKING_TOKENS"] = "0"
	case "minimal":
		l.Args = append(l.Args, "--effort", "low")
	default:
		l.Args = append(l.Args, "--effort", effort)
	}
	return l
}

func readClaude(e gjson.Result, r *Report) {
	switch e.Get("type").Str {
	case "assistant": // one line for each block of a message
		own := e.Get("parent_tool_use_id").Str == "" && e.Get("message.model").Str != "<synthetic>"
		if id := e.Get("message.id").Str; own && id != r.lastID {
			r.lastID = id
			r.Turns++
		}
		for _, call := range e.Get(`message.content.#(type=="tool_use")#`).Array() {
			r.Called(call.Get("id").Str, call.Get("name").Str, raw(call.Get("input")))
		}
	case "user":
		for _, result := range e.Get(`message.content.#(type=="tool_result")#`).Array() {
			r.Ended(result.Get("tool_use_id").Str, !result.Get("is_error").Bool())
		}
	case "result": // the usage on the messages is stale
		e.Get("modelUsage").ForEach(func(model, u gjson.Result) bool {
			r.spent(model.Str, results.Usage{
				Input: u.Get("inputTokens").Int(), Output: u.Get("outputTokens").Int(),
				CacheRead: u.Get("cacheReadInputTokens").Int(), CacheWrite: u.Get("cacheCreationInputTokens").Int(),
			})
			return true
		})
		switch subtype := e.Get("subtype").Str; {
		case subtype == "error_max_turns":
			r.OutOfTurns = true
		case !e.Get("is_error").Bool():
			r.Answer = e.Get("result").Str
		case subtype == "success": // as it calls a failure of the API
			r.Error = e.Get("result").Str
		default:
			r.Error = subtype
		}
	}
}
