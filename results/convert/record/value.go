package record

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/source"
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

// Content is a message's content: a string, or a list of typed parts.
type Content struct {
	Text, Thinking string
}

// UnmarshalJSONFrom joins the parts' text, and names those that have none.
func (c *Content) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, &c.Text)
	}
	var parts []struct {
		Type      string `json:"type"`
		Text      string `json:"text"`
		Reasoning string `json:"reasoning"`
		Redacted  bool   `json:"redacted"`
	}
	if err := json.UnmarshalDecode(dec, &parts); err != nil {
		return err
	}
	var text, thinking []string
	for _, p := range parts {
		switch {
		case p.Redacted, p.Type == "action":
		case p.Type == "reasoning":
			thinking = append(thinking, cmp.Or(p.Reasoning, p.Text))
		case p.Type == "text" || p.Text != "":
			text = append(text, p.Text)
		default:
			text = append(text, "["+p.Type+"]")
		}
	}
	c.Text, c.Thinking = strings.Join(text, "\n"), strings.Join(thinking, "\n")
	return nil
}

// Default is the value of a dimension for which nothing was set.
const Default = "default"

// Settings are an agent's or a model's options.
type Settings map[string]jsontext.Value

// Label spells the settings that can change a result as "name=value,...". Keys
// and addresses are left out, and a long or nested value is given by a digest.
func (s Settings) Label() string {
	const plain = 32
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		value := gjson.ParseBytes(s[name])
		if value.Type == gjson.Null || incidental(name) {
			continue
		}
		text := value.String()
		if value.Type == gjson.JSON || len(text) > plain || strings.ContainsAny(text, ",\n") || strings.Contains(text, "://") {
			canonical := s[name].Clone()
			_ = canonical.Canonicalize() // what cannot be put in order is digested as it is
			text = source.Digest(string(canonical))[:6]
		}
		pairs = append(pairs, name+"="+text)
	}
	label := strings.Join(pairs, ",")
	if len(label) > MaxName {
		return source.Digest(label)[:6]
	}
	return cmp.Or(label, Default)
}

func incidental(name string) bool {
	switch name {
	case "api_base", "base_url", "logs_dir", "session_id", "seed",
		"max_connections", "adaptive_connections", "max_retries", "timeout", "attempt_timeout", "batch", "cache":
		return true
	}
	return campaign.IsSecret(name)
}

// Arm returns the variant of an agent on a model; either may be unknown.
func Arm(agent, version, model string) results.PlanVariant {
	v := results.PlanVariant{Agent: agent, AgentVersion: version, Model: model, Dimensions: map[string]string{}}
	if provider, name, ok := strings.Cut(model, "/"); ok {
		v.Provider, v.Model = provider, name
	}
	if agent != "" {
		v.Dimensions["agent"] = agent
	}
	if model != "" {
		v.Dimensions["model"] = model
	}
	v.Label = strings.Trim(agent+"_"+model, "_")
	return v
}

// Slug makes a short, plain name of the first words of text. Unless it is the
// text itself, a digest of key ends it, so that different keys stay different.
func Slug(text, key string) string {
	const longest = 48
	plain := func(r rune) bool { return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	if text == key && text != "" && len(text) < 2*longest && plain(rune(text[0])) &&
		!strings.ContainsFunc(text, func(r rune) bool { return !plain(r) && r != '-' && r != '_' }) {
		return text
	}
	slug := ""
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !plain(r) }) {
		if len(slug)+len(word) > longest {
			break
		}
		slug += strings.ToLower(word) + "-"
	}
	return slug + source.Digest(key)[:8]
}

// MarshalJSONTo writes the text alone.
func (c Content) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteToken(jsontext.String(c.Text))
}
