package main

import (
	"context"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/explain"
	"github.com/bakeoff/bakeoff/analyze/render"
)

func init() {
	register(groupRead, "explain", "Say why each number can or cannot be trusted, and what would fix it.", &explainCommand{})
}

type explainCommand struct {
	Path string `arg:"" default:"results" help:"A campaign's results, a summary.json or a baseline."`
	documentFlags
}

func (*explainCommand) Help() string {
	return `Covers the ranking, each gate, and each variant's pass rate, cost, expenses and metrics. It runs nothing.

    bakeoff explain results/nightly`
}

func (c *explainCommand) Run(ctx context.Context, a *app) error {
	campaign, err := openOne(ctx, c.Path, analyze.Options{})
	if err != nil {
		return err
	}
	e := explain.Summary(campaign.Summary)
	return c.print(a, e, func(d *render.Document) { d.Explanation(e, campaign.Summary) })
}
