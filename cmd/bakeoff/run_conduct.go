package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker"
)

// A campaignRun wires a campaign to its results, the pool and the analysis. It
// is what run, regrade and watch have in common.
type campaignRun struct {
	*app
	flags      *trialFlags
	experiment *worker.Experiment
	selection  worker.Selection
	mode       worker.Mode
	race       bool
	// dir is the campaign's results folder.
	dir string
	// finished, if set, is told of each trial that the run stores.
	finished func(results.Key)
	// baseline is the campaign's, once conduct has read it.
	baseline *analyze.Summary
}

// plan compares the campaign with its stored results, changing nothing.
func (r *campaignRun) plan(ctx context.Context, identify worker.Identifier) (*worker.Agenda, *results.Campaign, error) {
	previous, err := results.ReadPlan(r.dir)
	if err != nil {
		return nil, nil, err
	}
	if previous != nil && previous.Source != "" {
		return nil, nil, fmt.Errorf("%s holds imported results; give the campaign another name, or choose another --output", r.dir)
	}
	plan := r.experiment.Plan(ctx, identify, previous)
	stored, err := results.LoadAgainst(r.dir, plan)
	if errors.Is(err, fs.ErrNotExist) {
		stored, err = &results.Campaign{Dir: r.dir, Plan: plan}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	agenda, err := worker.NewAgenda(r.experiment, stored, r.selection, r.mode)
	if err != nil {
		return nil, nil, err
	}
	// A race's decisions stand until a run makes up the trials that it saved.
	if previous != nil && (r.mode == worker.Regrade || agenda.Total() < len(plan.Variants)*len(plan.Tasks)*plan.Repeat) {
		plan.Race = previous.Race
	}
	return agenda, stored, ctx.Err()
}

// conduct does the run and writes its summary. The error says why it stopped
// early; there is a summary even then, unless it could not begin.
func (r *campaignRun) conduct(ctx context.Context) (_ *analyze.Summary, err error) {
	if err := cmp.Or(r.checkSelection(), r.experiment.CheckOutput(r.dir)); err != nil {
		return nil, err
	}
	baseline, err := r.readBaseline()
	if err != nil {
		return nil, err
	}
	store, err := results.Open(r.dir)
	if err != nil {
		return nil, withExit(exitEnvironment, err)
	}
	defer func() { r.tidy(store.Close()) }()
	// Losing the reader of the progress, as Ctrl-C ends a tee, must lose no trial.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)

	stored, stopped := r.work(ctx, store, baseline)
	if stored == nil && stopped != nil {
		return nil, stopped
	}
	if stored.Plan == nil {
		if stored, err = results.Load(r.dir); err != nil {
			return nil, errors.Join(stopped, err)
		}
	}
	summary := analyze.Summarize(stored, analyze.Options{})
	if err := render.WriteSummary(r.dir, summary); err != nil && stopped == nil {
		return nil, withExit(exitEnvironment, err)
	}
	if stopped != nil {
		stopped = explainStop(stopped, summary)
	}
	return summary, stopped
}

// work carries out the agenda. It returns nil if it could not begin, and the
// stored results if they are still as it read them, or else an empty Campaign.
func (r *campaignRun) work(ctx context.Context, store *results.Store, baseline []byte) (*results.Campaign, error) {
	var view atomic.Pointer[progress]
	venue, err := r.venue(ctx, store, func(message string) {
		cmp.Or(view.Load(), &progress{app: r.app}).notice(message)
	})
	if err != nil {
		return nil, err
	}
	defer func() {
		err := venue.close() // the view's last line has the spending that this books
		if p := view.Load(); p != nil {
			p.close()
		}
		r.tidy(err)
	}()
	agenda, stored, err := r.plan(ctx, venue.identify)
	if err != nil {
		return nil, err
	}
	options, err := venue.begin(agenda)
	if err != nil {
		return nil, environmentFault(ctx, err)
	}
	if stored.Baseline = baseline; agenda.Count(worker.ActionKeep, worker.ActionSkip) < agenda.Total() || r.flags.Cluster != "" {
		stored = &results.Campaign{} // memory follows the pool, not the campaign
	}

	view.Store(newProgress(r.app, agenda, store.Ledger(), options.Workers))
	options.Store, options.Baseline, options.Observer = store, baseline, func(e worker.Event) {
		if view.Load().observe(e); e.Trial != nil && r.finished != nil {
			r.finished(*e.Finished)
		}
	}
	if r.race {
		options.Rule = newRaceRule(len(agenda.Variants))
	}
	return stored, worker.Run(ctx, agenda, options)
}

// checkSelection refuses a selection that names nothing, before anything is written.
func (r *campaignRun) checkSelection() error {
	variants, tasks, err := r.selection.Pick(r.experiment)
	switch {
	case err != nil:
		return err
	case len(variants) == 0:
		return withExit(exitUndecided, errors.New("nothing to run: no variant matches --filter"))
	case len(tasks) == 0:
		return withExit(exitUndecided, errors.New("nothing to run: no selected task has every --tag"))
	}
	return nil
}

// readBaseline returns the campaign's baseline, or nil if it has none yet.
func (r *campaignRun) readBaseline() ([]byte, error) {
	c := r.experiment.Campaign
	if c.Baseline == "" {
		return nil, nil
	}
	data, baseline, err := readBaseline(c.Baseline)
	if r.baseline = baseline; errors.Is(err, fs.ErrNotExist) && c.Overrides.Baseline == "" {
		return nil, nil
	}
	return data, err
}

// explainStop says what a run that stopped early left, and how to go on.
func explainStop(err error, s *analyze.Summary) error {
	done := fmt.Sprintf("%d of %d trials are done and kept", s.Totals.NTrials-s.Totals.NErrored, s.Totals.NPlanned)
	switch {
	case errors.Is(err, worker.ErrPanic):
		return err
	case errors.Is(err, context.Canceled):
		return withExit(exitInterrupted, fmt.Errorf("interrupted; %s, and --resume continues", done))
	case s.Campaign.Stopped == results.StopBudget:
		return withExit(verdictCode(s), fmt.Errorf("%w\n%s; raise [budget], and --resume continues", err, done))
	default:
		return withExit(exitEnvironment, fmt.Errorf("%w\n%s; once that is mended, --resume continues", err, done))
	}
}

// tidy reports a failure to clean up, which takes nothing from the results.
func (r *campaignRun) tidy(err error) {
	if err != nil {
		fmt.Fprintln(r.Stderr, "warning: cleaning up:", render.Safe(err.Error()))
	}
}
