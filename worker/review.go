package worker

import (
	"context"
	"strings"
	"time"

	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/agent"
	"github.com/bakeoff/bakeoff/worker/gateway"
	"github.com/bakeoff/bakeoff/worker/grade"
)

// reviewAccepted is a trial's reviewer_verdict when it passed.
const reviewAccepted = "accepted"

// converse asks the agent, and again for as long as a reviewer sends it back.
func (a *attempt) converse(ctx context.Context, program agent.Agent, session *gateway.Session, recorder *results.Recorder) (*string, error) {
	reviewer, prompt := a.job.Variant.Reviewer, a.job.Task.Prompt
	for round := 1; ; round++ {
		text, err := program.Ask(session.Context(), prompt)
		err = whyEnded(session, err)
		answer := &text
		if err != nil {
			answer = nil
		}
		if reviewer == nil || !leftWork(err) {
			return answer, err
		}

		last := err != nil || round >= reviewer.MaxRounds || session.Turn() >= a.job.Variant.MaxTurns
		resume := session.Pause()
		feedback, again, reviewErr := a.review(ctx, recorder, round, text)
		if a.graderBroke = reviewErr != nil; a.graderBroke {
			return answer, reviewErr
		}
		if last || !again {
			return answer, err
		}
		resume()
		a.trial.Calibra.Verified = nil // the next answer has yet to be judged
		prompt = feedback
	}
}

// review runs the reviewer once and records its verdict.
func (a *attempt) review(ctx context.Context, recorder *results.Recorder, round int, answer string) (feedback string, again bool, err error) {
	start := time.Now()
	verdict, feedback, err := a.runReviewer(ctx, round, answer)
	id := &a.trial.Calibra
	id.ReviewRounds, a.detail.GraderOutput = round, verdict.Output
	event := results.Event{Type: results.EventReview, Round: round, Feedback: strings.TrimSpace(feedback)}
	switch {
	case err != nil:
		id.ReviewerVerdict, event.Error = "error", err.Error()
	case verdict.Passed:
		id.ReviewerVerdict, id.Verified, event.ExitCode = reviewAccepted, new(true), new(0)
	default:
		id.ReviewerVerdict, id.Verified, event.ExitCode, event.Error = "rejected", new(false), new(1), verdict.Reason
	}
	recorder.Event(start, event)
	return feedback, !verdict.Passed && verdict.Reason == "", err
}

func (s *stage) runReviewer(ctx context.Context, round int, answer string) (_ grade.Verdict, feedback string, err error) {
	job := s.job
	return grade.Review(ctx, s.box, job.Variant.Reviewer.Command, grade.Submission{
		Prompt: job.Task.Prompt, Answer: answer, Model: job.Identity.Model, Round: round,
		Env: s.env, Timeout: max(job.timeout(), job.Task.VerifyTimeout),
	})
}
