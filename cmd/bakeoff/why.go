package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/why"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/convert"
	"github.com/bakeoff/bakeoff/worker"
)

type whyCommand struct {
	Path   string   `arg:"" default:"results" help:"A campaign's results."`
	Filter string   `placeholder:"DIM=LABEL,..." help:"Use only the variants that have all these labels."`
	Task   []string `sep:"none" placeholder:"NAME" help:"Use only this task (repeatable)."`
	Grep   string   `placeholder:"REGEX" help:"Search the transcripts and patches, and count the trials by variant."`

	Ask     string `group:"Asking" placeholder:"QUESTION" help:"Have a judge answer a yes-or-no question about each trial. This spends tokens."`
	Config  string `group:"Asking" placeholder:"FILE" help:"The campaign file (default: the one here with the results' name)."`
	Judge   string `group:"Asking" placeholder:"NAME" help:"The [[judge]] whose model answers, if there are several."`
	Workers int    `group:"Asking" default:"4" placeholder:"N" help:"Ask about up to N trials at once (default: 4)."`
	DryRun  bool   `group:"Asking" help:"Say what asking would cost, and ask nothing."`
	overrideFlags
	documentFlags
}

func (*whyCommand) Help() string {
	return `Gives each failed trial a cause, and flags the passes that may not have been earned, each with its evidence.
Without --ask it calls no model.

    bakeoff why results/quickstart
    bakeoff why results/quickstart --filter model=small --grep 'rm -rf'
    bakeoff why results/nightly --ask 'Did it read the instructions?'`
}

func (c *whyCommand) Validate() error {
	if strings.TrimSpace(c.Ask) == "" && (c.Ask != "" || c.DryRun || c.Judge != "" || c.Config != "") {
		return errors.New("--ask needs a question, and --config, --judge and --dry-run need --ask")
	}
	if _, err := c.options(); err != nil {
		return err
	}
	return checkWorkers(c.Workers)
}

func (c *whyCommand) options() (why.Options, error) {
	filter, err := matrix.ParseFilter(c.Filter)
	o := why.Options{Filter: filter, Tasks: c.Task}
	if err != nil || c.Grep == "" {
		return o, err
	}
	o.Grep, err = regexp.Compile(c.Grep)
	if err != nil {
		return o, fmt.Errorf("--grep: %w", err)
	}
	return o, nil
}

func (c *whyCommand) Run(ctx context.Context, a *app) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	collectRarely()
	folder, err := openTrials(ctx, c.Path)
	if err != nil {
		return err
	}
	report, err := why.New(ctx, folder, options)
	if err != nil {
		return err
	}
	var stopped error
	if c.Ask != "" {
		inquiry, err := c.inquiry(a, folder, report)
		if err != nil {
			return err
		}
		if !c.DryRun {
			stopped = inquiry.Run(ctx)
		}
		report.AddAnswers(c.Ask, inquiry.Model(), inquiry.Answers)
	}
	return errors.Join(c.print(a, report, func(d *render.Document) { d.Why(report) }), stopped)
}

// openTrials opens one campaign's trials, for which a summary will not do.
func openTrials(ctx context.Context, path string) (*results.Folder, error) {
	info, err := statResults(path)
	if err != nil {
		return nil, err
	}
	if convert.Foreign(path) {
		return convert.Load(ctx, path)
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the folder of the results, which has the transcripts and patches", path)
	}
	dirs, err := results.Find(path)
	switch {
	case err != nil:
		return nil, err
	case len(dirs) == 0:
		return nil, errNoResults(path)
	case len(dirs) > 1:
		return nil, errSeveral(path, dirs)
	}
	folder, err := results.Load(dirs[0])
	if err != nil {
		return nil, err
	}
	return folder, analyze.CheckSize(len(folder.Plan.Variants), len(folder.Plan.Tasks))
}

// inquiry prepares the question, and says what it will cost.
func (c *whyCommand) inquiry(a *app, folder *results.Folder, report *why.Report) (*worker.Inquiry, error) {
	if folder.Dir == "" {
		return nil, errors.New("--ask needs stored transcripts; store them first with bakeoff import")
	}
	e, err := c.experiment(folder)
	if err != nil {
		return nil, err
	}
	judge := worker.DefaultJudge(e)
	if len(e.Campaign.Judges) > 0 || c.Judge != "" {
		judge, err = pickJudge(e.Campaign, c.Judge)
		if err != nil {
			return nil, err
		}
	}
	q, err := worker.NewInquiry(e, judge, c.Ask, report.Askable(), worker.Options{Dir: folder.Dir, Workers: c.Workers, Log: a.Log, Notify: a.say})
	if err != nil {
		return nil, err
	}
	cost := "at an unknown price"
	if q.CostUSD.Known {
		cost = "about " + words.Dollars(q.CostUSD.Value)
	}
	a.say(fmt.Sprintf("To ask %s about %s takes about %s tokens, %s. Already answered: %d.",
		q.Model(), words.Count(len(q.Owed), "trial"), render.Grouped(results.Of(q.Usage.Total())), cost, len(q.Answers)))
	return q, nil
}

// experiment loads the campaign whose models and budget a question uses.
func (c *whyCommand) experiment(folder *results.Folder) (*matrix.Experiment, error) {
	if c.Config != "" {
		return matrix.Load(c.Config, c.overrides())
	}
	for _, file := range campaignFiles() {
		// One with faults is still found, so that they are reported.
		if found, _ := campaign.Load(file, c.overrides()); found != nil && found.Name == folder.Plan.Name {
			return matrix.Load(file, c.overrides())
		}
	}
	err := fmt.Errorf("--ask needs a model and a budget, but no campaign file here is named %q; give one with --config", folder.Plan.Name)
	return nil, withExit(exitUsage, err)
}
