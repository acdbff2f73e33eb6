package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

type reportCommand struct {
	Path     string `arg:"" default:"results" help:"A campaign's results, or a summary.json."`
	Gates    string `placeholder:"FILE" help:"Judge the results by the [[gate]] tables in FILE instead of their own, as for imported ones."`
	Baseline string `placeholder:"FILE" help:"The baseline for the no_regression gates of --gates."`
	verdictFlags
}

func (c *reportCommand) Validate() error {
	if c.Baseline != "" && c.Gates == "" {
		return errors.New("--baseline is for the gates that --gates names; compare sets results against a baseline")
	}
	return nil
}

func (*reportCommand) Help() string {
	return `Runs nothing and changes nothing. -v lists the gates' checks that held too.

    bakeoff report results/nightly
    bakeoff report results/nightly --format junit --out junit.xml --no-fail
    bakeoff report jobs/harbor-run --gates gates.toml --baseline baseline.json`
}

func (c *reportCommand) Run(ctx context.Context, a *app) error {
	gates, baseline, err := c.loadGates()
	if err != nil {
		return err
	}
	s, err := openStored(ctx, a, c.Path, gates)
	if err != nil {
		return err
	}
	if c.Gates != "" {
		s.Judge(gates, baseline)
	}
	if err := c.present(a, s); err != nil {
		return err
	}
	return c.spare(withExit(verdictCode(s), nil))
}

// loadGates returns the gates and the baseline that the flags name, if any.
func (c *reportCommand) loadGates() (gates []campaign.Gate, baseline []byte, err error) {
	if c.Gates == "" {
		return nil, nil, nil
	}
	gates, err = campaign.LoadGates(c.Gates)
	if err != nil || c.Baseline == "" {
		return gates, nil, err
	}
	baseline, _, err = readBaseline(c.Baseline)
	return gates, baseline, err
}

// openStored returns the summary that a campaign's last run wrote. If there is
// none, or a later run has begun, or no run made the results, the trials give one.
// It can be judged by the given gates.
func openStored(ctx context.Context, a *app, path string, gates []campaign.Gate) (*analyze.Summary, error) {
	dir := path
	dirs, _ := results.Find(path) // openOne reports a bad path
	if len(dirs) == 1 {
		dir = dirs[0]
	}
	s, err := analyze.ReadOverview(filepath.Join(dir, results.SummaryFile), gates...)
	plan, _ := results.ReadPlan(dir)
	switch {
	case results.Running(dir):
		return nil, fmt.Errorf("%s: %w, so there is no final summary yet; analyze shows the trials so far", dir, results.ErrLocked)
	case err == nil && len(dirs) == 0: // only the summary was kept
		return s, nil
	case plan == nil || plan.Source != "":
	case err == nil && s.Answers(plan):
		return s, nil
	case err == nil, errors.Is(err, fs.ErrNotExist):
		fmt.Fprintf(a.Stderr, "warning: %s has no summary of its last run, so this is from the trials\n", render.Safe(dir))
	default:
		return nil, fmt.Errorf("%w; analyze writes it again from the trials", err)
	}
	run, err := openOne(ctx, path, analyze.Options{})
	return run.Summary, err
}
