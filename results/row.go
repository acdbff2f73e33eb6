package results

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	json "github.com/goccy/go-json"
	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/figure"
)

// A Row is what analysis needs of one trial, small enough to hold a million. The
// index caches it, and its JSON is the trial's entry in a summary.
//
// To add a label, set it in Trial.row and, if summaries are to have it, list it in
// entryMembers.
type Row struct {
	Key
	Status Status
	Class  Class
	// Outcome is the Result's, or empty if the agent never reported.
	Outcome  string
	Verified *bool
	Ended    Ended
	// VerifierTimedOut says that the trial failed since its verifier ran out of time.
	VerifierTimedOut bool
	// Suspect marks a pass with one of Suspicions that no ruling has cleared.
	Suspect bool
	// Cause is empty unless the trial failed, and was Examined.
	Cause Cause

	Figures Figures
	// Usage is nil when unknown, as it is in all of Calibra's reports.
	Usage      *Usage
	Tools      Tools
	SkillsUsed []string
	Scores     Scores

	// Discarded and OthersCostUSD are those of the trial's OtherAttempts.
	Discarded     int
	OthersCostUSD float64
	// OthersUnpriced says that their cost is not known.
	OthersUnpriced bool
	SelfReported   bool
	Redraws        int
	EstimatedCalls int

	// A row that was read from a summary lacks the rest.
	Fingerprint  Fingerprint
	Attempts     int
	CostReported bool
	Unsandboxed  bool
	// ConfigHash tells the configurations in a folder of Calibra's apart.
	ConfigHash string
	// Source identifies the record that an imported trial came from.
	Source string
	// ServedAs has the names under which the provider served the variant's model.
	ServedAs []string
	// Examined says that Cause and Suspicions have been worked out.
	Examined bool
	// NoPatch says that the examination did not have the agent's changes.
	NoPatch bool
	// Suspicions are the IDs of the flags that would make a pass suspect.
	Suspicions []string
	// Stamp is that of the trial's file, if the row was read from one.
	Stamp Stamp
}

// Figure returns the trial's value of one figure.
func (r *Row) Figure(f figure.Figure) Num { return r.Figures[f] }

// FailedUngraded reports whether the trial is one that the first release failed
// without grading its work, since its agent ran out of time, context or memory.
func (r *Row) FailedUngraded() bool {
	ours := r.Fingerprint.Agent != "" && r.Source == ""
	return ours && r.Status == Failed && r.Outcome == OutcomeError && r.Verified == nil && r.Ended == ""
}

// OutOfTime reports whether the trial's agent met its time limit.
func (r *Row) OutOfTime() bool {
	return r.Ended == OutOfTime || r.Ended == "" && r.Class == ClassTimeout
}

// SetFindings completes the row of a trial that was not examined when it was graded.
func (r *Row) SetFindings(cause Cause, flags []Flag, sawChanges bool) {
	r.Examined = true
	r.NoPatch = !sawChanges
	r.Cause = cause
	r.Suspicions = suspicions(r.Task, flags)
}

// Rule settles whether a pass is suspect. One with a confirmed flag becomes a failure.
func (r *Row) Rule(rulings campaign.Rulings) {
	if r.Status != Passed || len(r.Suspicions) == 0 {
		return
	}
	r.Suspect = false
	for _, id := range r.Suspicions {
		switch rulings.Verdict(r.Task, id) {
		case campaign.Confirmed:
			r.Status = Failed
			r.Cause = CauseWrong
			r.Suspect = false
			return
		case "":
			r.Suspect = true
		}
	}
}

// Overruled reports whether the trial passed, and is a failure by a ruling.
func (r *Row) Overruled() bool { return r.Status == Failed && r.Verified != nil && *r.Verified }

const unknownOutcome = "unknown"

// ShownOutcome returns the outcome, or "unknown" if the agent never reported.
func (r *Row) ShownOutcome() string { return cmp.Or(r.Outcome, unknownOutcome) }

// A member is one name and value of a row's entry in a summary.
type member struct {
	name string
	// field returns a pointer to the value.
	field func(*Row) any
	// omitted, if set, says when the entry goes without the member.
	omitted func(*Row) bool
}

// entryMembers are in the entry's order, which like its names is Calibra's.
var entryMembers = func() []member {
	members := []member{
		{name: "task", field: func(r *Row) any { return &r.Task }},
		{name: "variant_label", field: func(r *Row) any { return &r.Variant }},
		{name: "repeat", field: func(r *Row) any { return &r.Repeat }},
		{name: "status", field: func(r *Row) any { return (*string)(&r.Status) }},
		{name: "verified", field: func(r *Row) any { return &r.Verified }},
		figureMember(figure.Turns),
		figureMember(figure.ToolCalls),
		figureMember(figure.ToolFailures),
		figureMember(figure.Compactions),
		figureMember(figure.Guardrails),
		figureMember(figure.ReviewRounds),
		figureMember(figure.ModelTime),
		figureMember(figure.ToolTime),
		figureMember(figure.WallTime),
		figureMember(figure.PromptTokens),
		{name: "usage", field: func(r *Row) any { return &r.Usage }}, // which has the output tokens
		figureMember(figure.Cost),
		{name: "tool_calls_by_name", field: func(r *Row) any { return &r.Tools }},
		{name: "scores", field: func(r *Row) any { return &r.Scores }, omitted: func(r *Row) bool { return len(r.Scores) == 0 }},
		{name: "redraws", field: func(r *Row) any { return &r.Redraws }, omitted: func(r *Row) bool { return r.Redraws == 0 }},
		{name: "ended", field: func(r *Row) any { return (*string)(&r.Ended) }, omitted: func(r *Row) bool { return r.Ended == "" }},
		{name: "cause", field: func(r *Row) any { return (*string)(&r.Cause) }, omitted: func(r *Row) bool { return r.Cause == "" }},
		{name: "suspect", field: func(r *Row) any { return &r.Suspect }, omitted: func(r *Row) bool { return !r.Suspect }},
		{name: "verifier_timed_out", field: func(r *Row) any { return &r.VerifierTimedOut }, omitted: func(r *Row) bool { return !r.VerifierTimedOut }},
		{name: "discarded", field: func(r *Row) any { return &r.Discarded }, omitted: func(r *Row) bool { return r.Discarded == 0 }},
		{name: "others_cost_usd", field: func(r *Row) any { return &r.OthersCostUSD }, omitted: func(r *Row) bool { return r.OthersCostUSD == 0 }},
		{name: "others_unpriced", field: func(r *Row) any { return &r.OthersUnpriced }, omitted: func(r *Row) bool { return !r.OthersUnpriced }},
		{name: "self_reported", field: func(r *Row) any { return &r.SelfReported }, omitted: func(r *Row) bool { return !r.SelfReported }},
		{name: "estimated_calls", field: func(r *Row) any { return &r.EstimatedCalls }, omitted: func(r *Row) bool { return r.EstimatedCalls == 0 }},
		{name: "outcome", field: func(r *Row) any { return (*outcome)(&r.Outcome) }},
		{name: "failure_class", field: func(r *Row) any { return &r.Class }},
		{name: "skills_used", field: func(r *Row) any { return &r.SkillsUsed }},
	}
	for _, f := range figure.Later() {
		members = append(members, figureMember(f))
	}
	return members
}()

// findMember returns the place of a member, or -1. It looks first from the given
// place on, where it is unless a tool has reordered the entry.
func findMember(name string, from int) int {
	for i := range entryMembers {
		if at := (from + i) % len(entryMembers); entryMembers[at].name == name {
			return at
		}
	}
	return -1
}

func figureMember(f figure.Figure) member {
	return member{name: f.Name(), field: func(r *Row) any { return &r.Figures[f] }}
}

// An outcome is written as "unknown" if it is empty.
type outcome string

// Members yields the name of each member of an entry, with a pointer to its value.
func (r *Row) Members(yield func(name string, value any) bool) {
	for _, m := range entryMembers {
		if !yield(m.name, m.field(r)) {
			return
		}
	}
}

// MarshalJSON writes the row's entry in a summary.
func (r *Row) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil) }

// AppendJSON appends the row's entry in a summary.
func (r *Row) AppendJSON(data []byte) ([]byte, error) {
	separator := byte('{')
	for _, m := range entryMembers {
		if m.omitted != nil && m.omitted(r) {
			continue
		}
		data = append(data, separator, '"')
		data = append(data, m.name...)
		data = append(data, '"', ':')
		var err error
		data, err = appendValue(data, m.field(r))
		if err != nil {
			return nil, err
		}
		separator = ','
	}
	return append(data, '}'), nil
}

// appendValue and readValue handle the commonest values themselves, since a call
// of the library for each would slow a large analysis by a third.
func appendValue(data []byte, field any) ([]byte, error) {
	switch value := field.(type) {
	case *Num:
		return value.appendJSON(data), nil
	case *int:
		return strconv.AppendInt(data, int64(*value), 10), nil
	case *string:
		return appendString(data, *value, json.DisableHTMLEscape()), nil
	case *Tools:
		return value.appendJSON(data), nil
	case **bool:
		if *value != nil {
			return strconv.AppendBool(data, **value), nil
		}
	case *outcome:
		return appendString(data, cmp.Or(string(*value), unknownOutcome), json.DisableHTMLEscape()), nil
	case *Class:
		if *value == "" {
			return append(data, "null"...), nil
		}
	case *[]string:
		if len(*value) == 0 {
			return append(data, "[]"...), nil
		}
	}
	encoded, err := json.MarshalWithOption(field, json.DisableHTMLEscape())
	return append(data, encoded...), err
}

func appendString(data []byte, s string, options ...json.EncodeOptionFunc) []byte {
	mayNeedEscape := func(r rune) bool {
		return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&'
	}
	if strings.ContainsFunc(s, mayNeedEscape) {
		quoted, _ := json.MarshalWithOption(s, options...) // a string always encodes
		return append(data, quoted...)
	}
	data = append(data, '"')
	data = append(data, s...)
	return append(data, '"')
}

// UnmarshalJSON reads the row's entry in a summary.
func (r *Row) UnmarshalJSON(data []byte) error {
	at := -1
	for name, value := range gjson.ParseBytes(data).ForEach {
		at = findMember(name.Str, at+1)
		if at < 0 {
			continue
		}
		m := &entryMembers[at]
		if err := readValue(value, m.field(r)); err != nil {
			return fmt.Errorf("a trial's %s: %w", m.name, err)
		}
	}
	if r.Outcome == unknownOutcome {
		r.Outcome = ""
	}
	r.Figures[figure.OutputTokens] = outputTokens(r.Usage)
	return nil
}

// An EntryReader reads the entries of one summary, and keeps one copy of each name in them.
type EntryReader struct{ names interner }

// NewEntryReader returns a reader that has seen no name.
func NewEntryReader() *EntryReader { return &EntryReader{names: interner{}} }

// Read replaces a row with what an entry says.
func (e *EntryReader) Read(entry []byte, r *Row) error {
	*r = Row{}
	if err := r.UnmarshalJSON(entry); err != nil {
		return err
	}
	r.intern(e.names)
	return nil
}

func readValue(value gjson.Result, field any) error {
	if value.Type == gjson.Null {
		return nil
	}
	switch field := field.(type) {
	case *Num:
		if value.Type == gjson.Number {
			*field = Of(value.Num)
			return nil
		}
	case *int:
		var err error
		*field, err = strconv.Atoi(value.Raw)
		return err
	case *string:
		if value.Type == gjson.String {
			*field = strings.Clone(value.Str)
			return nil
		}
	case *outcome:
		return readValue(value, (*string)(field))
	case *Class:
		return readValue(value, (*string)(field))
	case **bool:
		if value.IsBool() {
			*field = new(value.Bool())
			return nil
		}
	case *[]string:
		if value.Raw == "[]" {
			return nil
		}
	case *Tools:
		return field.read(value)
	}
	return json.Unmarshal([]byte(value.Raw), field)
}

// An interner keeps one copy of each name, since most rows repeat most of them.
type interner map[string]string

func intern[S ~string](names interner, s *S) {
	if *s == "" {
		return
	}
	kept, ok := names[string(*s)]
	if !ok {
		kept = strings.Clone(string(*s))
		names[kept] = kept
	}
	*s = S(kept)
}

func (r *Row) intern(names interner) {
	intern(names, &r.Status)
	intern(names, &r.Class)
	intern(names, &r.Ended)
	intern(names, &r.Cause)
	for _, s := range [...]*string{&r.Task, &r.Variant, &r.Outcome, &r.ConfigHash, &r.Fingerprint.Agent, &r.Fingerprint.Grader} {
		intern(names, s)
	}
	for i := range r.Tools {
		intern(names, &r.Tools[i].Name)
	}
	for i := range r.SkillsUsed {
		intern(names, &r.SkillsUsed[i])
	}
	for i := range r.ServedAs {
		intern(names, &r.ServedAs[i])
	}
	for i := range r.Scores {
		intern(names, &r.Scores[i].Name)
	}
}
