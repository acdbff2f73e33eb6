package wire

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Kind says what a failed call means for the calls after it.
type Kind int

// The kinds of problem.
const (
	Unavailable  Kind = iota // the provider broke, or could not be reached
	Overloaded               // it is unwell, and asks for fewer calls
	Hung                     // it took the call and went silent
	Throttled                // it is well, and asks for fewer calls
	BadKey                   // no call with this key will work
	NoQuota                  // the account cannot pay for this model
	Forbidden                // the key may not use this model
	UnknownModel             // the endpoint says that it has no such model
	NotFound                 // something is missing, most likely the model or the path
	WrongAddress             // what answers at the URL is not to be trusted with the call
	Overflow                 // the conversation is too long for the model
	Rejected                 // this one request is not acceptable
)

// A Problem is why a call failed.
type Problem struct {
	Kind Kind
	// Status is 0 if the failure had no HTTP status of its own.
	Status int
	// Message is the provider's own, so it may hold anything, even the key.
	Message    string
	RetryAfter time.Duration
}

// ReadProblem classifies an HTTP response that is not a success.
func ReadProblem(status int, header http.Header, body []byte) *Problem {
	root := gjson.ParseBytes(body)
	if root.IsArray() {
		root = root.Get("0")
	}
	p := classify(status, root)
	p.Message = cmp.Or(p.Message, string(body))
	p.RetryAfter = cmp.Or(retryAfter(header), p.RetryAfter)
	if p.Kind == Unavailable && p.RetryAfter > 0 {
		p.Kind = Overloaded
	}
	return p
}

// classify goes by the error's code, and failing that by the HTTP status, which
// is 0 for an error inside a successful response.
func classify(status int, root gjson.Result) *Problem {
	e := root
	if inner := root.Get("error"); inner.IsObject() {
		e = inner
	}
	p := &Problem{Status: status, Message: cmp.Or(e.Get("message").Str, root.Get("error").Str, root.Get("detail").Str)}
	if code := e.Get("code").Int(); status == 0 && code >= 400 && code < 600 {
		p.Status = int(code)
	}
	codes := []string{e.Get("code").Str, e.Get("type").Str, e.Get("details.error_code").Str}
	for _, detail := range e.Get("details").Array() { // Google's
		codes = append(codes, detail.Get("reason").Str)
		if detail.Get(`violations.#(quotaId%"*PerDay*")`).Exists() {
			codes = append(codes, "insufficient_quota")
		}
		if delay := detail.Get("retryDelay").Str; delay != "" {
			p.RetryAfter = seconds(strings.TrimSuffix(delay, "s"))
		}
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(codes, func(code string) bool { return slices.Contains(names, code) })
	}

	switch s := p.Status; {
	case has("insufficient_quota", "billing_error", "billing_hard_limit_reached", "billing_not_active", "enforced_spend_limit_reached"),
		s == http.StatusPaymentRequired:
		p.Kind = NoQuota
	case has("model_not_found", "model_not_supported"), has("not_found_error") && strings.Contains(p.Message, "model"):
		p.Kind = UnknownModel
	case has("invalid_api_key", "authentication_error", "API_KEY_INVALID"), s == http.StatusUnauthorized:
		p.Kind = BadKey
	case has("context_length_exceeded", "exceed_context_size_error", "request_too_large"), s == http.StatusRequestEntityTooLarge:
		p.Kind = Overflow
	case s == http.StatusTooManyRequests, s == 0 && has("rate_limit_error", "rate_limit_exceeded"):
		p.Kind = Throttled
	case s == 529, has("overloaded_error"):
		p.Kind = Overloaded
	case s == http.StatusForbidden && !e.Get("metadata.reasons").Exists(): // with reasons, it is moderation
		p.Kind = Forbidden
	case s == http.StatusNotFound:
		p.Kind = NotFound
	case s/100 == 3, s == http.StatusMethodNotAllowed:
		p.Kind = WrongAddress
	case s/100 == 4 && s != http.StatusRequestTimeout && s != http.StatusConflict,
		s == 0 && has("invalid_request_error", "invalid_prompt"):
		p.Kind = refine(p.Message)
	}
	return p
}

// refine tells apart the bad requests that vendors give no code of their own.
// Words never override a status or a code that says more than "bad request".
func refine(message string) Kind {
	message = strings.ToLower(message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch {
	case says("prompt is too long", "context length", "context window", "context limit", "context size", "input token count"):
		return Overflow
	case says("credit balance is too low", "specified api usage limits", "specified workspace api usage limits"):
		return NoQuota
	case says("pass a valid api key", "incorrect api key"):
		return BadKey
	case says("is not a valid model id"):
		return UnknownModel
	}
	return Rejected
}

// retryAfter reads the wait that a response asks for. A date is measured on the
// server's own clock, which need not agree with ours.
func retryAfter(header http.Header) time.Duration {
	if wait := seconds(header.Get("Retry-After-Ms")) / 1000; wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	until, err := http.ParseTime(value)
	if err != nil {
		return seconds(value)
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, until.Sub(now))
}

func seconds(number string) time.Duration {
	if s, err := strconv.ParseFloat(number, 64); err == nil && s > 0 {
		return time.Duration(min(s, 1e9) * float64(time.Second))
	}
	return 0
}
