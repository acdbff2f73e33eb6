package gateway

import (
	"errors"
	"fmt"

	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/gateway/wire"
)

// The reasons for which a call is refused or a session ends. Each comes wrapped
// in a *results.Fault that has the particulars and the failure class.
var (
	// ErrTimeout (timeout): the agent used up its own time.
	ErrTimeout = errors.New("out of time")
	// ErrOutOfTurns (task): the agent is to be graded on what it left.
	ErrOutOfTurns = errors.New("out of turns")
	// ErrContextOverflow (task): the conversation is too long for the model.
	// The session goes on, since the agent may shorten it.
	ErrContextOverflow = errors.New("out of context")
	// ErrBudget (infra): the campaign has spent what it may. The trial is no
	// failure, and another attempt is no use.
	ErrBudget = errors.New("the budget is spent")
	// ErrParked (provider): the key or the model is set aside for the rest of
	// the run, so another attempt is no use.
	ErrParked = errors.New("parked")
)

var (
	errClosed    = errors.New("the session is closed")
	errBadURL    = errors.New("base_url is not a valid URL")
	errHung      = errors.New("the provider went silent")
	errAbandoned = errors.New("the agent stopped waiting for the provider")
)

// describe puts a problem into words that are safe to show and to store.
func (r Route) describe(p *wire.Problem) string {
	words := r.quote(p.Message)
	switch {
	case p.Status == 0 && words == "":
		return "an error without a message"
	case p.Status == 0:
		return words
	case words == "":
		return fmt.Sprintf("HTTP %d", p.Status)
	}
	return fmt.Sprintf("HTTP %d: %s", p.Status, words)
}

// fault is the error of a call that a problem ended.
func (r Route) fault(p *wire.Problem) error {
	if p.Kind == wire.Overflow {
		return results.Faultf(results.ClassTask, "%w: %s", ErrContextOverflow, r.describe(p))
	}
	return results.Faultf(results.ClassProvider, "%s: %s", r, r.describe(p))
}

// remedy says what is wrong and what to fix, for a problem that no retry mends.
// It returns nothing for any other.
func (r Route) remedy(kind wire.Kind) (wrong, fix string) {
	switch kind {
	case wire.BadKey:
		if r.Key == "" {
			return "it wants an API key", "set " + r.keyName()
		}
		return "the API key was refused", "correct " + r.keyName()
	case wire.NoQuota:
		return "the quota or credit is used up", "add credit or raise the limit of the key in " + r.keyName()
	case wire.Forbidden:
		return "access was denied", "check what the key in " + r.keyName() + " may use"
	case wire.UnknownModel, wire.NotFound:
		return "the model was not found", "check model and base_url"
	case wire.WrongAddress:
		return "the address does not serve model calls", "correct base_url"
	}
	return "", ""
}
