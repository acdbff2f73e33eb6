package main

import (
	"context"
	"errors"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/explain"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/results"
)

type explainCommand struct {
	Path string `arg:"" default:"results" help:"A campaign's results, a summary.json or a baseline."`
	documentFlags
}

func (*explainCommand) Help() string {
	return `Covers the ranking, each gate, and each variant's pass rate, cost, expenses and metrics. It runs nothing.

    bakeoff explain results/nightly`
}

func (c *explainCommand) Run(ctx context.Context, a *app) error {
	s, err := openStored(ctx, a, c.Path, nil)
	if errors.Is(err, results.ErrLocked) { // the trials so far can be explained
		var run opened
		run, err = openOne(ctx, c.Path, analyze.Options{})
		s = run.Summary
	}
	if err != nil {
		return err
	}
	e := explain.Summary(s)
	return c.print(a, e, func(d *render.Document) { d.Explanation(e, s) })
}
