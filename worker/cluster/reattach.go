package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/bakeoff/bakeoff/results"
)

// reattach takes over from a driver that was killed. It stores the trials that
// have finished, books their spending, and keeps the other tickets for their jobs.
func (d *Driver) reattach(ctx context.Context) error {
	tickets, err := d.journal.tickets()
	if err != nil {
		return err
	}
	err = d.store.get(ctx, d.id.key(spentKey), &results.Spend{})
	if errors.Is(err, errMissing) && Left(d.journal.results) > 0 {
		return fmt.Errorf("the last run left trials in another store; give its --store, or delete %s to give them up", d.journal.path())
	} else if errors.Is(err, errMissing) {
		err = d.store.put(ctx, d.id.key(spentKey), results.Spend{})
	}
	if err != nil {
		return err
	}
	for _, t := range tickets {
		d.left[t.Key] = t
	}
	var collected atomic.Int64
	err = d.eachLeft(func(t *ticket) error {
		if !d.journal.served(t) {
			if stored, err := d.collectRecord(ctx, t, d.Results); !stored {
				return err
			}
			collected.Add(1)
		}
		d.take(t.Key)
		return d.terminate(ctx, t)
	})
	if rest := "still on the cluster"; collected.Load() > 0 || len(d.left) > 0 {
		if d.Fresh {
			rest = "cancelled, since --resume is not given"
		}
		d.Notify(fmt.Sprintf("Reattached to the last run. Trials collected: %d; %s: %d.", collected.Load(), rest, len(d.left)))
	}
	return errors.Join(err, d.readReports(ctx), d.account.book())
}

// terminate ends a ticket whose trial is stored, and so needs no more of its workflow.
func (d *Driver) terminate(ctx context.Context, t *ticket) error {
	if err := d.temporal.TerminateWorkflow(ctx, d.workflowID(t.ID), "", "its trial is stored"); err != nil && !isNotFound(err) {
		return err
	}
	return d.journal.discard(t)
}

// eachLeft calls visit for all the unclaimed tickets at once: each may wait for a worker.
func (d *Driver) eachLeft(visit func(*ticket) error) error {
	var visits errgroup.Group
	for _, t := range slices.Collect(maps.Values(d.left)) {
		visits.Go(func() error { return visit(t) })
	}
	return visits.Wait()
}

func (d *Driver) take(key results.Key) *ticket {
	d.mu.Lock()
	defer d.mu.Unlock()
	t := d.left[key]
	delete(d.left, key)
	return t
}

// recallStale cancels the trials that were left running with files or settings
// that have since changed. One that has just finished goes into the history.
func (d *Driver) recallStale(ctx context.Context, plan *results.Plan) error {
	return d.eachLeft(func(t *ticket) error {
		variant := slices.IndexFunc(plan.Variants, func(v results.PlanVariant) bool { return v.Label == t.Key.Variant })
		task := slices.IndexFunc(plan.Tasks, func(task results.PlanTask) bool { return task.Name == t.Key.Task })
		if variant >= 0 && task >= 0 && plan.Fingerprint(&plan.Variants[variant], &plan.Tasks[task]) == t.Fingerprint {
			return nil
		}
		d.take(t.Key)
		planned, unreadable := results.ReadTrialIn(d.journal.results, t.Key)
		if err := d.recall(ctx, t); err != nil || unreadable != nil || planned.Bakeoff == nil || !d.journal.served(t) {
			return err
		}
		return d.Results.Put(planned, nil) // the agenda may count on it
	})
}

// recall cancels a trial that this run has no use for, and keeps what it made.
func (d *Driver) recall(ctx context.Context, t *ticket) error {
	if err := d.cancel(ctx, t.ID); err != nil {
		return err
	}
	ctx, cancel := lingering(ctx, storeGrace)
	defer cancel()
	if _, err := d.collect(ctx, t, d.Results); err != nil {
		return err
	}
	return d.journal.discard(t)
}
