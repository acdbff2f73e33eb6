package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/results"
)

const swivalReport = "swival-report.json"

func swival(s *Setup) Launch {
	l := Launch{Args: []string{
		"--base-dir", s.Workspace, "--report", s.Home + "/" + swivalReport,
		"--quiet", "--no-history", "--no-memory", "--no-continue", "--no-lifecycle",
	}}
	// option adds a flag, with its value if it has one, when it applies.
	option := func(applies bool, flag string, value ...any) {
		if applies {
			l.Args = append(l.Args, flag)
			for _, v := range value {
				l.Args = append(l.Args, fmt.Sprint(v))
			}
		}
	}
	o := s.Session
	if s.URL != "" {
		l.Env = map[string]string{"OPENAI_API_KEY": s.Token}
		l.Args = append(l.Args, "--provider", "generic", "--base-url", s.URL+"/v1", "--retries", "1")
	} else {
		option(true, "--provider", s.Provider)
		option(o.BaseURL != "", "--base-url", o.BaseURL)
		option(o.Retries > 0, "--retries", o.Retries)
	}
	option(s.Model != "", "--model", s.Model)
	option(true, "--seed", s.Seed)
	option(true, "--max-turns", s.MaxTurns)

	commands, files := o.Access()
	option(true, "--files", files)
	option(commands.All, "--commands", "all")
	option(!commands.All && len(commands.Names) == 0, "--commands", "none")
	option(len(commands.Names) > 0, "--commands", strings.Join(commands.Names, ","))
	for _, dir := range o.AllowedDirs {
		option(true, "--add-dir", dir)
	}
	for _, dir := range o.AllowedDirsRO {
		option(true, "--add-dir-ro", dir)
	}

	option(o.MaxOutputTokens > 0, "--max-output-tokens", o.MaxOutputTokens)
	option(o.MaxContextTokens > 0, "--max-context-tokens", o.MaxContextTokens)
	option(o.ReasoningEffort != "", "--reasoning-effort", o.ReasoningEffort)
	if o.Temperature != nil {
		option(true, "--temperature", *o.Temperature)
	}
	if o.TopP != nil {
		option(true, "--top-p", *o.TopP)
	}
	body, _ := json.Marshal(o.ExtraBody) // as the loader did, for its digest
	option(len(o.ExtraBody) > 0, "--extra-body", string(body))
	option(is(o.NoSkills, true), "--no-skills")
	option(is(o.ReadGuard, false), "--no-read-guard")
	option(is(o.ProactiveSummaries, true), "--proactive-summaries")
	option(o.Sandbox != "", "--sandbox", o.Sandbox)
	option(o.SandboxSession != "", "--sandbox-session", o.SandboxSession)
	option(is(o.SandboxStrictRead, true), "--sandbox-strict-read")
	option(is(o.SandboxAutoSession, false), "--no-sandbox-auto-session")

	option(len(s.MCP) == 0, "--no-mcp")
	option(len(s.MCP) > 0, "--mcp-config", s.Home+"/"+mcpFile)
	l.Files = object{mcpFile: object{"mcpServers": servers(s, commonServer)}}
	return l
}

func is(option *bool, value bool) bool { return option != nil && *option == value }

// readSwival reads the report, which has an estimate of the prompts and no usage.
func readSwival(report gjson.Result, r *Report) {
	r.Answer, r.Turns = report.Get("result.answer").Str, int(report.Get("stats.turns").Int())
	switch report.Get("result.outcome").Str {
	case results.OutcomeExhausted:
		r.OutOfTurns = true
	case results.OutcomeError:
		r.Error = report.Get("result.error_message").Str
	}
	for _, entry := range report.Get("timeline").Array() {
		var event results.Event
		if json.Unmarshal([]byte(entry.Raw), &event) == nil {
			r.Events = append(r.Events, event)
		}
	}
}
