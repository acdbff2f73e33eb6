package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/worker"
)

// maxWorkers keeps a slip of the finger from exhausting the machine.
const maxWorkers = 4096

// trialFlags are the flags of every command that runs trials.
type trialFlags struct {
	Workers      int    `default:"1" placeholder:"N" help:"Run up to N trials at once (default: 1, or all that a cluster can take)."`
	Output       string `placeholder:"DIR" help:"Keep the campaign's results under DIR (default: results)."`
	KeepWorkdirs bool   `help:"Keep each trial's workspace, and say where."`
	selectionFlags
	clusterFlags
	ClusterWait time.Duration `group:"Cluster" default:"30s" placeholder:"TIME" help:"Wait this long for a first worker (default: 30s)."`

	// workersGiven says that Workers is not the default.
	workersGiven bool
}

// BeforeApply is called by kong.
func (f *trialFlags) BeforeApply(parsed *kong.Context) error {
	f.workersGiven = slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "workers" })
	return nil
}

// selectionFlags say which tasks and variants to use, and in which sandbox.
type selectionFlags struct {
	Filter  string   `placeholder:"DIM=LABEL,..." help:"Use only the variants for which every pair holds."`
	Task    []string `sep:"none" placeholder:"NAME" help:"Use only this task (repeatable)."`
	Tag     []string `sep:"none" placeholder:"TAG" help:"Use only the tasks that have this tag (repeatable; all must hold)."`
	Sandbox string   `enum:",auto,container,none" default:"" placeholder:"MODE" help:"Isolate trials this way: auto, container or none."`
	overrideFlags
}

func (f *trialFlags) validate() error {
	if f.KeepWorkdirs && f.Cluster != "" {
		return errors.New("--keep-workdirs keeps workspaces on this machine, so it does not go with --cluster")
	}
	_, err := matrix.ParseFilter(f.Filter)
	return cmp.Or(checkWorkers(f.Workers), err, f.validateCluster())
}

func checkWorkers(n int) error {
	if n < 1 || n > maxWorkers {
		return fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
	}
	return nil
}

// newRun loads a campaign, and readies a run of it as the flags say.
func (f *trialFlags) newRun(a *app, config, baseline string, mode worker.Mode) (*campaignRun, error) {
	overrides := f.overrides()
	overrides.Sandbox, overrides.Baseline = f.Sandbox, baseline
	start := time.Now()
	l, err := loadCampaign(config, overrides)
	if err != nil {
		return nil, err
	}
	a.warn(l.Campaign.Warnings)
	// A campaign that could not be analysed must not be paid for.
	if err := analyze.CheckSize(len(l.Variants), len(l.Tasks)); err != nil {
		return nil, err
	}
	filter, err := matrix.ParseFilter(f.Filter)
	return &campaignRun{
		app: a, flags: f, mode: mode,
		experiment: &worker.Experiment{Campaign: l.Campaign, Tasks: l.Tasks, Variants: l.Variants, TasksDigest: l.TasksDigest, Digested: start},
		selection:  worker.Selection{Filter: filter, Tasks: f.Task, Tags: f.Tag},
		dir:        filepath.Join(cmp.Or(f.Output, "results"), l.Campaign.Name),
	}, err
}
