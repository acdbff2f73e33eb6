package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/agent"
	"github.com/bakeoff/bakeoff/worker/gateway"
)

// holdAfter is how long grading may take before the attempt is put on disk,
// where a kill cannot lose it.
const holdAfter = 250 * time.Millisecond

// An attempt is one try at a trial: a fresh box, the agent, the grader.
type attempt struct {
	runner  *Runner
	job     *Job
	earlier []*attempt
	*stage

	trial  *results.Trial
	detail *results.Detail
	// cause is what ended the attempt early or kept it from a verdict.
	cause error
	// graderBroke says that the cause came after the agent had a fair try.
	graderBroke bool
}

// fair reports whether the attempt says something about the agent.
func (a *attempt) fair() bool { return a.trial.Bakeoff.Status != results.Errored }

// run makes the attempt. However it goes, the trial and its detail say so.
func (a *attempt) run(ctx context.Context, keep Keeper) {
	a.trial, a.detail = newTrial(a.job), &results.Detail{}
	equipment := a.runner.Machine.equip(ctx, a.job.Variant)
	err := errors.Join(equipment.programErr, equipment.routeErr)
	if err == nil {
		a.stage, err = a.runner.newStage(ctx, a.job, equipment.program)
	}
	if err != nil {
		a.conclude(err)
		return
	}
	a.trial.Bakeoff.Sandbox, a.trial.Bakeoff.SelfReported = a.box.String(), equipment.program.SelfReported

	ended := a.work(ctx, equipment)
	if !a.job.Task.KeepServices || !leftWork(ended) {
		if err := a.box.Kill(); err != nil {
			ended = fmt.Errorf("end the agent's processes: %w", err)
		}
	}
	a.detail.Changes, a.detail.NotKept = a.workspace.Changes()
	a.detail.NotKept = cmp.Or(a.detail.NotKept, a.beyondWorkspace())
	if a.conclude(ended); ended != nil && !agentsDoing(ended) {
		return
	}
	a.gradeHolding(ctx, keep)
}

// agentsDoing reports whether the error that ended an attempt is the agent's own.
func agentsDoing(err error) bool {
	class := results.ClassOf(err)
	return class == results.ClassTask || class == results.ClassTimeout
}

// leftWork reports whether an agent that ended so is graded on what it left.
func leftWork(ended error) bool {
	return ended == nil || errors.Is(ended, gateway.ErrOutOfTurns) || errors.Is(ended, agent.ErrQuit)
}

// work runs the agent, with its reviewer if it has one, and records what it
// did. It returns what cut the agent short.
func (a *attempt) work(ctx context.Context, e equipment) error {
	job, recorder, log := a.job, results.NewRecorder(), &tail{}
	session := a.runner.Meter.Open(ctx, e.route, recorder, gateway.Limits{MaxTurns: job.Variant.MaxTurns, Timeout: job.timeout()})
	program, err := agent.Start(session.Context(), agent.Job{
		Variant: a.variant(), Seed: job.seed(), Program: e.program, Box: a.box, Session: session, Recorder: recorder, Log: log,
	})
	var answer *string
	if err == nil {
		answer, err = a.converse(ctx, program, session, recorder)
		session.Pause() // shutting down is not the agent's time
		a.trial.Bakeoff.Offered = program.Offered()
		_ = program.Close() // whatever is left dies with the box's other processes
	}
	session.Close()

	if !a.graderBroke {
		err = cmp.Or(ctx.Err(), whyEnded(session, err))
	}
	if limit := a.box.Exceeded(); limit != nil && ctx.Err() == nil {
		err = &results.Fault{Class: results.ClassTask, Err: fmt.Errorf("the agent %w", limit)}
	}
	a.describe(recorder, session, answer, err)
	a.detail.AgentLog = log.String()
	return err
}

// whyEnded returns the session's reason rather than the agent's, unless the
// attempt was never one of its variant.
func whyEnded(session *gateway.Session, err error) error {
	if errors.Is(err, agent.ErrUndelivered) {
		return err
	}
	return cmp.Or(session.Err(), err)
}

// gradeHolding grades the attempt, and holds it on disk if that takes a while.
func (a *attempt) gradeHolding(ctx context.Context, keep Keeper) {
	held, done := a.awaitingGrading(), make(chan struct{})
	timer := time.AfterFunc(holdAfter, func() {
		defer close(done)
		_ = keep.Hold(held) // a precaution; if the disk is full, Put will say so
	})
	a.grade(ctx)
	if !timer.Stop() {
		<-done
	}
}

func (j *Job) timeout() time.Duration { return cmp.Or(j.Task.Timeout, j.Variant.TimeoutS.Duration()) }

func (j *Job) seed() uint32 { return matrix.Seed(j.Seed, j.Task.Name, j.Variant.Label, j.Repeat) }
