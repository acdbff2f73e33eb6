package worker

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/worker/agent/tools"
)

// An Exposure is what one variant puts before its model.
type Exposure struct {
	Variant      string            `json:"variant"`
	Dimensions   map[string]string `json:"dimensions"`
	Agent        string            `json:"agent"`
	AgentVersion Reading[string]   `json:"agent_version"`
	Provider     string            `json:"provider,omitempty"`
	Model        Reading[string]   `json:"model"`
	// Instructions says whether the variant brings an AGENTS.md.
	Instructions bool              `json:"instructions"`
	Tools        Reading[[]string] `json:"tools"`
	Skills       []string          `json:"skills"`
	MCP          []ServerExposure  `json:"mcp"`
}

// A ServerExposure is an MCP server and its tools.
type ServerExposure struct {
	Name  string            `json:"name"`
	Tools Reading[[]string] `json:"tools"`
}

// A Reading is a value or, so that it never passes for an empty one, the reason
// that there is none.
type Reading[T any] struct {
	Value *T `json:"value"`
	// Error says why reading it failed, and Unknown why it was not tried.
	Error   string `json:"error,omitempty"`
	Unknown string `json:"unknown,omitempty"`
}

func reading[T any](value T, err error) Reading[T] {
	if err != nil {
		return Reading[T]{Error: err.Error()}
	}
	return Reading[T]{Value: &value}
}

// Inspect says what each variant exposes. It asks programs and MCP servers, each
// once and in the sandbox, but needs no key and calls no model.
func (m *Machine) Inspect(ctx context.Context, variants []matrix.Variant) []Exposure {
	exposures := make([]Exposure, len(variants))
	var servers sync.Map // a server's digest to its *lazy[[]string]
	var group errgroup.Group
	group.SetLimit(8)
	for i := range variants {
		group.Go(func() error { exposures[i] = m.inspect(ctx, &variants[i], &servers); return nil })
	}
	_ = group.Wait() // each exposure holds its own errors
	return exposures
}

func (m *Machine) inspect(ctx context.Context, v *matrix.Variant, servers *sync.Map) Exposure {
	x := Exposure{
		Variant: v.Label, Dimensions: v.Dimensions, Agent: v.Agent.Kind, Provider: v.Provider, Model: reading(v.Model, nil),
		Instructions: v.Instructions != nil && *v.Instructions != "", Skills: []string{}, MCP: []ServerExposure{},
		Tools: Reading[[]string]{Unknown: "the agent brings its own, and names them only to its model"},
	}
	e := m.equip(ctx, v)
	switch {
	case e.programErr != nil:
		x.AgentVersion.Error = e.programErr.Error()
	case e.program.Version == "":
		x.AgentVersion.Unknown = "the agent does not tell"
	default:
		x.AgentVersion.Value = &e.program.Version
	}
	if v.Provider != "" && v.Model == "" {
		x.Model = reading(e.route.Model, e.routeErr)
	}
	if v.Agent.Kind == campaign.KindBuiltin {
		x.Tools = reading(tools.Own(&v.Treatment), nil)
	}
	for _, skill := range v.Skills {
		x.Skills = append(x.Skills, skill.Name)
	}
	for _, config := range v.MCP {
		found, _ := servers.LoadOrStore(source.Digest(config, v.Session.AllowedDirs, v.Session.AllowedDirsRO), &lazy[[]string]{})
		x.MCP = append(x.MCP, ServerExposure{config.Name, reading(found.(*lazy[[]string]).get(func() ([]string, error) {
			locator, err := m.agents(ctx)
			if err != nil {
				return nil, err
			}
			return locator.ServerTools(ctx, v, config)
		}))})
	}
	return x
}
