package trial

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/internal/gateway"
)

// Errored returns the record of a job that something kept from running at all.
func (j *Job) Errored(cause error) *results.Record {
	a := newAttempt(j)
	a.spoiled = cause
	if j.Regrade { // the stored attempt is as fair as it was
		record := j.Stored.Clone()
		record.Trial.Bakeoff.Status = results.Errored
		record.Trial.Bakeoff.AwaitsGrading = true
		record.Trial.Bakeoff.Cause = ""
		record.Trial.Calibra.Verified = nil
		record.Trial.Calibra.Class = results.ClassInfra
		record.Trial.Calibra.Error = cause.Error()
		return record
	}
	return j.follow(j.Stored, a.record())
}

// follow returns the trial's record after one more attempt. Earlier may be nil, and
// neither is changed. If a redraw broke, the attempt that it was to replace stands:
// otherwise an outage would turn failures into errors, and so raise the pass rate.
func (j *Job) follow(earlier, next *results.Record) *results.Record {
	if earlier == nil {
		return next.Clone()
	}
	stands := next
	other := earlier
	broke := next.Trial.Bakeoff.Status == results.Errored && !next.Trial.Bakeoff.AwaitsGrading
	if broke && earlier.Trial.Bakeoff.Status != results.Errored && earlier.Trial.Bakeoff.Fingerprint.Answers(j.Fingerprint) {
		stands = earlier
		other = next
	}
	record := stands.Clone()
	record.SetAside(other)
	record.Trial.Reprice(j.Prices)
	return record
}

// record builds the trial's file and detail from this attempt alone, as it stands.
func (a *attempt) record() *results.Record {
	job := a.job
	v := a.job.Variant
	o := a.outcome()
	trial := &results.Trial{
		Version:   1,
		Timestamp: a.timestamp,
		Prompt:    job.Task.Prompt,
		Model:     job.Identity.Model,
		Provider:  v.Provider,
		Settings:  a.settings,
		Calibra: results.Identity{
			ConfigHash: job.Digest,
			Task:       job.Task.Name,
			Variant:    v.Label,
			Repeat:     job.Repeat,
			Seed:       results.Of(job.seed()),
			Verified:   o.verified,
			Class:      o.class,
			Attempts:   1,
		},
		Bakeoff: &results.Extension{
			Fingerprint:   job.Fingerprint,
			Status:        o.status,
			Dimensions:    v.Dimensions,
			Ended:         o.ended,
			Broken:        o.broken,
			Interrupted:   errors.Is(o.cause, context.Canceled) && !o.awaitsGrading,
			AwaitsGrading: o.awaitsGrading,
			Agent:         v.Agent.Kind,
			AgentVersion:  job.Identity.AgentVersion,
		},
	}
	if o.cause != nil {
		trial.Calibra.Error = o.cause.Error()
	}
	record := &results.Record{Trial: trial, Detail: &results.Detail{}}
	if a.work != nil {
		a.work.describe(record, job)
	}
	if a.grading != nil {
		a.grading.describe(record)
	}
	return record
}

// describe adds the agent's work to a record. workOf is its inverse.
func (w *work) describe(record *results.Record, job *Job) {
	t := record.Trial
	t.Result = w.result()
	t.Timeline = slices.Clone(w.timeline)
	if w.selfReported {
		for i := range t.Timeline {
			if e := &t.Timeline[i]; e.Type != results.EventReview { // recorded after the fact
				e.StartS = results.Num{}
				e.DurationS = results.Num{}
			}
		}
	}
	t.Stats = w.stats(t.Timeline, job)
	t.Calibra.WallTimeS = w.wallTimeS
	t.Calibra.ReviewRounds = w.review.rounds
	t.Calibra.ReviewerVerdict = w.review.verdict
	t.Bakeoff.WaitS = w.waitS
	t.Bakeoff.Offered = w.offered
	t.Bakeoff.Sandbox = w.sandbox
	t.Bakeoff.SelfReported = w.selfReported
	t.NoteServedModels()
	t.Bakeoff.Prices = maps.Clone(w.prices)
	t.Reprice(job.Prices)

	d := record.Detail
	d.Transcript = w.transcript
	d.Changes = w.changes
	d.Outside = w.outside
	d.Artifacts = w.artifacts
	d.NotKept = w.notKept
	d.AgentLog = w.log
	d.GraderOutput = w.review.output
}

// result says in Calibra's terms how the agent ended.
func (w *work) result() *results.Result {
	if w.stopped == nil {
		return &results.Result{Outcome: results.OutcomeSuccess, Answer: w.answer}
	}
	result := &results.Result{
		Outcome:  results.OutcomeError,
		Answer:   w.answer,
		ExitCode: 1,
		Class:    results.ClassOf(w.stopped),
		Error:    w.stopped.Error(),
	}
	switch {
	case errors.Is(w.stopped, gateway.ErrOutOfTurns):
		result.Outcome = results.OutcomeExhausted
		result.ExitCode = 2
	case stoppedInGoodOrder(w.stopped):
		result.Outcome = results.OutcomeQuit
	}
	return result
}

// stats totals the timeline, but for what it cannot tell.
func (w *work) stats(timeline []results.Event, job *Job) *results.Stats {
	s := results.Tally(timeline)
	if s.LLMCalls.Value == 0 && job.Variant.Agent.Kind != campaign.KindBuiltin {
		// Nothing was on the wire, so what the program did is not known.
		return &results.Stats{Tools: s.Tools, SkillsUsed: s.SkillsUsed, ReviewRounds: s.ReviewRounds}
	}
	if w.selfReported { // one reported call may stand for many
		s.LLMCalls = results.Num{}
		s.LLMTimeS = results.Num{}
		s.ToolTimeS = results.Num{}
		s.Turns.Known = s.Turns.Value > 0
	}
	return s
}

// describe adds what the graders said to a record.
func (g *grading) describe(record *results.Record) {
	record.Detail.GraderOutput = g.output
	record.Detail.GraderFiles = g.files
	record.Detail.Grades = g.grades
	record.Detail.Noted = g.noted
	record.Detail.Tests = g.tests
	record.Trial.Calibra.ReviewRounds = g.review.rounds
	record.Trial.Calibra.ReviewerVerdict = g.review.verdict
	record.Trial.Bakeoff.ScoreNote = g.scoreNote
	if g.err == nil {
		record.Trial.Bakeoff.Scores = g.scores
	}
}

// settings lists the options that bear on the result, and so holds no key.
func (j *Job) settings() map[string]any {
	v := j.Variant
	options := v.Session.Identity(v.Provider, v.Model)
	options.BaseURL = "" // it may carry a credential, and so may the next
	options.ExtraBody = nil
	all := map[string]any{"seed": j.seed(), "max_turns": v.MaxTurns, "timeout_s": j.timeout().Seconds()}
	if encoded, err := json.Marshal(options); err == nil {
		_ = json.Unmarshal(encoded, &all) // it adds to the map, and cannot fail on what Marshal wrote
	}
	c := options.Commands
	switch { // as the campaign file spells it
	case c == nil:
	case c.All:
		all["commands"] = "all"
	case len(c.Names) == 0:
		all["commands"] = "none"
	default:
		all["commands"] = c.Names
	}
	return all
}
