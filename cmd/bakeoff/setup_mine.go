package main

import (
	"context"
	"errors"
	"time"

	"github.com/bakeoff/bakeoff/tasks"
	"github.com/bakeoff/bakeoff/tasks/mine"
	"github.com/bakeoff/bakeoff/worker/grade"
	"github.com/bakeoff/bakeoff/worker/sandbox"
	"github.com/bakeoff/bakeoff/worker/workspace"
)

// mine makes tasks from history, and tests each as a run would grade it.
func (c *setupCommand) mine(ctx context.Context, o mine.Options) (*mine.Report, error) {
	if c.DryRun {
		return mine.Plan(ctx, o)
	}
	boxes, err := sandbox.Open(ctx, sandbox.Config{Mode: sandbox.Mode(c.Sandbox), Hidden: []string{o.TasksDir}, Private: []string{o.Repository}})
	if err != nil {
		return nil, withExit(exitEnvironment, err)
	}
	o.Try = func(ctx context.Context, task *tasks.Task, solved bool) (mine.Outcome, error) {
		return tryMined(ctx, boxes, task, solved)
	}
	report, err := mine.Mine(ctx, o)
	return report, errors.Join(err, boxes.Close())
}

func tryMined(ctx context.Context, boxes *sandbox.Sandbox, task *tasks.Task, solved bool) (_ mine.Outcome, err error) {
	spec := sandbox.Spec{Network: sandbox.Offline}
	if task.Deps != "" {
		spec.ReadOnly = []string{task.Deps}
	}
	box, err := boxes.New(ctx, spec)
	if err != nil {
		return mine.Outcome{}, err
	}
	defer func() { err = errors.Join(err, box.Close(), ctx.Err()) }()
	if _, err := workspace.Fill(box.Dir(), workspace.Source{Layers: []string{task.EnvDir}}); err != nil {
		return mine.Outcome{}, err
	}
	env := task.Environ(box.Getenv)
	if solved {
		if output, err := grade.Solve(ctx, box, task, env, task.VerifyTimeout); err != nil {
			return mine.Outcome{Output: output + err.Error()}, nil // it costs only this candidate
		}
	}
	start := time.Now()
	verdict, err := grade.Verify(ctx, box, task, env)
	return mine.Outcome{Passed: verdict.Passed, Output: verdict.Output, Took: time.Since(start)}, err
}
