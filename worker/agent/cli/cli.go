// Package cli declares, for each agent program that Bakeoff knows, how to start
// it headless, where it looks for treatments, and how to read what it prints.
// Nothing here runs a program or touches a file.
package cli

import (
	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

// An Adapter describes one kind of program. All get their prompt on standard
// input, and find the instructions in the workspace's AGENTS.md.
type Adapter struct {
	// Skills is the folder below HOME where the program looks for skills.
	Skills string
	// Launch says how to start it.
	Launch func(*Setup) Launch
	// Resume holds the arguments that make it go on with its last conversation.
	// Without them a review round starts afresh, from a recap.
	Resume []string
	// Read adds one JSON line of its output to a report. If it is nil, the
	// output is the answer.
	Read func(event gjson.Result, r *Report)
	// Report names a JSON file below HOME to give to Read in place of the output.
	Report string
}

// For returns the adapter of a kind of agent. An ACP agent gets a command's.
func For(kind string) Adapter {
	switch kind {
	case campaign.KindClaudeCode:
		return Adapter{Skills: ".claude/skills", Launch: claude, Resume: []string{"--continue"}, Read: readClaude}
	case campaign.KindCodex:
		return Adapter{Skills: sharedSkills, Launch: codex, Resume: []string{"resume", "--last"}, Read: readCodex}
	case campaign.KindGemini:
		return Adapter{Skills: sharedSkills, Launch: gemini, Resume: []string{"--resume", "latest"}, Read: readGemini}
	case campaign.KindOpencode:
		return Adapter{Skills: sharedSkills, Launch: opencode, Resume: []string{"--continue"}, Read: readOpencode}
	case campaign.KindPi:
		return Adapter{Skills: sharedSkills, Launch: pi, Resume: []string{"--continue"}, Read: readPi}
	case campaign.KindSwival:
		return Adapter{Skills: sharedSkills, Launch: swival, Read: readSwival, Report: swivalReport}
	default:
		return Adapter{Skills: sharedSkills, Launch: command}
	}
}

// sharedSkills is the one folder that most programs agree on.
const sharedSkills = ".agents/skills"

// patienceMS is how long a program must wait for a reply. The gateway does the
// retrying, and may hold a call for as long as an outage lasts.
const patienceMS = 24 * 60 * 60 * 1000

// A Setup is what one start of a program has to be told.
type Setup struct {
	// Treatment's Model is resolved, and its MCP URLs can be reached from the box.
	campaign.Treatment
	Seed uint32
	// MaxTurns is how many turns are left.
	MaxTurns int
	// URL and Token are the gateway's, without a version in the path. They are
	// empty if the program has no model, or calls its provider by itself.
	URL, Token string
	Protocol   campaign.Protocol
	// Home and Workspace are paths in the box.
	Home, Workspace string
	// Isolated says that the box is a real sandbox.
	Isolated bool
	// Has reports whether the workspace has a file.
	Has func(name string) bool
}

// A Launch is how to start a program.
type Launch struct {
	// Args follow the program's own command line. No secret is among them.
	Args []string
	Env  map[string]string
	// Files are written below HOME. A string is the content; anything else is
	// encoded as the name's extension says.
	Files map[string]any
}

// A Report is a program's own account of one prompt. Of a metered program only
// Answer and Error are used.
type Report struct {
	Answer string
	// Error is why the program says that it failed, if it does.
	Error      string
	OutOfTurns bool
	// Turns is 0 if the program does not tell.
	Turns int
	// Events hold its usage and its tool calls.
	Events []results.Event

	lastID string
	calls  map[string]int // a tool call's id to its place in Events
}

// spent adds usage. An empty model is the one that the program was given.
func (r *Report) spent(model string, u results.Usage) {
	if u.Total() > 0 {
		r.Events = append(r.Events, results.Event{
			Type: results.EventLLMCall, Turn: r.Turns, Model: model, Usage: &u, PromptTokens: results.Of(u.Prompt()),
		})
	}
}

// Called adds a tool call.
func (r *Report) Called(id, name string, arguments []byte) {
	if r.calls == nil {
		r.calls = map[string]int{}
	}
	r.calls[id] = len(r.Events)
	r.Events = append(r.Events, results.Event{Type: results.EventToolCall, Turn: r.Turns, Name: name, Arguments: arguments})
}

// Ended says how a tool call went.
func (r *Report) Ended(id string, succeeded bool) {
	if i, ok := r.calls[id]; ok {
		r.Events[i].Succeeded = &succeeded
	}
}

// An object is part of a program's own configuration, whose shape is its affair.
type object = map[string]any

// servers returns MCP servers by name, each as describe has it.
func servers(s *Setup, describe func(campaign.MCPServer) object) object {
	all := object{}
	for _, server := range s.MCP {
		all[server.Name] = describe(server)
	}
	return all
}

// commonServer is the form of an MCP server that most programs read.
func commonServer(m campaign.MCPServer) object {
	switch {
	case m.SSE:
		return object{"type": "sse", "url": m.URL}
	case m.URL != "":
		return object{"type": "http", "url": m.URL}
	}
	server := object{"command": m.Command.Args[0], "args": m.Command.Args[1:]}
	if len(m.Env) > 0 {
		server["env"] = m.Env
	}
	return server
}

func raw(value gjson.Result) []byte {
	if !value.IsObject() {
		return nil
	}
	return []byte(value.Raw)
}
