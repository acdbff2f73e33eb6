package worker

import (
	"context"
	"errors"
	"slices"

	"github.com/panjf2000/ants/v2"

	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/gateway"
)

// Options say how to work through an agenda.
type Options struct {
	Store    *results.Store
	Executor Executor
	// Workers is the most trials that run at once.
	Workers int
	// Resized, if not nil, gives new values of Workers, as a cluster's join and leave.
	Resized <-chan int
	// Rule, if not nil, makes the run a race.
	Rule StoppingRule
	// Baseline is the content of the campaign's baseline, or nil.
	Baseline []byte
	// Observer, if not nil, is told of each Event, on Run's own goroutine.
	Observer func(Event)
}

// An Event is one thing that happened in a run: Started, Finished or Dropped.
type Event struct {
	Started *results.Key
	// Finished is set when a started trial ends. Trial is then its stored
	// record, or nil if it was interrupted.
	Finished *results.Key
	Trial    *results.Trial
	Dropped  *results.Drop
	// Remaining counts the trials that are running or still to start.
	Remaining int
}

// Run stores the agenda's plan and works through its trials. It returns once
// nothing is running, with every finished trial durable.
//
// If trials are left undone, the error says why and the plan's Stopped says so:
// it is ctx's error, a broken machine's, or the executor's for what it refused.
func Run(ctx context.Context, a *Agenda, o Options) error {
	r := &run{Options: o, agenda: a, schedule: newSchedule(a, o.Rule), rules: a.Experiment.Rules(a.Plan), ended: make(chan ending), errored: map[int]bool{}}
	r.schedule.score() // replay the rounds that are already stored
	if err := r.savePlan(); err != nil {
		return err
	}
	if a.mode == Fresh {
		if err := o.Store.Ledger().Restart(); err != nil {
			return err
		}
	}
	pool, err := ants.NewPool(o.Workers)
	if err != nil {
		return err
	}
	defer pool.Release()

	r.remaining = r.schedule.remaining()
	for {
		for r.err == nil && ctx.Err() == nil && r.running < r.Workers && r.start(ctx, pool) {
			r.running++
		}
		if r.running == 0 {
			return r.end(ctx)
		}
		select {
		case e := <-r.ended:
			r.finish(e)
		case r.Workers = <-o.Resized:
			pool.Tune(r.Workers)
		}
	}
}

// A run is the state of Run. Only ended is used from the pool's goroutines.
type run struct {
	Options
	agenda   *Agenda
	schedule *schedule
	rules    *Rules
	ended    chan ending

	running, remaining int
	refused            []error
	// errored marks the variants of which a trial errored.
	errored map[int]bool
	// err stops new trials. Those that are running finish: they are paid for.
	err error
}

type ending struct {
	at    slot
	key   results.Key
	trial *results.Trial
	err   error
}

func (r *run) variant(position int) *matrix.Variant {
	return &r.agenda.Experiment.Variants[r.agenda.Variants[position]]
}

// start submits the next trial, and reports whether there was one.
func (r *run) start(ctx context.Context, pool *ants.Pool) bool {
	at, ok := r.next()
	if !ok {
		return false
	}
	if r.err = r.Store.CheckSpace(r.running + 1); r.err != nil {
		return false
	}
	job, action := r.job(at), r.schedule.action(at)
	key := job.Key()
	r.err = pool.Submit(func() {
		keeper := &keeper{Store: r.Store}
		err := Guarded(func() error { return r.perform(ctx, action, job, keeper) })
		r.ended <- ending{at, key, keeper.kept, err}
	})
	if r.err == nil {
		r.schedule.take(at)
		r.tell(Event{Started: &key})
	}
	return r.err == nil
}

// next returns the next trial that the executor will accept.
func (r *run) next() (slot, bool) {
	for r.err == nil {
		at, ok := r.schedule.next(r.Workers, func(v int) bool { return r.Executor.Stalled(r.variant(v)) })
		if !ok || r.schedule.action(at) != ActionRun {
			return at, ok
		}
		err := r.Executor.Ready(r.variant(at.variant))
		if err == nil {
			return at, true
		}
		r.refuse(err)
		r.schedule.closed[at.variant] = true
		r.remaining = r.schedule.remaining()
		r.score()
	}
	return slot{}, false
}

func (r *run) job(at slot) *Job {
	a, round := r.agenda, r.schedule.rounds[at.round]
	_, fingerprint := a.trial(at.variant, round.Task, round.Repeat)
	planned := &a.Plan.Variants[a.Variants[at.variant]]
	return &Job{
		Rules: r.rules, Variant: r.variant(at.variant), Identity: Identity{planned.AgentVersion, planned.Model},
		Task: &a.Experiment.Tasks[a.Tasks[round.Task]], Repeat: round.Repeat, Fingerprint: fingerprint,
	}
}

func (r *run) finish(e ending) {
	r.running--
	r.remaining--
	if r.err == nil && !errors.Is(e.err, context.Canceled) {
		r.err = e.err
	}
	var status results.Status
	if e.trial != nil {
		status = e.trial.Bakeoff.Status
	}
	if status == results.Errored {
		r.errored[e.at.variant] = true
	}
	r.schedule.settle(e.at, status)
	r.tell(Event{Finished: &e.key, Trial: e.trial})
	r.score()
}

// score advances the race, if there is one, and stores its decisions.
func (r *run) score() {
	drops := r.schedule.score()
	if len(drops) == 0 {
		return
	}
	r.err = errors.Join(r.err, r.savePlan())
	r.remaining = r.schedule.remaining()
	for _, drop := range drops {
		r.tell(Event{Dropped: &drop})
	}
}

// end records why the run stopped, if it left trials undone.
func (r *run) end(ctx context.Context) error {
	for v := range r.agenda.Variants {
		// A variant's last trial may be the one that met the refusal.
		if !r.schedule.closed[v] && r.errored[v] {
			r.refuse(r.Executor.Ready(r.variant(v)))
		}
	}
	plan, err := r.agenda.Plan, errors.Join(r.refused...)
	switch {
	case r.err != nil:
		plan.Stopped, err = results.StopMachine, r.err
	case ctx.Err() != nil:
		plan.Stopped, err = results.StopInterrupted, ctx.Err()
	case errors.Is(err, gateway.ErrParked):
		plan.Stopped = results.StopParked
	case err != nil:
		plan.Stopped = results.StopBudget
	default:
		return nil
	}
	if saveErr := r.savePlan(); r.err == nil {
		err = errors.Join(err, saveErr)
	}
	return err
}

// refuse notes the executor's reason, unless another variant gave the same.
func (r *run) refuse(err error) {
	same := func(known error) bool {
		return known.Error() == err.Error() || errors.Is(known, gateway.ErrBudget) && errors.Is(err, gateway.ErrBudget)
	}
	if err != nil && !slices.ContainsFunc(r.refused, same) {
		r.refused = append(r.refused, err)
	}
}

func (r *run) savePlan() error {
	if r.Rule != nil {
		r.agenda.Plan.Race = r.schedule.race()
	}
	return r.Store.PutPlan(r.agenda.Plan, r.Baseline)
}

func (r *run) tell(e Event) {
	if e.Remaining = r.remaining; r.Observer != nil {
		r.Observer(e)
	}
}
