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
	park := func(wrong, fix string) error {
		what, latch := route.String(), c.health.parking
		if p.Kind == wire.BadKey {
			what, latch = route.Provider+" at "+route.address(), c.account.parking
		}
		return s.end(m.park(latch, what, fmt.Sprintf("%s (%s)", wrong, route.describe(p)), fix))
	}

	// A model that has answered is not missing, and one that the agent picked
	// for itself is not the campaign's to fix.
	picked := route.Model != s.route.Model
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
