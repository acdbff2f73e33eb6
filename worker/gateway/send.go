package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/bakeoff/bakeoff/worker/gateway/wire"
)

const (
	// defaultSilence is how long a provider may say nothing in a session
	// without a time limit. In one with a limit, it is that limit: an answer
	// that came later would be of no use.
	defaultSilence = 10 * time.Minute
	// lingerTime is how long a finished stream may take to end, so that its
	// connection can be used again.
	lingerTime   = 250 * time.Millisecond
	maxErrorBody = 64 << 10
)

// A try is one request to the provider, and what came of it.
type try struct {
	sent   time.Time
	took   time.Duration
	status int
	header http.Header
	// body is what the agent has yet to be given, without the key.
	body  []byte
	reply *wire.Reply
	// answering says that the model had begun to answer, so there is a bill.
	answering bool
	// At most one is set: the provider failed, or the call was called off.
	problem     *wire.Problem
	interrupted error
}

func (t *try) succeeded() bool { return t.problem == nil && t.interrupted == nil }

// rejected reports whether the provider turned down just this request.
func (t *try) rejected() bool {
	return t.problem != nil && (t.problem.Kind == wire.Overflow || t.problem.Kind == wire.Rejected)
}

// send makes one try.
func (s *Session) send(parent context.Context, c *call) *try {
	t := &try{sent: time.Now(), reply: c.NewReply()}
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	silence := cmp.Or(s.limits.Timeout, defaultSilence)
	watchdog := time.AfterFunc(silence, func() { cancel(errHung) })
	defer watchdog.Stop()

	err := s.exchange(ctx, c, t, func() {
		if t.reply.Closed {
			watchdog.Reset(lingerTime)
			return
		}
		watchdog.Reset(silence)
		s.clock.check(c.mark)
	})
	t.took = time.Since(t.sent)
	t.problem = cmp.Or(t.problem, t.reply.Problem)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case t.problem != nil, t.reply.Complete && (err == nil || t.reply.Closed):
	case parent.Err() != nil:
		t.interrupted = context.Cause(parent)
	case ctx.Err() != nil:
		t.problem = &wire.Problem{Kind: wire.Hung, Message: fmt.Sprintf("%s for %s", errHung, silence)}
	case untrusted, errors.Is(err, errBadURL), errors.As(err, new(tls.RecordHeaderError)):
		t.problem = &wire.Problem{Kind: wire.WrongAddress, Message: err.Error()}
	case err != nil:
		t.problem = &wire.Problem{Message: err.Error()}
	default:
		t.problem = &wire.Problem{Message: "the reply is not a whole answer: " + string(t.body[:min(len(t.body), maxErrorBody)])}
	}
	return t
}

// exchange sends the request and reads the response into t. It calls progress
// for each part of a streamed answer.
func (s *Session) exchange(ctx context.Context, c *call, t *try, progress func()) error {
	req, err := c.route.request(ctx, c)
	if err != nil {
		return err
	}
	resp, err := s.meter.transport.RoundTrip(req) // a Client would follow redirects, key and all
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	t.status, t.header = resp.StatusCode, resp.Header
	for name, values := range t.header {
		if private(name) || len(c.route.Key) >= shortestKeyInError && strings.Contains(strings.Join(values, ""), c.route.Key) {
			delete(t.header, name)
		}
	}

	switch mediaType := resp.Header.Get("Content-Type"); {
	case resp.StatusCode/100 != 2:
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status alone will do
		t.body = c.route.scrub(body, shortestKeyInError)
		t.problem = wire.ReadProblem(resp.StatusCode, resp.Header, t.body)
		if location, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
			t.problem.Message = "a redirect to " + Route{BaseURL: location.String()}.address()
		}
		return nil
	case strings.Contains(mediaType, "event-stream"), c.Stream && !strings.Contains(mediaType, "json"):
		return t.readStream(c, resp.Body, progress)
	}
	body, err := wire.ReadBody(resp.Body, resp.ContentLength)
	if err != nil {
		return err
	}
	t.body = c.route.scrub(body, shortestKeyInAnswer)
	if t.reply.ReadBody(t.body); t.reply.Problem != nil {
		t.body = c.route.scrub(t.body, shortestKeyInError)
	}
	t.answering = t.reply.Complete
	return nil
}

// readStream passes a stream's events on as they come. It holds back what
// precedes the answer, so that an early failure can still be retried unseen,
// and the last event, so that the call is booked before the agent acts on it.
func (t *try) readStream(c *call, stream io.Reader, progress func()) error {
	events := wire.Events(readerFunc(func(p []byte) (int, error) {
		// Writing only before a read lets events that came together go on together.
		if c.client != nil && t.answering && !t.reply.Closed && len(t.body) > 0 {
			c.streaming.Store(true)
			c.client.write(t)
		}
		return stream.Read(p)
	}))
	for size := 0; events.Scan(); {
		if size += len(events.Bytes()); size > 4*wire.MaxBody { // each token has an event's wrapping
			return wire.ErrTooLarge
		}
		event := c.route.scrub(events.Bytes(), shortestKeyInAnswer)
		kind := wire.KeepAlive
		if !t.reply.Closed {
			kind = t.reply.ReadEvent(event)
		}
		if t.reply.Problem != nil {
			t.body = append(t.body, c.route.scrub(event, shortestKeyInError)...)
			return nil
		}
		if kind != wire.Unasked {
			t.body = append(t.body, event...)
		}
		if kind != wire.KeepAlive {
			t.answering = true
			progress()
		}
	}
	return events.Err()
}

type readerFunc func(p []byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
