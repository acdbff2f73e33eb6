package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/words"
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

// missingTool blames the machine for a program that is not installed.
func missingTool(err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return withExit(exitEnvironment, err)
	}
	return err
}

func describeMining(d *render.Document, r *mine.Report, dryRun bool) {
	d.Heading("Tasks from history")
	read := fmt.Sprintf("Of the newest %s, %d changed both code and tests", words.Count(r.Commits, "commit"), len(r.Candidates))
	if dryRun {
		d.Paragraph(render.Plain, read+". Each would be kept if its tests fail before it and pass after.")
	} else {
		d.Paragraph(render.Plain, fmt.Sprintf("%s, and %s. Mined tasks are proposed: read each task.md, as a commit's message may not say all that its tests check.",
			read, words.Count(r.Tasks(), "task")+" came of them"))
	}
	table := render.NewTable("Commit", "Task")
	for _, c := range r.Candidates {
		if c.Task != "" {
			table.Row(c.Commit[:7], c.Task)
		} else if d.Verbose || r.Tasks() == 0 {
			table.Row(c.Commit[:7], "none: "+c.Rejected)
		}
	}
	d.Table(table)
	// When nothing works, one cause is usually behind it all.
	first := slices.IndexFunc(r.Candidates, func(c mine.Candidate) bool { return c.Output != "" })
	for i, c := range r.Candidates {
		if c.Output != "" && (d.Verbose || r.Tasks() == 0 && i == first) {
			d.Heading(c.Commit[:7] + ": " + c.Rejected)
			d.Code(c.Output)
		}
	}
}
