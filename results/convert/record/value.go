package record

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/results"
)

// ParseTime reads an ISO 8601 time, taking one without a zone as UTC. Anything
// else is the zero time.
func ParseTime(text string) time.Time {
	text = strings.Replace(text, " ", "T", 1)
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t, _ = time.Parse(time.RFC3339Nano, text+"Z")
	}
	return t
}

// Between returns the seconds from start to end, if both are known and in order.
func Between(start, end time.Time) results.Num {
	if start.IsZero() || end.Before(start) {
		return results.Num{}
	}
	return results.Seconds(end.Sub(start))
}

// Amount returns n if it can be a count, a cost or a duration. Some tools write
// -1 for a figure that they do not know.
func Amount(n results.Num) results.Num {
	if n.Value < 0 || n.Value > 1<<53 {
		return results.Num{}
	}
	return n
}

// Figure returns the amount that a JSON number, or a string of one, gives.
func Figure(v gjson.Result) results.Num {
	if v.Type == gjson.Number {
		return Amount(results.Of(v.Num))
	}
	if v.Type == gjson.String {
		if n, err := strconv.ParseFloat(v.Str, 64); err == nil {
			return Amount(results.Of(n))
		}
	}
	return results.Num{}
}

// Disjoint returns the usage for a prompt count that includes the cached
// tokens, or nil if the prompt or the output is unknown. A cache count that
// does not fit in the prompt count was never part of it.
func Disjoint(prompt, output, cacheRead, cacheWrite results.Num) *results.Usage {
	if !Amount(prompt).Known || !Amount(output).Known {
		return nil
	}
	u := results.Usage{
		Input: int64(prompt.Value), Output: int64(output.Value),
		CacheRead: int64(Amount(cacheRead).Value), CacheWrite: int64(Amount(cacheWrite).Value),
	}
	for _, cached := range [...]int64{u.CacheRead, u.CacheWrite} {
		if cached > u.Input {
			break
		}
		u.Input -= cached
	}
	return &u
}
