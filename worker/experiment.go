// Package worker runs a campaign's trials.
//
// An Experiment is the campaign, resolved. An Agenda compares it with the
// stored results and says what is left to do. Run works through the agenda on a
// bounded pool and stores each trial as it ends. The trial itself (workspace,
// agent, grade) belongs to a Runner, here or on a cluster's worker.
package worker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/tasks"
)

// An Experiment is a campaign with its tasks and variants.
type Experiment struct {
	Campaign    *campaign.Campaign
	Tasks       []tasks.Task
	Variants    []matrix.Variant
	TasksDigest string
	// Digested is when the digests above were taken. A trial whose files are
	// edited later is errored, not filed under the wrong fingerprint.
	Digested time.Time
}

// CheckOutput refuses a results folder inside one whose contents are digested:
// each stored trial would be an edit, and put the others out of date.
func (e *Experiment) CheckOutput(dir string) error {
	c := e.Campaign
	var inputs []string
	for _, d := range c.Dimensions {
		for _, level := range d.Levels {
			inputs = slices.Concat(inputs, level.Copied(), level.Agent.Command.Files)
			for _, server := range level.MCP {
				inputs = append(inputs, server.Command.Files...)
			}
		}
	}
	if c.Reviewer != nil {
		inputs = append(inputs, c.Reviewer.Command.Files...)
	}
	for i := range e.Tasks {
		inputs = append(inputs, e.Tasks[i].Dir, e.Tasks[i].Deps)
	}
	for _, input := range inputs {
		if source.Within(input, dir) {
			return fmt.Errorf("the results would lie in %s, which the trials are made from; choose another --output", input)
		}
	}
	return nil
}

// An Identity is what only the machine that runs a variant can tell of it.
type Identity struct {
	AgentVersion string `json:"agent_version"`
	// Model is the variant's own, or the one that a local server has loaded.
	Model string `json:"model"`
}

// An Identifier asks the machine that will run a variant for its Identity.
type Identifier func(context.Context, *matrix.Variant) (Identity, error)

// Plan resolves the experiment into the plan to store. Its variants and tasks
// are in the experiment's order.
//
// A variant that cannot be identified, as when its agent is not installed,
// keeps the identity that it has in the previous plan, which may be nil. Its
// stored trials then still count, and the executor refuses to run new ones.
func (e *Experiment) Plan(ctx context.Context, identify Identifier, previous *results.Plan) *results.Plan {
	c := e.Campaign
	p := &results.Plan{
		Format: results.Format, Name: c.Name, Description: c.Description,
		Digest: matrix.CampaignDigest(c, e.Variants), TasksDigest: e.TasksDigest,
		Repeat: c.Repeat, Seed: c.Seed, Margin: c.Margin,
		Limits:     results.Limits{MaxTurns: c.MaxTurns, TimeoutS: float64(c.TimeoutS)},
		Dimensions: c.DimensionNames(), Gates: c.Gates, Prices: c.Prices, Metrics: planMetrics(c),
		Overrides: planOverrides(c.Overrides),
	}
	for i := range e.Variants {
		v := &e.Variants[i]
		id, err := identify(ctx, v)
		if err != nil {
			id = lastIdentity(previous, v)
		}
		p.Simulated = p.Simulated || v.Provider == campaign.Simulated
		p.Variants = append(p.Variants, results.PlanVariant{
			Label: v.Label, Dimensions: v.Dimensions, Agent: v.Agent.Kind, AgentVersion: id.AgentVersion,
			Provider: v.Provider, Model: id.Model, Digest: source.Digest(v.Digest, id),
		})
	}
	for _, j := range c.Judges {
		p.Simulated = p.Simulated || j.Provider == campaign.Simulated
	}
	for i := range e.Tasks {
		t := &e.Tasks[i]
		p.Tasks = append(p.Tasks, results.PlanTask{
			Name: t.Name, Digest: t.Digest, GraderDigest: matrix.GraderDigest(c, t), Tags: t.Tags, Proposed: t.Proposed,
		})
	}
	return p
}

func lastIdentity(previous *results.Plan, v *matrix.Variant) Identity {
	if previous != nil {
		if i := slices.IndexFunc(previous.Variants, func(old results.PlanVariant) bool { return old.Label == v.Label }); i >= 0 {
			return Identity{previous.Variants[i].AgentVersion, cmp.Or(v.Model, previous.Variants[i].Model)}
		}
	}
	return Identity{Model: v.Model}
}

func planMetrics(c *campaign.Campaign) []results.PlanMetric {
	var metrics []results.PlanMetric
	for _, m := range c.Metrics {
		metrics = append(metrics, results.PlanMetric{Name: m.Name, Proposed: m.Proposed})
	}
	for _, j := range c.Judges {
		metrics = append(metrics, results.PlanMetric{Name: j.Name, Proposed: j.Proposed, Judge: true, Calibrated: j.Calibrated})
	}
	return metrics
}

func planOverrides(o campaign.Overrides) map[string]string {
	overrides := map[string]string{}
	for name, value := range map[string]string{"tasks_dir": o.TasksDir, "base_url": campaign.PublicURL(o.BaseURL), "sandbox": o.Sandbox} {
		if value != "" {
			overrides[name] = value
		}
	}
	return overrides
}

// A Selection narrows a run to a part of the plan. The zero Selection is all of it.
type Selection struct {
	Filter matrix.Filter
	// Tasks are names; a task must also have every one of Tags.
	Tasks, Tags []string
}

// Pick returns the positions of the selected variants and tasks.
func (s Selection) Pick(e *Experiment) (variants, picked []int, err error) {
	if err := s.Filter.Check(e.Campaign); err != nil {
		return nil, nil, fmt.Errorf("--filter: %w", err)
	}
	for i := range e.Variants {
		if s.Filter.Match(e.Variants[i].Dimensions) {
			variants = append(variants, i)
		}
	}
	var names []string
	for i, t := range e.Tasks {
		names = append(names, t.Name)
		lacksTag := slices.ContainsFunc(s.Tags, func(tag string) bool { return !slices.Contains(t.Tags, tag) })
		if !lacksTag && (len(s.Tasks) == 0 || slices.Contains(s.Tasks, t.Name)) {
			picked = append(picked, i)
		}
	}
	for _, name := range s.Tasks {
		if !slices.Contains(names, name) {
			return nil, nil, fmt.Errorf("there is no task %q; the tasks are: %s", name, strings.Join(names, ", "))
		}
	}
	return variants, picked, nil
}
