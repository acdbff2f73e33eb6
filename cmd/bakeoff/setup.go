package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/scaffold"
	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/tasks/mine"
)

func init() {
	register(groupPrepare, "setup", "Propose a campaign for a repository, with tasks from its history.", &setupCommand{})
	register(groupPrepare, "ci", "Add a GitHub workflow that runs the campaign; short for setup --ci.", &ciCommand{})
}

// scaffoldFlags are the flags that setup and ci share.
type scaffoldFlags struct {
	Root    string `default:"." placeholder:"DIR" help:"The repository (default: the current folder)."`
	DryRun  bool   `help:"Show what would be written, and write nothing."`
	Upgrade bool   `help:"Refresh the files that an earlier setup wrote."`
	Confirm bool   `help:"Let --upgrade replace edited files. A copy of each is kept."`
	documentFlags
}

type setupCommand struct {
	ScanOnly    bool   `xor:"work" help:"Say what the repository holds, and write nothing."`
	CI          bool   `name:"ci" help:"Add a GitHub workflow that runs the campaign."`
	FromGit     *int   `placeholder:"N" help:"Mine N tasks from the newest commits that change both code and tests."`
	TestCommand string `placeholder:"COMMAND" help:"The shell command that runs the tests of a mined task."`
	Deps        bool   `xor:"work" help:"Only prepare the dependencies of tasks mined earlier, as in a fresh clone."`
	Sandbox     string `enum:"auto,none" default:"auto" help:"Where mining runs the tests: ${enum}."`
	scaffoldFlags
}

func (*setupCommand) Help() string {
	return `Writes bakeoff.toml, and tasks under .bakeoff/. It never overwrites your edits.

    bakeoff setup --from-git 10
    bakeoff check bakeoff.toml
    bakeoff run bakeoff.toml`
}

func (c *setupCommand) Validate() error {
	switch {
	case c.FromGit != nil && *c.FromGit < 1:
		return errors.New("--from-git takes the number of tasks to mine, 1 or more")
	case c.Deps && (c.FromGit != nil || c.CI || c.DryRun || c.Upgrade):
		return errors.New("--deps does nothing else; run it by itself")
	}
	return nil
}

// A setupReport is the document that setup prints.
type setupReport struct {
	Found  *scaffold.Survey `json:"found"`
	Mined  *mine.Report     `json:"mined,omitempty"`
	Files  []scaffold.Step  `json:"files,omitempty"`
	DryRun bool             `json:"dry_run,omitempty"`
	// simulated says that the campaign now on disk has no real model.
	simulated bool
}

func (c *setupCommand) Run(ctx context.Context, a *app) error {
	survey, err := scaffold.Scan(c.Root)
	if err != nil {
		return err
	}
	survey.TestCommand = cmp.Or(c.TestCommand, survey.TestCommand)
	report := &setupReport{Found: survey, DryRun: c.DryRun}
	if c.ScanOnly {
		return c.print(a, report, report.describe)
	}
	mining := mine.Options{
		Repository: survey.Root, TestCommand: c.TestCommand,
		TasksDir: filepath.Join(survey.Root, scaffold.TasksDir), DepsDir: filepath.Join(survey.Root, scaffold.DepsDir),
		Note: func(line string) { fmt.Fprintln(a.Stderr, render.Safe(line)) },
	}
	if c.Deps {
		return missingTool(mine.Restore(ctx, mining))
	}
	// The plan comes first, so that a refusal costs no mining.
	plan, err := survey.Plan(scaffold.Options{
		Version: version(), CI: c.CI, Upgrade: c.Upgrade, Confirm: c.Confirm,
		Mined: c.FromGit != nil || len(mine.Mined(mining.TasksDir)) > 0,
	})
	if err != nil {
		return err
	}
	if c.FromGit != nil {
		mining.Count = *c.FromGit
		if report.Mined, err = c.mine(ctx, mining); err != nil {
			return missingTool(err)
		} else if report.Mined.Tasks() == 0 {
			return withExit(exitUndecided, errors.Join(c.print(a, report, report.describe), errors.New("no commit became a task")))
		}
	}
	if report.Files = plan.Steps; !c.DryRun {
		if err := plan.Apply(results.WriteFile); err != nil {
			return err
		}
		report.inspectCampaign(a, len(mine.Mined(mining.TasksDir)) > 0)
	}
	return c.print(a, report, report.describe)
}

// inspectCampaign reads the campaign back, since an edited one was left as it was.
func (r *setupReport) inspectCampaign(a *app, mined bool) {
	c, _ := campaign.Load(filepath.Join(r.Found.Root, scaffold.CampaignFile), campaign.Overrides{}) // validate says what is wrong
	if c == nil {
		return
	}
	r.simulated = c.Dimensions[0].Levels[0].Provider == campaign.Simulated
	if mined && c.Sandbox.Network != campaign.NetworkOff {
		a.warn(source.Findings{c.Place("sandbox", 0, "network").Finding("with a network, an agent can fetch a mined task's real fix", "set network = false under [sandbox]")})
	}
}

func (r *setupReport) describe(d *render.Document) {
	s := r.Found
	named := func(all []scaffold.Found) (items []string) {
		for _, found := range all {
			items = append(items, fmt.Sprintf("%s (%s)", found.Path, words.List(found.Names, "and", 5)))
		}
		return items
	}
	d.Title("Found in " + s.Root)
	d.Fields(
		render.Field{Name: "Language", Value: s.Language},
		render.Field{Name: "Test command", Value: cmp.Or(s.TestCommand, "none")},
		render.Field{Name: "Instructions", Value: listOrNone(s.Instructions)},
		render.Field{Name: "Skills", Value: listOrNone(named(s.Skills))},
		render.Field{Name: "MCP servers", Value: listOrNone(named(s.MCP))},
		render.Field{Name: "Installed agents", Value: listOrNone(s.Agents)},
		render.Field{Name: "API keys", Value: listOrNone(s.Providers)},
	)
	for _, finding := range s.Unusable {
		d.Lead("Left out: " + finding.Error())
	}
	if r.Mined != nil {
		describeMining(d, r.Mined, r.DryRun)
	}
	if len(r.Files) > 0 {
		r.describeFiles(d)
	}
}

func (r *setupReport) describeFiles(d *render.Document) {
	if r.DryRun {
		d.Heading("Files (a dry run: nothing was written)")
	} else {
		d.Heading("Files")
	}
	var fields []render.Field
	for _, step := range r.Files {
		note := map[scaffold.Action]string{
			scaffold.Outdated: " (--upgrade refreshes it)", scaffold.Edited: " (left as it is)", scaffold.Replace: " (yours is kept as " + step.Backup + ")",
		}[step.Action]
		fields = append(fields, render.Field{Name: string(step.Action), Value: step.Path + note})
	}
	d.Fields(fields...)
	if r.DryRun {
		for _, step := range r.Files {
			if step.Path == scaffold.CampaignFile || step.Path == scaffold.WorkflowFile {
				d.Heading(step.Path)
				d.Code(step.Content)
			}
		}
		return
	}
	file := source.Short(filepath.Join(r.Found.Root, scaffold.CampaignFile))
	d.Heading("Next")
	if r.simulated {
		d.Paragraph(render.Plain, "The campaign's model is simulated, and cannot solve real tasks. "+file+" says how to name a real one.")
	}
	next := "bakeoff check " + file + "\nbakeoff run " + file + " --workers 4"
	if len(mine.Mined(filepath.Join(r.Found.Root, scaffold.TasksDir))) == 0 {
		next = "bakeoff setup --from-git 10   # or write tasks in " + scaffold.TasksDir + "\n" + next
	}
	d.Code(next)
}

type ciCommand struct{ scaffoldFlags }

func (*ciCommand) Help() string { return `    bakeoff ci` }

func (c *ciCommand) Run(ctx context.Context, a *app) error {
	return (&setupCommand{CI: true, scaffoldFlags: c.scaffoldFlags}).Run(ctx, a)
}
