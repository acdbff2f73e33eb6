package results

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	gojson "github.com/goccy/go-json"
)

// A report is the part of a trial file that a Row needs. Decoding no more than
// this is what makes a large folder quick to read.
type report struct {
	Timestamp string `json:"timestamp"`
	Result    *struct {
		Outcome string `json:"outcome"`
	} `json:"result"`
	Stats    *Stats       `json:"stats"`
	Timeline []briefEvent `json:"timeline"`
	Calibra  Identity     `json:"calibra"`
	Bakeoff  *Extension   `json:"bakeoff"`
}

type briefEvent struct {
	Type         string `json:"type"`
	PromptTokens Num    `json:"prompt_tokens_est"`
	Error        string `json:"error"`
}

// reports keeps their timelines, which would be most of a scan's garbage.
var reports = sync.Pool{New: func() any { return new(report) }}

func (r *report) release() {
	clear(r.Timeline[:cap(r.Timeline)])
	*r = report{Timeline: r.Timeline[:0]}
	reports.Put(r)
}

// decodeRow reduces a trial file to its row and the time at which it ran. The row
// keeps nothing of data, into which the decoded strings point.
func decodeRow(data []byte, names interner) (Row, int64, error) {
	r := reports.Get().(*report)
	defer r.release()
	if err := gojson.UnmarshalWithOption(trimBOM(data), r, gojson.DecodeNoCopyString()); err != nil {
		return Row{}, 0, fmt.Errorf("truncated or not a trial report: %w", err)
	}
	switch b := r.Bakeoff; {
	case r.Calibra.Task == "" || r.Calibra.Variant == "" || r.Calibra.Repeat < 0:
		return Row{}, 0, errors.New(`not a trial report: its "calibra" block names no task and variant`)
	case b != nil && b.Format > Format:
		return Row{}, 0, errNewer(b.Format)
	case b != nil && !b.Status.Scored() && b.Status != Errored && b.Status != Ungraded:
		return Row{}, 0, fmt.Errorf("unknown status %.40q", b.Status)
	}
	outcome := ""
	if r.Result != nil {
		outcome = r.Result.Outcome
	}
	row := r.row(outcome)
	row.Source = strings.Clone(row.Source)
	row.intern(names)
	ran, err := time.Parse(time.RFC3339, r.Timestamp)
	if err != nil {
		return row, 0, nil // a trial without an agent report has no time
	}
	return row, ran.UnixMicro(), nil
}

// Row returns what analysis needs of the trial. Read alone, a report of
// Calibra's cannot show that its task has no grader unless it ended in success.
func (t *Trial) Row() Row {
	r := report{Stats: t.Stats, Calibra: t.Calibra, Bakeoff: t.Bakeoff}
	for _, e := range t.Timeline {
		r.Timeline = append(r.Timeline, briefEvent{e.Type, e.PromptTokens, e.Error})
	}
	outcome := ""
	if t.Result != nil {
		outcome = t.Result.Outcome
	}
	rows := []Row{r.row(outcome)}
	judgeCalibraRows(rows)
	return rows[0]
}

// row leaves the status of a report of Calibra's empty, since it depends on
// the task's other trials.
func (r *report) row(outcome string) Row {
	id := &r.Calibra
	row := Row{
		Key:   Key{id.Task, id.Variant, id.Repeat},
		Class: id.Class, Outcome: outcome, Verified: id.Verified,
		WallTimeS: id.WallTimeS, Attempts: id.Attempts, ConfigHash: id.ConfigHash,
		PromptTokens: promptTokens(r.Timeline),
	}
	if s := r.Stats; s != nil {
		row.Turns, row.ToolCalls, row.ToolFailures = s.Turns, s.ToolCalls, s.ToolFailures
		row.Compactions, row.Guardrails, row.ReviewRounds = s.Compactions, s.Guardrails, s.ReviewRounds
		row.LLMTimeS, row.ToolTimeS, row.SkillsUsed = s.LLMTimeS, s.ToolTimeS, s.SkillsUsed
		row.Tools = toolsOf(s.Tools)
	}
	if id.ReviewRounds > 0 {
		row.ReviewRounds = Of(id.ReviewRounds)
	}
	if b := r.Bakeoff; b != nil {
		row.Status, row.Fingerprint, row.Usage, row.CostUSD = b.Status, b.Fingerprint, b.Usage, b.CostUSD
		row.Redraws, row.SelfReported, row.Source = b.Redraws, b.SelfReported, b.Source
		for name, value := range b.Scores {
			row.Scores = append(row.Scores, Score{name, value})
		}
		row.Scores.sort()
		if !row.PromptTokens.Known && b.Usage != nil {
			row.PromptTokens = Of(b.Usage.Prompt())
		}
	}
	return row
}

// promptTokens sums the prompts of the model calls. It is unknown if there was
// no call, or one that was answered has no count.
func promptTokens(timeline []briefEvent) Num {
	var sum Num
	for _, e := range timeline {
		switch {
		case e.Type != EventLLMCall:
		case e.PromptTokens.Known:
			sum = Of(sum.Value + e.PromptTokens.Value)
		case e.Error == "":
			return Num{}
		}
	}
	return sum
}

// An interner keeps one copy of each name.
type interner map[string]string

func intern[S ~string](names interner, s *S) {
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
	for _, s := range [...]*string{&r.Task, &r.Variant, &r.Outcome, &r.ConfigHash, &r.Fingerprint.Agent, &r.Fingerprint.Grader} {
		intern(names, s)
	}
	for i := range r.Tools {
		intern(names, &r.Tools[i].Name)
	}
	for i := range r.SkillsUsed {
		intern(names, &r.SkillsUsed[i])
	}
	for i := range r.Scores {
		intern(names, &r.Scores[i].Name)
	}
}
