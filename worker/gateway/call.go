package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/gateway/wire"
)

const (
	// defaultTries is the default of the session option retries.
	defaultTries = 5
	// maxHangs is how often one call may hang, since each takes a whole timeout.
	maxHangs = 2
	// drainTime is how long a reply is read after its agent has gone, for the
	// usage at its end.
	drainTime = 2 * time.Second
)

// A call is one request of the agent's, through all its tries.
type call struct {
	*wire.Request
	// route is the session's, with the model that the request names.
	route  Route
	header http.Header
	query  string
	aside  bool
	// client is where a program's stream goes as it arrives; nil for RoundTrip.
	client *client
	// streaming is set once part of a reply has gone to the client, after
	// which there can be no other try.
	streaming atomic.Bool

	account *account
	health  *health
	mark    *mark
	// setbacks counts failed tries of every kind, and strikes those that
	// cannot be put down to throttling or an outage.
	setbacks, strikes, hangs int
	struck                   time.Time
	// othersAnswered says that, between the latest strike and the latest try,
	// the model was seen to work.
	othersAnswered bool
}

func (c *call) priceKey() string { return c.route.Provider + "/" + c.route.Model }

// newCall reads an agent's request, and refuses what is not a model call that
// the route's provider serves.
func (s *Session) newCall(req *http.Request) (*call, error) {
	request, err := wire.Detect(req.URL.Path)
	if err != nil || req.Method != http.MethodPost {
		return nil, wire.ErrNotACall
	}
	if p, _ := campaign.LookupProvider(s.route.Provider); !p.Speaks(request.Protocol) {
		return nil, fmt.Errorf("%w: provider %q does not speak the %s protocol", wire.ErrNotACall, s.route.Provider, request.Protocol)
	}
	body, err := wire.ReadBody(req.Body, req.ContentLength)
	if err == nil {
		err = request.Read(body)
	}
	if err != nil {
		return nil, err
	}
	request.AskForUsage()
	c := &call{Request: request, route: s.route, header: req.Header}
	if request.Model != "" && request.Model != s.route.Model {
		c.route.Model = s.route.quote(request.Model)
	}
	if req.URL.RawQuery != "" {
		kept := url.Values{}
		for name, values := range req.URL.Query() {
			if name == "alt" || name == "beta" {
				kept[name] = values
			}
		}
		c.query = kept.Encode()
	}
	return c, nil
}

// do sees a call through, and returns its last try if it had any.
func (s *Session) do(caller context.Context, c *call) (*try, error) {
	if err := s.begin(caller, c); err != nil {
		return nil, err
	}
	defer s.calls.Done()
	ctx, cancel := context.WithCancelCause(s.ctx)
	defer cancel(nil)
	defer context.AfterFunc(caller, func() {
		switch {
		case c.client == nil:
			cancel(context.Cause(caller))
		case c.streaming.Load():
			time.AfterFunc(drainTime, func() { cancel(errAbandoned) })
		default:
			cancel(errAbandoned)
		}
	})()

	c.account, c.health = s.meter.lookup(c.route)
	c.mark = s.clock.open()
	t, err := s.persist(ctx, c)
	if errors.Is(err, errAbandoned) || errors.Is(err, errClosed) {
		err = results.Faultf(results.ClassProvider, "%s: %w", c.route, errAbandoned)
	}
	if refunded(t, err) {
		s.clock.rewind(c.mark)
	}
	s.finish(c, t, err)
	s.clock.close(c.mark)
	return t, cmp.Or(context.Cause(s.ctx), err)
}

// persist tries a call until it is answered or has to be given up.
func (s *Session) persist(ctx context.Context, c *call) (last *try, err error) {
	m := s.meter
	if m.needsPrice(c.priceKey()) {
		return nil, s.park(fmt.Sprintf("the budget cannot count a call to %q, which has no price", c.priceKey()), "add it to prices.toml")
	}
	for {
		k, err := s.admit(ctx, c)
		if err != nil {
			return last, err
		}
		s.clock.rewind(c.mark)
		c.othersAnswered = c.strikes > 0 && c.health.answeredSince(c.struck)
		last = s.send(ctx, c)
		booking := m.book(c, last) // before the next call in line checks the budget
		switch p := last.problem; {
		case last.succeeded():
			c.account.throttle.succeeded(k)
			if c.health.answered(last.sent) {
				m.notify(c.route.String() + " answers again")
			}
		case p != nil && (p.Kind == wire.Throttled || p.Kind == wire.Overloaded) && p.RetryAfter <= c.health.patience():
			c.account.throttle.refused(k, p.RetryAfter)
		default:
			c.account.throttle.release()
		}
		switch {
		case booking != nil:
			return last, s.end(booking)
		case last.problem == nil:
			return last, last.interrupted
		}
		m.config.Log.Debug().Stringer("route", c.route).Str("problem", c.route.describe(last.problem)).Msg("a model call failed")
		if err := s.weigh(c, last); err != nil {
			return last, err
		}
		c.setbacks++
		if !c.health.sleep(ctx, cmp.Or(last.problem.RetryAfter, backoff(min(c.setbacks, 4))), nil) {
			return last, s.interruption(ctx, c)
		}
	}
}

// admit waits until the provider will take the call and the budget allows it.
func (s *Session) admit(ctx context.Context, c *call) (ticket, error) {
	if err := s.meter.checkBudget(); err != nil {
		return ticket{}, s.end(err)
	}
	if !c.health.await(ctx) {
		return ticket{}, s.interruption(ctx, c)
	}
	k, ok := c.account.throttle.acquire(ctx, c.health.parked)
	if !ok {
		return ticket{}, s.interruption(ctx, c)
	}
	err := s.interruption(ctx, c)
	if err == nil {
		if err = s.meter.checkBudget(); err != nil {
			err = s.end(err)
		}
	}
	if err != nil {
		c.account.throttle.release()
	}
	return k, err
}

// interruption says why a call may wait no longer, or nil if it may.
func (s *Session) interruption(ctx context.Context, c *call) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := context.Cause(c.health.parked); err != nil {
		return s.end(err)
	}
	return nil
}
