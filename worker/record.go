package worker

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/gateway"
)

// newTrial returns a job's trial as it stands before anything has run.
func newTrial(job *Job) *results.Trial {
	v := job.Variant
	return &results.Trial{
		Version: 1, Timestamp: time.Now().UTC().Format(time.RFC3339Nano),
		Prompt: job.Task.Prompt, Model: job.Identity.Model, Provider: v.Provider, Settings: settings(job),
		Calibra: results.Identity{
			ConfigHash: job.Digest, Task: job.Task.Name, Variant: v.Label, Repeat: job.Repeat, Seed: results.Of(job.seed()),
		},
		Bakeoff: &results.Extension{
			Fingerprint: job.Fingerprint, Dimensions: v.Dimensions,
			Agent: v.Agent.Kind, AgentVersion: job.Identity.AgentVersion,
		},
	}
}

// Errored returns the trial of a job that something kept from running at all.
func (j *Job) Errored(cause error) *results.Trial {
	a := &attempt{job: j, trial: newTrial(j), detail: &results.Detail{}}
	a.conclude(cause)
	return a.record().Trial
}

// settings lists the options that bear on the result, and so holds no key.
func settings(job *Job) map[string]any {
	v := job.Variant
	options := v.Session.Identity(v.Provider, v.Model)
	options.BaseURL, options.ExtraBody = "", nil // either may carry a credential
	all := map[string]any{"seed": job.seed(), "max_turns": v.MaxTurns, "timeout_s": job.timeout().Seconds()}
	if encoded, err := json.Marshal(options); err == nil {
		_ = json.Unmarshal(encoded, &all) // it adds to the map, and cannot fail on what Marshal wrote
	}
	if c := options.Commands; c != nil { // as the campaign file spells it
		switch all["commands"] = c.Names; {
		case c.All:
			all["commands"] = "all"
		case len(c.Names) == 0:
			all["commands"] = "none"
		}
	}
	return all
}

// describe records what the agent did, up to where ended cut it short.
func (a *attempt) describe(recorder *results.Recorder, session *gateway.Session, answer *string, ended error) {
	t := a.trial
	t.Timeline, a.detail.Transcript = recorder.Timeline(), recorder.Transcript()
	if t.Bakeoff.SelfReported {
		for i := range t.Timeline {
			if e := &t.Timeline[i]; e.Type != results.EventReview { // recorded after the fact
				e.StartS, e.DurationS = results.Num{}, results.Num{}
			}
		}
	}
	t.Stats = results.Tally(t.Timeline)
	if t.Stats.LLMCalls.Value == 0 && a.job.Variant.Agent.Kind != campaign.KindBuiltin {
		// Nothing was on the wire, so what the program did is not known.
		t.Stats = &results.Stats{Tools: t.Stats.Tools, SkillsUsed: t.Stats.SkillsUsed, ReviewRounds: t.Stats.ReviewRounds}
	} else if s := t.Stats; t.Bakeoff.SelfReported {
		// One reported call may stand for many.
		s.LLMCalls, s.LLMTimeS, s.ToolTimeS = results.Num{}, results.Num{}, results.Num{}
		s.Turns.Known = s.Turns.Value > 0
	}
	reprice(t, a.job.Prices)
	t.Calibra.WallTimeS, t.Bakeoff.WaitS = results.Seconds(session.Elapsed()), results.Seconds(session.Waited()).Value

	t.Result = &results.Result{Outcome: results.OutcomeSuccess, Answer: answer}
	if ended != nil && (answer == nil || !a.graderBroke) {
		t.Result = &results.Result{Outcome: results.OutcomeError, Answer: answer, ExitCode: 1, Class: results.ClassOf(ended), Error: ended.Error()}
		switch {
		case errors.Is(ended, gateway.ErrOutOfTurns):
			t.Result.Outcome, t.Result.ExitCode = results.OutcomeExhausted, 2
		case leftWork(ended):
			t.Result.Outcome = results.OutcomeQuit
		default:
			t.Calibra.Verified = nil
		}
	}
}

// reprice bills a trial's calls at the given prices, and reports whether that
// changed its cost.
func reprice(t *results.Trial, prices campaign.Prices) bool {
	before := t.Bakeoff.CostUSD
	t.Bakeoff.Usage, t.Bakeoff.CostUSD = results.Bill(t.Timeline, prices)
	return !sameCost(before, t.Bakeoff.CostUSD)
}

// conclude gives the trial its status, from its verdict and from what, if
// anything, cut it short.
func (a *attempt) conclude(cause error) {
	a.cause = cause
	id := &a.trial.Calibra
	id.Class, id.Error = "", ""
	if cause != nil {
		if id.Class, id.Error = results.ClassOf(cause), cause.Error(); !agentsDoing(cause) {
			id.Verified = nil
		}
	}
	hasGrader := a.job.Variant.Reviewer != nil || a.job.Task.Verifier != ""
	status := results.Evidence{Verified: id.Verified, Class: id.Class, HasGrader: hasGrader}.Status()
	switch a.trial.Bakeoff.Status = status; {
	case status == results.Passed:
		id.Class, id.Error = "", ""
	case status == results.Failed && id.Class == "":
		id.Class = results.ClassTask
	}
}

// record returns the attempt as a trial, with the others behind it. It is a
// copy, as far as grading or storing could change it.
func (a *attempt) record() *results.Record {
	trial, extension, detail := *a.trial, *a.trial.Bakeoff, *a.detail
	trial.Bakeoff, trial.Timeline, trial.Calibra.Attempts = &extension, slices.Clone(trial.Timeline), 1+len(a.earlier)
	for _, e := range a.earlier {
		t := e.trial
		detail.Attempts = append(detail.Attempts, results.Attempt{
			Class: t.Calibra.Class, Error: t.Calibra.Error, WallTimeS: t.Calibra.WallTimeS,
			Usage: t.Bakeoff.Usage, CostUSD: t.Bakeoff.CostUSD, Transcript: e.detail.Transcript, GraderOutput: e.detail.GraderOutput,
		})
		if e.fair() {
			extension.Redraws++
		}
	}
	return &results.Record{Trial: &trial, Detail: &detail}
}

// awaitingGrading returns the record of an attempt whose grader has yet to end.
func (a *attempt) awaitingGrading() *results.Record {
	r := a.record()
	r.Trial.Bakeoff.Status, r.Trial.Bakeoff.AwaitsGrading = results.Errored, true
	return r
}
