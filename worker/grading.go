package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/tasks"
	"github.com/bakeoff/bakeoff/worker/agent"
	"github.com/bakeoff/bakeoff/worker/grade"
	"github.com/bakeoff/bakeoff/worker/workspace"
)

// minFree is the room below which a failure may be the full disk's doing.
const minFree = 64 << 10

// needsWorkspace reports whether a verifier decides a fair attempt. It does
// not if a reviewer has, or if the agent ran out of time, context or memory.
func needsWorkspace(t *results.Trial) bool {
	return t.Calibra.ReviewerVerdict == "" && t.Result != nil && t.Result.Outcome != results.OutcomeError
}

// grade gives a fair attempt its verdict and its scores.
func (a *attempt) grade(ctx context.Context) {
	a.trial.Bakeoff.Fingerprint, a.trial.Bakeoff.Scores, a.trial.Bakeoff.AwaitsGrading = a.job.Fingerprint, nil, false
	if needsWorkspace(a.trial) {
		if err := a.verify(ctx); err != nil {
			a.graderBroke, a.trial.Bakeoff.AwaitsGrading = true, true
			a.conclude(err)
			return
		}
	}
	a.conclude(a.cause)
	if a.trial.Bakeoff.Status == results.Failed && a.stage != nil {
		if err := results.CheckSpace(a.box.Dir(), minFree); err != nil {
			a.conclude(err)
		}
	}
}

// verify runs the task's verifier, if it has one.
func (a *attempt) verify(ctx context.Context) error {
	task := a.job.Task
	a.trial.Calibra.Verified, a.detail.GraderOutput = nil, ""
	if task.Verifier == "" {
		return nil
	}
	// Locking the grader out must not turn a failure into an error.
	if err := os.Chmod(a.box.Dir(), 0o755); errors.Is(err, os.ErrNotExist) {
		a.trial.Calibra.Verified, a.detail.GraderOutput = new(false), "the agent deleted its workspace"
		return nil
	}
	verdict, err := grade.Verify(ctx, a.box, task, a.graderEnv())
	a.detail.GraderOutput = verdict.Output
	if err != nil {
		return err
	}
	if err := workspace.CheckUnedited(task.Verifier, a.job.Digested); err != nil {
		return err
	}
	if verdict.Reason != "" {
		a.cause = results.Faultf(results.ClassTask, "%s", verdict.Reason)
	}
	a.trial.Calibra.Verified, a.trial.Bakeoff.Scores = &verdict.Passed, verdict.Scores
	return nil
}

// graderEnv returns the variables that the task gives its verifier. Of the
// host's, a Harbor task can name only those in pass_env.
func (s *stage) graderEnv() []string {
	if h := s.job.Task.Harbor; h != nil {
		return slices.Concat(s.env, tasks.Expand(h.VerifierEnv, s.box.Getenv))
	}
	return s.env
}

// regrade grades a stored attempt again, in a workspace rebuilt from its changes.
func (r *Runner) regrade(ctx context.Context, job *Job, keep Keeper) error {
	a := &attempt{runner: r, job: job, trial: job.Stored.Trial, detail: job.Stored.Detail, cause: storedCause(job.Stored.Trial)}
	a.trial.Calibra.ConfigHash = job.Digest
	if a.detail.NotKept == "" {
		var err error
		if a.stage, err = r.newStage(ctx, job, &agent.Program{}); err == nil {
			err = a.workspace.Restore(a.detail.Changes)
		}
		if err != nil {
			// The stored trial stays as it is, for the next try.
			return errors.Join(fmt.Errorf("regrade %s of %s: %w", job.Task.Name, job.Variant.Label, err), a.close(""))
		}
	}
	a.grade(ctx)
	err := ctx.Err()
	if err == nil {
		err = keep.Put(a.trial, a.detail)
	}
	return errors.Join(err, a.close(r.KeepIn))
}

// storedCause recovers what cut a fair attempt's agent short, if anything did.
func storedCause(t *results.Trial) error {
	if t.Result == nil || t.Result.Outcome == results.OutcomeSuccess {
		return nil
	}
	return results.Faultf(t.Result.Class, "%s", t.Result.Error)
}
