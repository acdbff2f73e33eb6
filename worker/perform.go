package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/bakeoff/bakeoff/results"
)

// ErrPanic marks a bug in Bakeoff that stopped a run.
var ErrPanic = errors.New("this is a bug in Bakeoff")

// perform does what one trial needs.
func (r *run) perform(ctx context.Context, action Action, job *Job, k *keeper) error {
	if action == ActionRun {
		return r.Executor.Execute(ctx, job, k)
	}
	if job.Stored, _ = r.agenda.reusable(job.Key(), job.Fingerprint); job.Stored == nil {
		return fmt.Errorf("%s changed during the run", results.TrialPath(r.Store.Dir(), job.Key()))
	}
	trial := job.Stored.Trial
	reprice(trial, job.Prices)
	switch action {
	case ActionRegrade:
		return r.Executor.Execute(ctx, job, k)
	case ActionRestore:
		return k.Put(trial, nil)
	default:
		k.kept = trial
		return r.Store.Amend(trial)
	}
}

// A keeper is the store, remembering the trial that it was given.
type keeper struct {
	*results.Store
	kept *results.Trial
}

func (k *keeper) Put(t *results.Trial, d *results.Detail) error {
	err := k.Store.Put(t, d)
	if err != nil && d != nil {
		// On a full disk the verdict may still fit without its evidence.
		if t.Bakeoff.Detail = ""; k.Store.Put(t, nil) == nil {
			k.kept = t
		}
	} else if err == nil {
		k.kept = t
	}
	return err
}

// Guarded turns a panic into an error, so that the other trials are still kept.
func Guarded(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, r, debug.Stack())
		}
	}()
	return f()
}
