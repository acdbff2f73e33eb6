package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/tasks"
	"github.com/bakeoff/bakeoff/worker/agent"
	"github.com/bakeoff/bakeoff/worker/grade"
	"github.com/bakeoff/bakeoff/worker/workspace"
)

// needsWorkspace reports whether a stored attempt owes a grade that only its
// workspace can give. One that the agent itself failed owes none: running it
// again would be a second draw.
func needsWorkspace(r *results.Record, task *tasks.Task, metrics []campaign.Metric) bool {
	if r.Trial.Result == nil || r.Trial.Result.Outcome == results.OutcomeError {
		return false
	}
	_, verified := r.Detail.Grade(results.ByVerifier, "", task.GraderDigest)
	return verifierDecides(r.Trial) && task.Verifier != "" && !verified || slices.ContainsFunc(metrics, func(m campaign.Metric) bool {
		_, measured := r.Detail.Grade(results.ByMetric, m.Name, m.Digest)
		return grade.NeedsBox(&m) && !measured
	})
}

// CanRegrade reports whether the job can be done from a stored attempt.
func (j *Job) CanRegrade(r *results.Record) bool {
	return r.Detail.NotKept == "" || !needsWorkspace(r, j.Task, j.Metrics)
}

// regrade grades a stored attempt again, in a workspace rebuilt from its changes.
func (r *Runner) regrade(ctx context.Context, job *Job, keep Keeper) error {
	a := &attempt{runner: r, job: job, trial: job.Stored.Trial, detail: job.Stored.Detail, cause: storedCause(job.Stored.Trial)}
	a.trial.Calibra.ConfigHash = job.Digest
	if err := a.rebuild(ctx); err != nil {
		// The stored trial stays as it is, for the next try.
		return errors.Join(fmt.Errorf("regrade %s of %s: %w", job.Task.Name, job.Variant.Label, err), a.close(""))
	}
	a.grade(ctx)
	err := ctx.Err()
	if err == nil {
		err = keep.Put(a.trial, a.detail)
	}
	return errors.Join(err, a.close(r.KeepIn))
}

// rebuild gives a stored attempt its workspace, if that was kept. Only trouble
// that would stop the other trials too is an error.
func (a *attempt) rebuild(ctx context.Context) (err error) {
	if a.detail.NotKept != "" {
		return nil
	}
	if a.stage, err = a.runner.newStage(ctx, a.job, &agent.Program{}); err != nil {
		return err
	}
	if err = a.workspace.Restore(a.detail.Changes); !errors.Is(err, workspace.ErrMisfit) {
		return err
	}
	a.detail.NotKept, err, a.stage = err.Error(), a.close(""), nil
	return err
}

// storedCause recovers what cut a fair attempt's agent short, if anything did.
func storedCause(t *results.Trial) error {
	if t.Result == nil || t.Result.Outcome == results.OutcomeSuccess {
		return nil
	}
	return results.Faultf(t.Result.Class, "%s", t.Result.Error)
}
