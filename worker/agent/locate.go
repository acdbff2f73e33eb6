package agent

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/worker/agent/tools"
	"github.com/bakeoff/bakeoff/worker/sandbox"
)

const versionTimeout = time.Minute

// A Program is what a variant's trials share on one machine.
type Program struct {
	// Version is empty for a command agent, whose files are in the variant's
	// digest instead, and for an ACP agent that does not tell.
	Version string
	// Programs and ReadOnly belong in the Spec of each of the variant's boxes.
	Programs, ReadOnly []string
	// SelfReported says that the agent calls its provider without the gateway.
	SelfReported bool

	args     []string
	isolated bool

	mu sync.Mutex
	// probed holds the MCP servers that have answered, closed, by their digest.
	probed map[string]*tools.Server
}

// A Locator finds the agents of a run. It is safe for concurrent use.
type Locator struct {
	sandbox *sandbox.Sandbox
	spec    sandbox.Spec
	// versions maps a command line to the func that asks it, once.
	versions sync.Map
}

// NewLocator returns a locator that runs programs in boxes like spec. The
// sandbox may be nil if it is to locate only built-in and command agents.
func NewLocator(boxes *sandbox.Sandbox, spec sandbox.Spec) *Locator {
	return &Locator{sandbox: boxes, spec: spec}
}

// Locate finds a variant's agent, and asks it for its version.
func (l *Locator) Locate(ctx context.Context, v *matrix.Variant) (*Program, error) {
	p := describe(v)
	switch v.Agent.Kind {
	case campaign.KindBuiltin, campaign.KindCommand:
		return p, nil
	}
	p.isolated = l.sandbox.Mode() != sandbox.None
	ask, _ := l.versions.LoadOrStore(source.Digest(v.Agent.Kind, p.args),
		sync.OnceValues(func() (string, error) { return l.version(ctx, v, p) }))
	var err error
	if p.Version, err = ask.(func() (string, error))(); err != nil {
		return nil, fmt.Errorf("the %s agent cannot be run: %w; install it, or give its path as command under [[matrix.agent]]", v.Agent.Kind, err)
	}
	return p, nil
}

// describe returns all that is known of a variant's agent without running it.
func describe(v *matrix.Variant) *Program {
	kind, _ := campaign.LookupKind(v.Agent.Kind)
	provider, known := campaign.LookupProvider(v.Provider)
	p := &Program{args: v.Agent.Command.Args, probed: map[string]*tools.Server{}, SelfReported: v.Agent.Direct || known && len(provider.Protocols) == 0}
	if kind.Name == campaign.KindBuiltin {
		p.Version = builtinVersion
	} else if len(p.args) == 0 {
		p.args = []string{kind.Program}
	}
	p.need(campaign.Command{Args: p.args, Files: v.Agent.Command.Files})
	for _, server := range v.MCP {
		p.need(server.Command)
	}
	return p
}

func (p *Program) need(c campaign.Command) {
	if len(c.Args) > 0 {
		p.Programs, p.ReadOnly = append(p.Programs, c.Args[0]), append(p.ReadOnly, c.Files...)
	}
}

// box returns an empty box in which one command can run.
func (l *Locator) box(ctx context.Context, c campaign.Command, s campaign.Session) (*sandbox.Box, func(), error) {
	boxes, spec, closeBoxes := l.sandbox, l.spec, func() {}
	if boxes.Mode() == sandbox.Container && spec.Image == nil { // only the tasks have images
		own, err := sandbox.Open(ctx, sandbox.Config{})
		if err != nil {
			return nil, nil, err
		}
		boxes, closeBoxes = own, func() { _ = own.Close() }
	}
	spec.Programs = c.Args[:1]
	spec.ReadOnly, spec.Writable = slices.Concat(spec.ReadOnly, c.Files, s.AllowedDirsRO), slices.Concat(spec.Writable, s.AllowedDirs)
	box, err := boxes.New(ctx, spec)
	if err != nil {
		closeBoxes()
		return nil, nil, err
	}
	return box, func() { _ = box.Close(); closeBoxes() }, nil
}

// ServerTools connects to one of a variant's MCP servers, in an empty workspace,
// and returns its tools as the built-in agent names them.
func (l *Locator) ServerTools(ctx context.Context, v *matrix.Variant, config campaign.MCPServer) ([]string, error) {
	var box *sandbox.Box
	if config.URL == "" {
		made, closeBox, err := l.box(ctx, config.Command, v.Session)
		if err != nil {
			return nil, err
		}
		defer closeBox()
		box = made
	}
	server, err := tools.Connect(ctx, box, config)
	if err != nil {
		return nil, err
	}
	defer server.Close()
	return server.Tools(), nil
}

func (l *Locator) version(ctx context.Context, v *matrix.Variant, p *Program) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, versionTimeout, fmt.Errorf("no answer within %s", versionTimeout))
	defer cancel()
	box, closeBox, err := l.box(ctx, campaign.Command{Args: p.args, Files: v.Agent.Command.Files}, v.Session)
	if err != nil {
		return "", err
	}
	defer closeBox()
	if v.Agent.Kind == campaign.KindACP {
		return acpVersion(ctx, box, v, p)
	}
	r, err := box.Run(ctx, sandbox.Command{Args: append(slices.Clone(p.args), "--version"), Capture: 4 << 10})
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return "", err
	}
	if !r.OK() {
		return "", fmt.Errorf("%s --version %s%s", p.args[0], r, lastWords(r.Stderr))
	}
	// Some print it on standard error, where others print warnings.
	number := regexp.MustCompile(`\d+\.\d+[\w.+-]*`)
	return cmp.Or(number.FindString(string(r.Stdout)), number.FindString(string(r.Stderr))), nil
}

// lastWords returns the end of a program's standard error, to follow a sentence.
func lastWords(stderr []byte) string {
	text := strings.Join(strings.Fields(string(stderr)), " ")
	if text == "" {
		return ""
	}
	return ": " + strings.ToValidUTF8(text[max(0, len(text)-400):], "")
}
