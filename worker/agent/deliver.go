package agent

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/agent/tools"
	"github.com/bakeoff/bakeoff/worker/sandbox"
)

// deliverMCP makes sure that the servers work, since agent programs carry on
// without one that does not, and brings those with a URL within the box's reach.
func (o *outside) deliverMCP(ctx context.Context) (err error) {
	if o.servers, err = o.Program.probe(ctx, o.Box, o.Variant.MCP); err != nil {
		return err
	}
	o.setup.MCP = slices.Clone(o.Variant.MCP)
	for i := range o.setup.MCP {
		if server := &o.setup.MCP[i]; server.URL != "" {
			server.SSE = o.servers[i].SSE
			if err := o.relay(server); err != nil {
				return fmt.Errorf("the MCP server %s could not be delivered: %w", server.Name, err)
			}
		}
	}
	return nil
}

// probe connects to each server, in the first of a variant's trials that can.
func (p *Program) probe(ctx context.Context, box *sandbox.Box, configs []campaign.MCPServer) ([]*tools.Server, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var servers []*tools.Server
	for _, config := range configs {
		key := source.Digest(config)
		if p.probed[key] == nil {
			server, err := tools.Connect(ctx, box, config)
			if err != nil {
				return nil, err
			}
			server.Close()
			p.probed[key] = server
		}
		servers = append(servers, p.probed[key])
	}
	return servers, nil
}

// relay serves a remote server on the box's loopback, and points config at it.
// So it works with no network, and its headers and query stay outside the box.
func (o *outside) relay(config *campaign.MCPServer) error {
	transport, err := tools.NewTransport(*config)
	if err != nil {
		return err
	}
	listener, err := o.Box.Listen()
	if err != nil {
		return err
	}
	const entry = "/mcp"
	target, sse := transport.URL, config.SSE
	proxy := &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0), // the agent is told, with a 502
		Rewrite: func(r *httputil.ProxyRequest) {
			// The older transport names a second path, for its messages.
			if !sse || r.In.Method != http.MethodPost {
				*r.Out.URL = *target
			}
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = target.Scheme, target.Host, ""
		},
	}
	server := &http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it only ever says that it was closed
	o.relays = append(o.relays, server)
	config.URL, config.Headers = "http://"+listener.Addr().String()+entry, nil
	return nil
}

func (o *outside) closeRelays() {
	for _, relay := range o.relays {
		_ = relay.Close()
	}
}

// Offered returns what the program was given, less what is known to have stopped
// short of the model.
func (o *outside) Offered() results.Offered {
	offered, _ := o.audit()
	return offered
}

// checkDelivery fails if one of the variant's treatments never reached the model.
func (o *outside) checkDelivery() error {
	if _, missing := o.audit(); len(missing) > 0 && o.Session.Turn() > 0 {
		return fmt.Errorf("%w: the agent left out %s", ErrUndelivered, strings.Join(missing, " and "))
	}
	return nil
}

// audit looks for each treatment in the requests of a program that Bakeoff
// knows. Programs spell names in their own ways, so only letters and digits count.
func (o *outside) audit() (offered results.Offered, missing []string) {
	sent := func(string) bool { return true }
	if names := o.Session.Tools(); o.known && len(names) > 0 {
		for _, m := range o.Recorder.Transcript() {
			if m.Role == results.RoleSystem || m.Role == results.RoleUser {
				names = append(names, m.Text)
			}
		}
		requests := alphanumeric(strings.Join(names, " "))
		sent = func(text string) bool { return strings.Contains(requests, alphanumeric(text)) }
	}

	if o.instructionsText != "" {
		// Some drop comments and front matter, or expand imports, so any line will do.
		telling := min(20, longestLine(o.instructionsText))
		offered.Instructions = slices.ContainsFunc(strings.Split(o.instructionsText, "\n"), func(line string) bool {
			return len(line) >= telling && sent(line)
		})
		if !offered.Instructions && o.Variant.Instructions != nil {
			missing = append(missing, "the instructions")
		}
	}
	for _, skill := range o.Variant.Skills {
		if sent(skill.Name) {
			offered.Skills = append(offered.Skills, skill.Name)
		} else {
			missing = append(missing, "the skill "+skill.Name)
		}
	}
	for _, server := range o.servers {
		before := len(offered.MCPTools)
		for i, tool := range server.Tools() {
			// Each program shortens long names in a way of its own.
			if name := server.Name + server.Native[i]; sent(name[:min(len(name), 24)]) {
				offered.MCPTools = append(offered.MCPTools, tool)
			}
		}
		switch {
		case len(offered.MCPTools) > before:
		case sent("mcp__" + server.Name): // Codex names only the server, for the model to search
			offered.MCPTools = append(offered.MCPTools, server.Tools()...)
		default:
			missing = append(missing, "the tools of the MCP server "+server.Name)
		}
	}
	return offered, missing
}

func longestLine(text string) (n int) {
	for line := range strings.SplitSeq(text, "\n") {
		n = max(n, len(line))
	}
	return n
}

func alphanumeric(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}
