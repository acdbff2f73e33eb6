package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker"
	"github.com/bakeoff/bakeoff/worker/cluster"
	"github.com/bakeoff/bakeoff/worker/gateway"
)

// A venue is where a run's trials take place: this machine, or a cluster.
type venue struct {
	identify worker.Identifier
	// begin finds what would make the agenda's trials fail, before any is paid
	// for, and returns the executor and the size of the pool.
	begin func(*worker.Agenda) (worker.Options, error)
	close func() error
}

func (r *campaignRun) venue(ctx context.Context, store *results.Store, notify func(string)) (*venue, error) {
	if r.flags.Cluster != "" {
		return r.clusterVenue(ctx, store, notify)
	}
	if left := cluster.Left(r.dir); left > 0 {
		notify(fmt.Sprintf("warning: a killed run left %s on a cluster; only a run with --cluster collects that work", words.Count(left, "trial")))
	}
	machine, err := r.machine()
	if err != nil {
		return nil, err
	}
	runner := r.runner(machine, store, notify)
	begin := func(agenda *worker.Agenda) (worker.Options, error) {
		err := checkMachine(ctx, machine, agenda)
		if err == nil && r.flags.KeepWorkdirs {
			if runner.KeepIn, err = os.MkdirTemp("", "workdirs-"+agenda.Plan.Name+"-"); err == nil {
				notify("Workspaces are kept in " + runner.KeepIn)
			}
		}
		return worker.Options{Executor: runner, Workers: r.flags.Workers}, err
	}
	return &venue{machine.Identify, begin, func() error { runner.Meter.Close(); return machine.Close() }}, nil
}

func (r *campaignRun) clusterVenue(ctx context.Context, store *results.Store, notify func(string)) (*venue, error) {
	connection, err := r.flags.connect(ctx, r.app)
	if err != nil {
		return nil, err
	}
	limit := cluster.DefaultLimit
	if r.flags.workersGiven {
		limit = r.flags.Workers
	}
	driver, err := connection.Drive(ctx, cluster.Run{
		Experiment: r.experiment, Results: store, Fresh: r.mode == worker.Fresh,
		Wait: r.flags.ClusterWait, Limit: limit, Notify: notify,
	})
	if err != nil {
		return nil, environmentFault(ctx, errors.Join(err, connection.Close()))
	}
	begin := func(agenda *worker.Agenda) (worker.Options, error) {
		workers, resized, err := driver.Begin(ctx, agenda)
		return worker.Options{Executor: driver, Workers: workers, Resized: resized}, err
	}
	return &venue{driver.Identify, begin, func() error { return errors.Join(driver.Close(ctx), connection.Close()) }}, nil
}

// machine returns this computer, with every campaign's results out of sight.
func (r *campaignRun) machine() (*worker.Machine, error) {
	dir, err := filepath.Abs(r.dir)
	if err != nil {
		return nil, err
	}
	// Not all of --output, which may be a home or a project's folder.
	others, _ := results.Find(filepath.Dir(dir))
	return r.experiment.Machine(append(others, dir)...), nil
}

// runner returns a runner whose meter books to the store. Close its Meter.
func (r *campaignRun) runner(machine *worker.Machine, store *results.Store, notify func(string)) *worker.Runner {
	c := r.experiment.Campaign
	return &worker.Runner{Machine: machine, Meter: gateway.NewMeter(gateway.Config{
		Prices: c.Prices, Budget: c.Budget, Ledger: store.Ledger(), Outage: c.Retry.OutageS.Duration(), Log: r.Log, Notify: notify,
	})}
}

// checkMachine finds what would make trials fail, before any is paid for.
func checkMachine(ctx context.Context, machine *worker.Machine, agenda *worker.Agenda) error {
	if agenda.Count(worker.ActionRun, worker.ActionRegrade) == 0 {
		return nil
	}
	if _, err := machine.Sandbox(ctx); err != nil {
		return err
	}
	var problems []error
	seen := map[string]bool{}
	for i, runs := range agenda.Runs() {
		if runs == 0 {
			continue
		}
		if err := machine.Check(ctx, &agenda.Experiment.Variants[agenda.Variants[i]]); err != nil && !seen[err.Error()] {
			seen[err.Error()], problems = true, append(problems, err)
		}
	}
	judges := agenda.Experiment.Campaign.Judges
	for i := range judges {
		_, err := machine.JudgeRoute(ctx, &judges[i])
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}
