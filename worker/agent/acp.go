package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/worker/agent/cli"
	"github.com/bakeoff/bakeoff/worker/sandbox"
)

// openTimeout bounds an ACP agent's start, which is off its clock.
const openTimeout = 2 * time.Minute

// acpAgent is a program that speaks the Agent Client Protocol. One process and
// one session serve all the rounds of an attempt.
type acpAgent struct {
	*outside
	peer    *acpPeer
	session acp.SessionId
	asked   bool
}

// acpKind returns the kind whose adapter configures an ACP agent. The protocol
// has no way to name a model's address, so a CLI that Bakeoff knows is set up
// as it always is; any other gets the variables of a command agent.
func acpKind(p *Program) string {
	for _, kind := range campaign.Kinds() {
		if kind.Program == filepath.Base(p.args[0]) && (kind.Name == campaign.KindGemini || kind.Name == campaign.KindOpencode) {
			return kind.Name
		}
	}
	return campaign.KindACP
}

// acpCommand leaves out the adapter's arguments, which are for a headless run,
// and the MCP servers, which go by the protocol.
func acpCommand(ctx context.Context, box *sandbox.Box, p *Program, setup cli.Setup) (sandbox.Command, error) {
	setup.MCP = nil
	l := cli.For(acpKind(p)).Launch(&setup)
	l.Args = nil
	return launch(ctx, box, p.args, l, setup.Env)
}

func acpVersion(ctx context.Context, box *sandbox.Box, v *matrix.Variant, p *Program) (string, error) {
	setup := newSetup(ctx, box, &v.Treatment, p, acpKind(p))
	if v.Provider != "" && !p.SelfReported { // some will not start without an address
		listener, err := box.Listen()
		if err != nil {
			return "", err
		}
		setup.URL, setup.Token = "http://"+listener.Addr().String(), "none"
		defer listener.Close()
	}
	command, err := acpCommand(ctx, box, p, setup)
	if err != nil {
		return "", err
	}
	peer, err := dial(ctx, ctx, box, command)
	if err != nil {
		return "", err
	}
	defer peer.close()
	if info := peer.hello.AgentInfo; info != nil {
		return info.Version, nil
	}
	return "", nil
}

func startACP(ctx context.Context, job Job) (Agent, error) {
	o, err := prepare(ctx, job, acpKind(job.Program))
	if err != nil {
		return nil, err
	}
	a := &acpAgent{outside: o}
	if err := a.open(ctx); err != nil {
		_ = a.Close()
		return nil, fmt.Errorf("the ACP agent could not open a session: %w", err)
	}
	return a, nil
}

func (a *acpAgent) open(ctx context.Context) error {
	if !a.known { // it may be Claude Code underneath
		if err := a.installSkills(ctx, cli.For(campaign.KindClaudeCode).Skills); err != nil {
			return err
		}
	}
	command, err := acpCommand(ctx, a.Box, a.Program, a.setup)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeoutCause(ctx, openTimeout, fmt.Errorf("no answer within %s", openTimeout))
	defer cancel()
	if a.peer, err = dial(ctx, limited, a.Box, command); err != nil {
		return err
	}
	request := acp.NewSessionRequest{Cwd: a.Box.Workspace(), McpServers: []acp.McpServer{}}
	for _, config := range a.setup.MCP {
		server, ok := acpServer(config, a.peer.hello.AgentCapabilities.McpCapabilities)
		if !ok {
			return fmt.Errorf("it does not take MCP servers with the transport of %s", config.Name)
		}
		request.McpServers = append(request.McpServers, server)
	}
	opened, err := ask[acp.NewSessionResponse](limited, a.peer, acp.AgentMethodSessionNew, request)
	a.session = opened.SessionId
	return err
}

func acpServer(m campaign.MCPServer, can acp.McpCapabilities) (acp.McpServer, bool) {
	switch {
	case m.SSE:
		return acp.McpServer{Sse: &acp.McpServerSseInline{Type: "sse", Name: m.Name, Url: m.URL, Headers: []acp.HttpHeader{}}}, can.Sse
	case m.URL != "":
		return acp.McpServer{Http: &acp.McpServerHttpInline{Type: "http", Name: m.Name, Url: m.URL, Headers: []acp.HttpHeader{}}}, can.Http
	}
	server := &acp.McpServerStdio{Name: m.Name, Command: m.Command.Args[0], Args: m.Command.Args[1:], Env: []acp.EnvVariable{}}
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		server.Env = append(server.Env, acp.EnvVariable{Name: name, Value: m.Env[name]})
	}
	return acp.McpServer{Stdio: server}, true
}

func (a *acpAgent) Ask(ctx context.Context, text string) (string, error) {
	if a.asked {
		text = revise(text)
	}
	a.asked = true
	response, err := ask[acp.PromptResponse](ctx, a.peer, acp.AgentMethodSessionPrompt,
		acp.PromptRequest{SessionId: a.session, Prompt: []acp.ContentBlock{acp.TextBlock(text)}})
	// Its usage is left out: some agents report only their last call there.
	report := a.peer.takeReport()
	answer := strings.TrimSpace(report.Answer)
	if stop := cmp.Or(a.believe(text, &report), a.checkDelivery(), context.Cause(ctx)); stop != nil {
		return answer, stop
	}
	if _, refused := errors.AsType[*acp.RequestError](err); err != nil {
		err = a.blame(err.Error(), refused)
	} else if response.StopReason == acp.StopReasonMaxTurnRequests {
		err = outOfTurns()
	}
	return answer, err
}

func (a *acpAgent) Close() error {
	a.closeRelays()
	if a.peer != nil {
		_, _ = a.Log.Write(a.peer.close().Stderr)
	}
	return nil
}
