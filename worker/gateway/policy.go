package gateway

import (
	"cmp"
	"fmt"
	"time"

	"github.com/bakeoff/bakeoff/worker/gateway/wire"
)

// weigh decides what follows a failed try. It returns nil for another try, and
// otherwise the call's error, having ended the session if the agent cannot go on.
func (s *Session) weigh(c *call, t *try) error {
	m, p, route := s.meter, t.problem, c.route
	picked := route.Model != s.route.Model
	park := func(wrong, fix string) error {
		wrong = fmt.Sprintf("%s (%s)", wrong, route.describe(p))
		switch {
		case p.Kind == wire.BadKey:
			return s.end(m.park(c.account.parking, route.Provider+" at "+route.address(), wrong, fix))
		case picked:
			err := s.park(fmt.Sprintf("its agent also calls %q, and %s", route.Model, wrong), fix)
			c.health.park(err)
			return err
		}
		return s.park(wrong, fix)
	}

	// A model that has answered is not missing, and an agent may do without one
	// that it picked for itself.
	if p.Kind == wire.NotFound && c.health.answeredSince(time.Time{}) ||
		picked && (p.Kind == wire.NotFound || p.Kind == wire.UnknownModel || p.Kind == wire.Forbidden) {
		p.Kind = wire.Rejected
	}
	if t.rejected() {
		return route.fault(p)
	}
	if wrong, fix := route.remedy(p.Kind); wrong != "" {
		return park(wrong, fix)
	}
	if p.RetryAfter > c.health.patience() {
		return park(fmt.Sprintf("it asks for a wait of %s", p.RetryAfter.Round(time.Second)), "wait, or raise [retry] outage_s")
	}

	giveUp := false
	if p.Kind == wire.Throttled {
		if c.health.refused(t.sent) {
			return park(fmt.Sprintf("it has throttled every call for %s", c.health.patience()), "check the account's rate limits")
		}
	} else {
		began, tooLong := c.health.failed(t.sent)
		if tooLong {
			return park(fmt.Sprintf("it has been down for %s", m.config.Outage), "check the provider and base_url")
		}
		if began {
			m.notify(fmt.Sprintf("%s is down (%s); its trials wait for up to %s", route, route.describe(p), m.config.Outage))
		}
		giveUp = c.strike(p.Kind, m.config.Outage > 0)
	}
	if !giveUp && !c.streaming.Load() {
		return nil
	}
	if p.Kind != wire.Throttled && c.health.lost(t.sent) {
		return park("it fails every call", "check the provider and base_url")
	}
	if !giveUp {
		return route.fault(p) // the agent has seen the failure, and may recover
	}
	return s.end(route.fault(p))
}

// park sets the session's own model aside, so that no more of its trials start,
// and ends the session.
func (s *Session) park(wrong, fix string) error {
	_, h := s.meter.lookup(s.route)
	return s.end(s.meter.park(h.parking, s.route.String(), wrong, fix))
}

// strike counts a failure against the call, and reports whether to give it up.
// While no call at all is answered the trouble is an outage, not this call.
func (c *call) strike(kind wire.Kind, waitOutOutages bool) bool {
	tries := cmp.Or(c.route.Tries, defaultTries)
	if kind == wire.Hung {
		c.hangs++
		return c.hangs >= maxHangs || !waitOutOutages && c.hangs >= tries
	}
	if !waitOutOutages {
		c.strikes++
		return c.strikes >= tries
	}
	if kind == wire.Overloaded || c.strikes > 0 && !c.othersAnswered {
		return false
	}
	c.strikes++
	c.struck = time.Now()
	return c.strikes >= max(tries, 2)
}
