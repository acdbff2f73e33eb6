package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/convert"
	"github.com/bakeoff/bakeoff/worker"
	"github.com/bakeoff/bakeoff/worker/gateway"
)

type judgeCalibrateCommand struct {
	Config  string `arg:"" help:"The campaign file."`
	Name    string `arg:"" optional:"" help:"The judge, if there are several."`
	Labels  string `required:"" placeholder:"FILE" help:"Your verdicts on stored trials: a table of task, variant, repeat and label."`
	Repeats int    `default:"3" placeholder:"N" help:"Ask the judge about each trial N times (default: 3)."`
	Workers int    `default:"4" placeholder:"N" help:"Judge up to N trials at once (default: 4)."`
	Output  string `placeholder:"DIR" help:"Look for the campaign's results under DIR (default: results)."`
	overrideFlags
	documentFlags
}

func (*judgeCalibrateCommand) Help() string {
	return `Gives the judge's agreement and Cohen's kappa, against your labels and across repeats, and saves them beside the
rubric. A judge can decide a gate only while that file vouches for its present rubric and model. The calls count
against the campaign's budget.

    bakeoff judge calibrate campaign.toml quality --labels labels.csv`
}

func (c *judgeCalibrateCommand) flags() *trialFlags {
	return &trialFlags{Workers: c.Workers, Output: c.Output, selectionFlags: selectionFlags{overrideFlags: c.overrideFlags}}
}

func (c *judgeCalibrateCommand) Validate() error {
	if c.Repeats < 2 || c.Repeats > 100 {
		return errors.New("--repeats must be from 2 to 100, for the judge to be compared with itself")
	}
	return c.flags().validate()
}

func (c *judgeCalibrateCommand) Run(ctx context.Context, a *app) error {
	r, err := c.flags().newRun(a, c.Config, "", worker.Resume)
	if err != nil {
		return err
	}
	judge, err := pickJudge(r.experiment.Campaign, c.Name)
	if err != nil {
		return err
	}
	labels, err := readLabels(c.Labels, r.dir)
	if err != nil {
		return err
	}
	verdicts, err := c.ask(ctx, r, judge, labels)
	if err != nil {
		return err
	}

	var withLabels, acrossRepeats stats.Ratings
	for i, said := range verdicts {
		for j, verdict := range said {
			withLabels.Add(labels[i].Passed, verdict)
			for _, other := range said[:j] {
				acrossRepeats.Add(other, verdict)
			}
		}
	}
	result := &campaign.Calibration{
		Judge: judge.Name, Digest: judge.Digest, Labels: len(labels), Repeats: c.Repeats,
		WithLabels: agreement(withLabels), AcrossRepeats: agreement(acrossRepeats),
	}
	if err := results.WriteStream(judge.CalibrationFile(), func(w io.Writer) error { return render.JSON(w, result) }); err != nil {
		return err
	}
	report := calibrationReport{result, result.Shortfall() == "", result.Shortfall()}
	err = c.print(a, report, report.describe)
	fmt.Fprintf(a.Stderr, "\nWrote %s. run --resume brings it into the summary.\n", render.Safe(source.Short(judge.CalibrationFile())))
	return err
}

// ask returns the judge's verdicts on each labelled trial.
func (c *judgeCalibrateCommand) ask(ctx context.Context, r *campaignRun, judge *campaign.Judge, labels []convert.Label) ([][]bool, error) {
	store, err := results.Open(r.dir)
	if err != nil {
		return nil, withExit(exitEnvironment, err)
	}
	defer func() { r.tidy(store.Close()) }()
	machine := r.experiment.Machine()
	defer func() { r.tidy(machine.Close()) }()
	runner := r.runner(machine, store, func(message string) { fmt.Fprintln(r.Stderr, render.Safe(message)) })
	defer runner.Meter.Close()

	verdicts := make([][]bool, len(labels))
	err = worker.Each(ctx, c.Workers, len(labels), func(i int) error {
		trial, err := results.ReadTrialIn(r.dir, labels[i].Key)
		if err != nil {
			return err
		}
		detail, err := results.ReadDetail(r.dir, trial)
		for n := 0; n < c.Repeats && err == nil; n++ {
			var g results.Grade
			g, err = runner.Judge(ctx, judge, &results.Record{Trial: trial, Detail: detail})
			verdicts[i] = append(verdicts[i], g.Passed)
		}
		return err
	})
	if errors.Is(err, gateway.ErrBudget) {
		return nil, withExit(exitUndecided, err)
	}
	return verdicts, brokenMachine(err)
}

func pickJudge(c *campaign.Campaign, name string) (*campaign.Judge, error) {
	var names []string
	for i, j := range c.Judges {
		if names = append(names, j.Name); j.Name == name || name == "" && len(c.Judges) == 1 {
			return &c.Judges[i], nil
		}
	}
	if names == nil {
		return nil, errors.New("the campaign has no [[judge]]; bakeoff judge add writes one")
	}
	return nil, withExit(exitUsage, fmt.Errorf("name one of the judges: %s", words.List(names, "or", 8)))
}

// readLabels reads the user's labels, and ties each to one trial stored in dir.
// A variant may go by its label or by the short name that tables give it.
func readLabels(path, dir string) ([]convert.Label, error) {
	labels, err := convert.ReadLabels(path)
	if err != nil {
		return nil, err
	} else if len(labels) == 0 {
		return nil, fmt.Errorf("%s has no row with a label, such as pass or fail", path)
	}
	stored, err := results.Load(dir)
	if err != nil {
		return nil, fmt.Errorf("the labels are of stored trials, so run the campaign first: %w", err)
	}
	exists := map[results.Key]bool{}
	for _, row := range slices.Concat(stored.Rows, stored.Stale) {
		exists[row.Key] = true
	}
	var findings source.Findings
	names, lines := analyze.ShortNames(stored.Plan), map[results.Key]int{}
	for i := range labels {
		l := &labels[i]
		if v := slices.Index(names, l.Variant); v >= 0 && !exists[l.Key] {
			l.Variant = stored.Plan.Variants[v].Label
		}
		if line, twice := lines[l.Key]; twice {
			findings.Add(source.Finding{File: path, Line: l.Place.Line, Message: fmt.Sprintf("labels the same trial as line %d", line)})
		} else if !exists[l.Key] {
			findings.Add(source.Finding{File: path, Line: l.Place.Line, Message: "there is no trial " + results.TrialPath(dir, l.Key), Suggestion: "repeats count from 0"})
		}
		lines[l.Key] = l.Place.Line
	}
	return labels, findings.Err()
}

func agreement(r stats.Ratings) campaign.Agreement {
	share, kappa := r.Agreement()
	a := campaign.Agreement{Share: share}
	if results.Of(kappa).Known {
		a.Kappa = &kappa
	}
	return a
}

// A calibrationReport is the document of judge calibrate.
type calibrationReport struct {
	*campaign.Calibration
	Calibrated bool   `json:"calibrated"`
	Reason     string `json:"reason,omitempty"`
}

func (r calibrationReport) describe(d *render.Document) {
	if r.Calibrated {
		d.Lead(fmt.Sprintf("The judge %s is calibrated, on %s.", r.Judge, words.Count(r.Labels, "label")))
	} else {
		d.Lead(fmt.Sprintf("The judge %s is not calibrated, and cannot decide a gate: %s.", r.Judge, r.Reason))
	}
	table := render.NewTable("Its verdicts", ">Agreement", ">Cohen's kappa")
	row := func(name string, a campaign.Agreement) {
		kappa := results.Num{}
		if a.Kappa != nil {
			kappa = results.Of(*a.Kappa)
		}
		table.Row(name, render.Percent(results.Of(a.Share)), render.Fixed(kappa, 2))
	}
	row("against your labels", r.WithLabels)
	row(fmt.Sprintf("across %d repeats", r.Repeats), r.AcrossRepeats)
	d.Table(table)
}
