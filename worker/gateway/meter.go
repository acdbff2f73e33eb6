// Package gateway is the one path that every model call takes, whoever makes it.
//
// A Meter holds what a run's trials share: the budget, and what has been learnt
// about each provider. A Session is one attempt's view of it. The built-in
// agent and the judges use a Session as their HTTP transport; other programs
// reach it through a server on loopback, with a token in place of the key. So
// usage, turns, time and failures are measured alike for all.
package gateway

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

// A Ledger keeps a campaign's spend. It must be safe for concurrent use.
type Ledger interface {
	// Add books one call, whose cost may be unknown. The reply is withheld
	// from the agent until it returns.
	Add(usage results.Usage, cost results.Num) error
	// Total returns all that has been booked, by earlier runs too. It is
	// asked before every call when there is a budget.
	Total() results.Spend
}

// Config is what a Meter needs. Every field may be left out.
type Config struct {
	Prices campaign.Prices
	// Budget is enforced against Ledger, and so needs one.
	Budget campaign.Budget
	Ledger Ledger
	// Outage is how long to wait for a provider that is down.
	Outage time.Duration
	Log    zerolog.Logger
	// Notify receives what the user should know at once, such as why a
	// provider was parked. It is called from many goroutines.
	Notify func(message string)
}

// A Meter paces, prices and books the model calls of one run.
type Meter struct {
	config    Config
	transport *http.Transport

	mu       sync.Mutex
	accounts map[[2]string]*account // by base URL and key
	parked   []error
	told     map[string]bool
}

// An account is one key at one endpoint, which is what providers throttle.
type account struct {
	parking
	throttle throttle
	models   map[string]*health // guarded by the Meter's mutex
}

// parking is a latch that wakes those who wait on it, and keeps its reason.
type parking struct {
	parked context.Context
	park   context.CancelCauseFunc
}

// newParking returns a latch that also closes when outer does.
func newParking(outer context.Context) (p parking) {
	p.parked, p.park = context.WithCancelCause(outer)
	return p
}

// NewMeter returns the meter for a run.
func NewMeter(config Config) *Meter {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Every worker keeps its connection from one call to the next.
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, 4096
	transport.WriteBufferSize = 32 << 10
	// A dead HTTP/2 connection would otherwise take every retry with it.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	return &Meter{config: config, transport: transport, accounts: map[[2]string]*account{}, told: map[string]bool{}}
}

// Close releases the connections to providers.
func (m *Meter) Close() { m.transport.CloseIdleConnections() }

// Ready returns ErrParked or ErrBudget if a trial on the route should not start.
func (m *Meter) Ready(route Route) error {
	_, h := m.lookup(route)
	if err := context.Cause(h.parked); err != nil {
		return err
	}
	return m.checkBudget()
}

// Stalled reports whether a call on the route would have to wait now, because
// its provider is down or throttled.
func (m *Meter) Stalled(route Route) bool {
	a, h := m.lookup(route)
	return h.down() || a.throttle.full()
}

// Parked returns the reason for each key or model that was parked, oldest first.
func (m *Meter) Parked() []error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.parked)
}

func (m *Meter) lookup(route Route) (*account, *health) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id := [2]string{route.BaseURL, route.Key}
	a := m.accounts[id]
	if a == nil {
		a = &account{parking: newParking(context.Background()), models: map[string]*health{}}
		m.accounts[id] = a
	}
	h := a.models[route.Model]
	if h == nil {
		h = &health{parking: newParking(a.parked), outage: m.config.Outage}
		a.models[route.Model] = h
	}
	return a, h
}

// park sets a key or a model aside, and returns the first reason given for that.
func (m *Meter) park(p parking, what, wrong, fix string) error {
	reason := results.Faultf(results.ClassProvider, "%s is %w: %s; %s", what, ErrParked, wrong, fix)
	m.mu.Lock()
	first := p.parked.Err() == nil
	if first {
		p.park(reason)
		m.parked = append(m.parked, reason)
	}
	m.mu.Unlock()
	if first {
		m.notify(reason.Error())
	}
	return context.Cause(p.parked)
}

func (m *Meter) notify(message string) {
	m.config.Log.Info().Msg(message)
	if m.config.Notify != nil {
		m.config.Notify(message)
	}
}

func (m *Meter) notifyOnce(message string) {
	m.mu.Lock()
	told := m.told[message]
	m.told[message] = true
	m.mu.Unlock()
	if !told {
		m.notify(message)
	}
}
