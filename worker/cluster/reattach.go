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
	"github.com/bakeoff/bakeoff/worker"
)

// reattach takes over from a driver that was killed. It stores the trials that
// have finished, books their spending, and keeps the other tickets for claim.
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
	if collected.Load() > 0 || len(d.left) > 0 {
		d.Notify(fmt.Sprintf("Reattached to the last run. Trials collected: %d; still on the cluster: %d.", collected.Load(), len(d.left)))
	}
	return errors.Join(err, d.readReports(ctx), d.account.book())
}

// terminate ends a ticket whose trial is stored, and so needs no more of its workflow.
func (d *Driver) terminate(ctx context.Context, t *ticket) error {
	if err := d.temporal.TerminateWorkflow(ctx, d.workflowID(t.ID), "", "its trial is stored"); err != nil && !isNotFound(err) {
		return err
	}
	return d.discard(ctx, t)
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

// claim returns a job's ticket: the killed driver's, if it is for the same work.
func (d *Driver) claim(ctx context.Context, job *worker.Job) (t *ticket, left bool, err error) {
	if t = d.take(job.Key()); t != nil && t.Fingerprint == job.Fingerprint {
		return t, true, nil
	} else if t != nil {
		err = d.recall(ctx, t)
	}
	return d.journal.newTicket(job.Key(), job.Fingerprint), false, err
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
	return d.discard(ctx, t)
}
