package gateway

import (
	"context"
	"errors"

	"github.com/bakeoff/bakeoff/results"
)

// begin admits a call, and takes a turn for it. When the last turns are all
// open it waits, because one that fails is given back.
func (s *Session) begin(ctx context.Context, c *call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for limit := s.limits.MaxTurns; ; {
		switch {
		case s.ctx.Err() != nil:
			return context.Cause(s.ctx)
		case s.closed:
			return errClosed
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case c.aside || limit == 0 || s.turns+s.openTurns < limit:
			if !c.aside {
				s.openTurns++
			}
			if s.failedAt != nil { // the agent's own backoff was a wait too
				s.clock.rewind(s.failedAt)
				s.failedAt = nil
			}
			s.calls.Add(1)
			return nil
		case s.openTurns == 0:
			return s.end(results.Faultf(results.ClassTask, "%w after %d", ErrOutOfTurns, limit))
		}
		if s.settled == nil {
			s.settled = make(chan struct{})
		}
		settled := s.settled
		s.mu.Unlock()
		<-settled
		s.mu.Lock()
	}
}

// finish settles a call's turn and records it. t is its last try, if it had any.
func (s *Session) finish(c *call, t *try, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answered := t != nil && t.succeeded()
	switch {
	case answered && !c.aside:
		s.turns++
		s.failure, s.failures = nil, 0
	case answered:
	case !c.aside, t != nil && t.problem != nil && !t.rejected():
		// Agents drop asides and do without those that are turned down, but
		// one that the provider breaks may have been a summary that they need.
		s.fail(c, t, err)
	}
	if !c.aside {
		s.openTurns--
		if s.settled != nil {
			close(s.settled)
			s.settled = nil
		}
	}
	if t != nil {
		s.recorder.Event(t.sent, t.event(c, s.turns, err))
	}
	if answered && c.client != nil && !c.aside {
		s.observer.replied(t.reply.Message(), s.turns)
	}
}

// fail remembers why a call failed. It is called with the lock held.
func (s *Session) fail(c *call, t *try, err error) {
	s.failure = err
	if results.ClassOf(err) != results.ClassProvider || t != nil && t.rejected() {
		return
	}
	s.failedAt = c.mark
	// These failures cost the agent no time, so they need another bound.
	if s.failures++; s.failures >= max(s.route.Tries, defaultTries) {
		s.cancel(err)
	}
}

// event describes a call by its last try, which ended with err.
func (t *try) event(c *call, turn int, err error) results.Event {
	e := results.Event{
		Type: results.EventLLMCall, Turn: turn, DurationS: results.Seconds(t.took),
		Model: c.priceKey(), Usage: t.reply.Usage, FinishReason: t.reply.FinishReason,
	}
	if e.Usage != nil {
		e.PromptTokens = results.Of(e.Usage.Prompt())
	}
	if !t.succeeded() {
		e.Error = err.Error()
	}
	if refunded(t, err) {
		e.DurationS = results.Of(0)
	}
	return e
}

// refunded reports whether the time of a call's last try counts as a wait. A
// request that is turned down is the agent's own doing, so its time stands.
func refunded(t *try, err error) bool {
	return err != nil && !errors.Is(err, ErrTimeout) && (t == nil || !t.succeeded() && !t.rejected())
}
