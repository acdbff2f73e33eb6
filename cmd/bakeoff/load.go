package main

import (
	"fmt"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/tasks"
)

// overrideFlags replace parts of a campaign file.
type overrideFlags struct {
	TasksDir string `placeholder:"DIR" env:"BAKEOFF_TASKS_DIR" help:"Read the tasks from DIR instead of the campaign's tasks_dir."`
	BaseURL  string `name:"base-url" placeholder:"URL" env:"BAKEOFF_BASE_URL" help:"Send every model's calls to URL."`
}

func (f overrideFlags) overrides() campaign.Overrides {
	return campaign.Overrides{TasksDir: f.TasksDir, BaseURL: f.BaseURL}
}

// loaded is a campaign that is fit to run, with its tasks and variants.
type loaded struct {
	Campaign *campaign.Campaign
	Tasks    []tasks.Task
	Variants []matrix.Variant
	// Digest names the campaign, and TasksDigest its tasks, by their contents.
	Digest, TasksDigest string
}

// loadCampaign is how every command reads a campaign. For a file, its error is
// source.Findings, with all that is wrong in it, the tasks and the matrix.
func loadCampaign(path string, overrides campaign.Overrides) (*loaded, error) {
	if source.IsDir(path) {
		return nil, fmt.Errorf("%s is a folder; name a campaign file, which bakeoff status lists", path)
	}
	c, err := campaign.Load(path, overrides)
	if c == nil {
		return nil, err
	}
	var findings source.Findings
	findings.Add(err)

	var set tasks.Set
	if c.TasksDir != "" {
		set, err = tasks.Load(c)
		findings.Add(err)
		c.Warnings = append(c.Warnings, set.Warnings...)
	}
	if c.Sandbox.Mode == campaign.SandboxAuto && set.NeedsContainers() {
		c.Sandbox.Mode = campaign.SandboxContainer
	}
	variants, err := matrix.Expand(c)
	findings.Add(err)
	findings.Add(matrix.CheckPlan(c, variants, set.Tasks))
	if err := findings.Err(); err != nil {
		return nil, err
	}
	return &loaded{c, set.Tasks, variants, matrix.CampaignDigest(c, variants), set.Digest}, nil
}

// trials counts the trials of the whole campaign.
func (l *loaded) trials() int { return len(l.Variants) * len(l.Tasks) * l.Campaign.Repeat }

// warn prints findings that do not stop a command.
func (a *app) warn(warnings source.Findings) {
	const shown = 10
	for i, w := range warnings {
		if i == shown && !a.Verbose {
			fmt.Fprintf(a.Stderr, "warning: %d more; -v shows them\n", len(warnings)-shown)
			return
		}
		fmt.Fprintln(a.Stderr, "warning:", w.Error())
	}
}
