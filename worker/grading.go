package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/tasks"
	"github.com/bakeoff/bakeoff/worker/grade"
	"github.com/bakeoff/bakeoff/worker/workspace"
)

// minFree is the room below which a failure may be the full disk's doing.
const minFree = 64 << 10

// verifierDecides reports whether a fair attempt's verdict is the verifier's. It
// is not if a reviewer gave it, or the agent ran out of time, context or memory.
func verifierDecides(t *results.Trial) bool {
	return t.Calibra.ReviewerVerdict == "" && t.Result != nil && t.Result.Outcome != results.OutcomeError
}

// grade gives a fair attempt its verdict and its scores.
func (a *attempt) grade(ctx context.Context) {
	b := a.trial.Bakeoff
	b.Fingerprint, b.Scores, b.ScoreNote, b.AwaitsGrading = a.job.Fingerprint, map[string]float64{}, "", false
	var err error
	switch reviewed := a.trial.Calibra.ReviewerVerdict; {
	case verifierDecides(a.trial):
		err = a.verify(ctx)
	case reviewed != "" && a.trial.Result.Outcome != results.OutcomeError:
		a.trial.Calibra.Verified = new(reviewed == reviewAccepted)
	}
	if err == nil {
		err = a.score(ctx)
	}
	if err != nil {
		a.graderBroke, b.AwaitsGrading, b.Scores = true, true, nil
		if agentsDoing(err) { // a judge out of time or context is not the agent
			err = &results.Fault{Class: results.ClassInfra, Err: err}
		}
		a.conclude(err)
		return
	}
	if a.conclude(a.cause); b.Status == results.Failed && a.stage != nil {
		if err := results.CheckSpace(a.box.Dir(), minFree); err != nil {
			a.conclude(err)
		}
	}
}

// verify gives the attempt the verdict of the task's verifier, if it has one.
// Without a workspace, that is the verdict which it gave before.
func (a *attempt) verify(ctx context.Context) error {
	task := a.job.Task
	if a.trial.Calibra.Verified = nil; task.Verifier == "" {
		return nil
	}
	g, known := a.detail.Grade(results.ByVerifier, "", task.GraderDigest)
	if a.stage != nil {
		verdict, err := a.runVerifier(ctx)
		if a.detail.GraderOutput = verdict.Output; err != nil {
			return err
		}
		g = results.Grade{By: results.ByVerifier, Digest: task.GraderDigest, Passed: verdict.Passed, Scores: verdict.Scores, Note: verdict.Note, Reason: verdict.Reason}
		a.detail.SetGrade(g)
	} else if !known {
		return errors.New("the work cannot be graded: " + a.detail.NotKept)
	}
	if g.Reason != "" {
		a.cause = results.Faultf(results.ClassTask, "%s", g.Reason)
	}
	a.trial.Calibra.Verified, a.trial.Bakeoff.ScoreNote = &g.Passed, g.Note
	maps.Copy(a.trial.Bakeoff.Scores, g.Scores)
	for _, name := range campaign.BuiltinMetrics() {
		if _, taken := g.Scores[name]; taken {
			delete(a.trial.Bakeoff.Scores, name)
			a.trial.Bakeoff.ScoreNote = fmt.Sprintf("the score %s was left out, as Bakeoff has a figure of that name", name)
		}
	}
	return nil
}

// runVerifier runs the task's verifier on the workspace as it is.
func (s *stage) runVerifier(ctx context.Context) (grade.Verdict, error) {
	task, env := s.job.Task, s.env
	// Locking the grader out must not turn a failure into an error.
	if err := os.Chmod(s.box.Dir(), 0o755); errors.Is(err, os.ErrNotExist) {
		return grade.Verdict{Reason: "the agent deleted its workspace"}, nil
	}
	if h := task.Harbor; h != nil { // of the host's variables, it can name only those in pass_env
		env = slices.Concat(env, tasks.Expand(h.VerifierEnv, s.box.Getenv))
	}
	verdict, err := grade.Verify(ctx, s.box, task, env)
	if err == nil {
		err = workspace.CheckUnedited(task.Verifier, s.job.Digested)
	}
	return verdict, err
}
