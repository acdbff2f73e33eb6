package trial

import (
	"context"
	"errors"
	"time"

	"github.com/bakeoff/bakeoff/campaign/crash"
	"github.com/bakeoff/bakeoff/results"
)

// holdAfter is how long grading may take before the attempt is put on disk,
// where a kill cannot lose it.
const holdAfter = 250 * time.Millisecond

// An attempt is one try at a trial. Each step fills in its own part, and changes
// no other.
type attempt struct {
	job *Job
	// timestamp is when it began, in RFC 3339.
	timestamp string
	settings  map[string]any
	// work is nil if the agent never got its stage.
	work *work
	// grading is nil until that has ended, or if there was no fair try to grade.
	grading *grading
	// spoiled is the trouble of the machine or the set-up, outside the agent's
	// work, that voids the attempt.
	spoiled error
	// hindered is what a better sandbox would have let the agent do.
	hindered error
}

func newAttempt(job *Job) *attempt {
	return &attempt{job: job, timestamp: time.Now().UTC().Format(time.RFC3339Nano), settings: job.settings()}
}

// attempt prepares a stage, lets the agent work on it, and grades what it left.
// Earlier is the trial's record so far, or nil. The caller must close the stage,
// which is nil if it could not be made.
func (r *Runner) attempt(ctx context.Context, job *Job, earlier *results.Record, keep Keeper) (*attempt, *Stage) {
	a := newAttempt(job)
	equipment := r.Machine.Equip(ctx, job.Variant)
	if err := errors.Join(equipment.Err(), job.checkAgentFiles(), job.checkGraderFiles()); err != nil {
		a.spoiled = err
		return a, nil
	}
	stage, err := Prepare(ctx, r.Machine, job, equipment.Program)
	if err != nil {
		a.spoiled = err
		return a, nil
	}

	a.work = r.workThrough(ctx, stage, equipment)
	a.spoiled = errors.Join(a.work.collect(stage), job.checkAgentFiles(), stage.spoilage(ctx))
	a.hindered = stage.agentHindrance(a.work)
	if !a.outcome().awaitsGrading {
		return a, stage
	}

	ungraded := a.record()
	stopHolding := holdSoon(keep, func() *results.Record { return job.follow(earlier, ungraded) })
	a.grading = r.grade(ctx, job, stage, a.work, ungraded)
	stopHolding()
	return a, stage
}

// holdSoon has the keeper hold a record, unless stop is called within holdAfter.
// When stop returns, the keeper is not in use.
func holdSoon(keep Keeper, record func() *results.Record) (stop func()) {
	done := make(chan struct{})
	timer := time.AfterFunc(holdAfter, func() {
		defer crash.Catch()
		defer close(done)
		_ = keep.Hold(record()) // a precaution; if the disk is full, Put will say so
	})
	return func() {
		if !timer.Stop() {
			<-done
		}
	}
}

// outcome gathers the evidence so far, and has it decided.
func (a *attempt) outcome() outcome {
	e := evidence{spoiled: a.spoiled, hindered: a.hindered, variantWorked: a.job.VariantWorked, hasGrader: a.job.HasGrader()}
	if w := a.work; w != nil {
		e.stopped = w.stopped
		e.idle = w.idle()
	}
	if g := a.grading; g != nil {
		e.graded = true
		e.verdict = g.verdict
		e.wreckage = g.wreckage
		e.graderErr = g.err
	}
	return decide(e)
}
