package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/worker/agent"
	"github.com/bakeoff/bakeoff/worker/gateway"
	"github.com/bakeoff/bakeoff/worker/sandbox"
	"github.com/bakeoff/bakeoff/worker/simmodel"
)

// A Machine provides what one campaign's trials need of the computer that runs
// them: the sandbox, the agents' programs, the providers' keys. It finds each
// once, when first asked, and is safe for concurrent use.
type Machine struct {
	sandbox   lazy[*sandbox.Sandbox]
	locator   lazy[*agent.Locator]
	simulated lazy[*simmodel.Server]

	settings campaign.Sandbox
	config   sandbox.Config
	found    sync.Map // a variant's label to its *lazy[equipment]
	judges   sync.Map // a judge's name to the func that gives its route
}

// NewMachine returns a machine whose trials run under the given settings. They
// cannot see what is hidden, nor what is private beyond the files they are given.
func NewMachine(settings campaign.Sandbox, hidden, private []string) *Machine {
	return &Machine{
		settings: settings,
		config:   sandbox.Config{Mode: sandbox.Mode(settings.Mode), Engine: settings.Engine, Hidden: hidden, Private: private},
	}
}

// Machine returns this computer as the experiment's trials may see it: without
// the tasks, the campaign's folder, or the given folders of results.
func (e *Experiment) Machine(results ...string) *Machine {
	hidden := append([]string{e.Campaign.TasksDir}, results...)
	for i := range e.Tasks {
		hidden = append(hidden, e.Tasks[i].Dir) // it may be a link to elsewhere
	}
	return NewMachine(e.Campaign.Sandbox, hidden, []string{e.Campaign.Dir})
}

// Sandbox opens the sandbox, or says why none works.
func (m *Machine) Sandbox(ctx context.Context) (*sandbox.Sandbox, error) {
	return m.sandbox.get(func() (*sandbox.Sandbox, error) { return sandbox.Open(ctx, m.config) })
}

func (m *Machine) newBox(ctx context.Context, spec sandbox.Spec) (*sandbox.Box, error) {
	boxes, err := m.Sandbox(ctx)
	if err != nil {
		return nil, err
	}
	return boxes.New(ctx, spec)
}

// equipment is what a variant runs with, or the errors that say why it cannot.
type equipment struct {
	program              *agent.Program
	route                gateway.Route
	programErr, routeErr error
}

func (m *Machine) equip(ctx context.Context, v *matrix.Variant) equipment {
	found, ok := m.found.Load(v.Label)
	if !ok {
		found, _ = m.found.LoadOrStore(v.Label, &lazy[equipment]{})
	}
	e, _ := found.(*lazy[equipment]).get(func() (e equipment, _ error) {
		e.program, e.programErr = m.locate(ctx, v)
		if v.Provider != "" && !v.Agent.Direct && (e.program == nil || !e.program.SelfReported) {
			e.route, e.routeErr = m.Resolve(ctx, v.Provider, v.Model, v.Session)
		}
		return e, nil
	})
	return e
}

func (m *Machine) locate(ctx context.Context, v *matrix.Variant) (*agent.Program, error) {
	if v.Agent.Kind == campaign.KindBuiltin || v.Agent.Kind == campaign.KindCommand {
		return agent.NewLocator(nil, sandbox.Spec{}).Locate(ctx, v) // nothing is run to find these
	}
	locator, err := m.agents(ctx)
	if err != nil {
		return nil, err
	}
	return locator.Locate(ctx, v)
}

func (m *Machine) agents(ctx context.Context) (*agent.Locator, error) {
	return m.locator.get(func() (*agent.Locator, error) {
		boxes, err := m.Sandbox(ctx)
		return agent.NewLocator(boxes, campaignSpec(m.settings)), err
	})
}

// route is for a variant that has been checked.
func (m *Machine) route(v *matrix.Variant) gateway.Route {
	return m.equip(context.Background(), v).route
}

// Check returns what keeps a variant from running here, such as a missing key.
func (m *Machine) Check(ctx context.Context, v *matrix.Variant) error {
	e := m.equip(ctx, v)
	return errors.Join(e.programErr, e.routeErr)
}

// Identify is this machine's Identifier. It needs no key.
func (m *Machine) Identify(ctx context.Context, v *matrix.Variant) (Identity, error) {
	switch e := m.equip(ctx, v); {
	case e.programErr != nil:
		return Identity{}, e.programErr
	case v.Model == "" && e.routeErr != nil:
		return Identity{}, e.routeErr
	default:
		return Identity{AgentVersion: e.program.Version, Model: cmp.Or(v.Model, e.route.Model)}, nil
	}
}

// Resolve is gateway.Resolve, and starts the simulated model if it is named.
func (m *Machine) Resolve(ctx context.Context, provider, model string, options campaign.Session) (gateway.Route, error) {
	route, err := gateway.Resolve(ctx, provider, model, options)
	if err != nil || provider != campaign.Simulated {
		return route, err
	}
	server, err := m.simulated.get(startSimulated)
	if err != nil {
		return route, fmt.Errorf("start the simulated model: %w", err)
	}
	route.BaseURL = server.URL + "/v1"
	return route, nil
}

// Close ends all that the machine started. Nothing may be running.
func (m *Machine) Close() error {
	if server := m.simulated.value; server != nil {
		server.Close()
	}
	if boxes := m.sandbox.value; boxes != nil {
		return boxes.Close()
	}
	return nil
}

// A lazy holds the outcome of the first get.
type lazy[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (l *lazy[T]) get(find func() (T, error)) (T, error) {
	l.once.Do(func() { l.value, l.err = find() })
	return l.value, l.err
}
