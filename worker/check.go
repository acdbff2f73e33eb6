package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/agent"
	"github.com/bakeoff/bakeoff/worker/grade"
)

// A Flaw is a reason why a task does not measure what it should.
type Flaw struct {
	// Kind is no_grader, passes_untouched, solution_fails, flaky, grader_broken or leak.
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
	// Output is what the grader or the solution printed.
	Output string `json:"output,omitempty"`
}

// A Checkup is what checking one task found.
type Checkup struct {
	Task string `json:"task"`
	// HasSolution says whether the task was shown to be solvable.
	HasSolution bool   `json:"has_solution"`
	Flaws       []Flaw `json:"flaws"`
}

// Check tries the selected tasks' graders in the real sandbox, so many times
// each, under each overlay of the selected variants. It calls no model. Done
// is called concurrently, as each task ends. The error is the machine's or ctx's.
func (e *Experiment) Check(ctx context.Context, machine *Machine, s Selection, repeats, workers int, done func(Checkup)) ([]Checkup, error) {
	variants, picked, err := s.Pick(e)
	if err != nil || len(variants) == 0 {
		return nil, err
	}
	var overlaid []*matrix.Variant // the first variant of each overlay
	for _, i := range variants {
		if v := &e.Variants[i]; !slices.ContainsFunc(overlaid, func(other *matrix.Variant) bool { return other.Overlay == v.Overlay }) {
			overlaid = append(overlaid, v)
		}
	}
	rules := e.Rules(&results.Plan{})
	if e.Campaign.Reviewer != nil { // it may be a model's client
		rules.Sandbox.Network, rules.Sandbox.PassEnv = campaign.NetworkOff, nil
	}
	checkups := make([]Checkup, len(picked))
	return checkups, Each(ctx, workers, len(picked), func(i int) error {
		task := &e.Tasks[picked[i]]
		c := &checker{runner: &Runner{Machine: machine}, repeats: repeats, flaws: []Flaw{}}
		for _, variant := range overlaid {
			c.job = &Job{Rules: rules, Variant: variant, Task: task}
			if err := c.run(ctx); err != nil {
				return err
			}
		}
		checkups[i] = Checkup{task.Name, task.Solution != "", c.flaws}
		done(checkups[i])
		return nil
	})
}

// A checker checks one task.
type checker struct {
	runner  *Runner
	job     *Job
	repeats int
	flaws   []Flaw
}

func (c *checker) flaw(kind, reason, output string) {
	if slices.ContainsFunc(c.flaws, func(f Flaw) bool { return strings.HasPrefix(f.Reason, reason) }) {
		return
	}
	if v := c.job.Variant; v.Overlay != "" {
		reason += " (environment " + v.Dimensions[campaign.DimEnvironment] + ")"
	}
	c.flaws = append(c.flaws, Flaw{kind, reason, strings.TrimSpace(output)})
}

func (c *checker) run(ctx context.Context) error {
	job := c.job
	if job.Task.Verifier == "" && job.Variant.Reviewer == nil {
		if len(job.Metrics)+len(job.Judges) == 0 {
			c.flaw("no_grader", "it has no verify.sh, so its trials would be ungraded", "")
		}
		_, _, err := c.try(ctx, false, true)
		return err
	}
	err := c.expect(ctx, false, "passes_untouched", "the untouched workspace")
	if err == nil && job.Task.Solution != "" {
		err = c.expect(ctx, true, "solution_fails", "the solution")
	}
	return err
}

// expect requires that the grader pass the solution each time, or never pass
// the untouched workspace.
func (c *checker) expect(ctx context.Context, solved bool, kind, subject string) error {
	wrong, output := 0, ""
	for i := range c.repeats {
		verdict, graded, err := c.try(ctx, solved, i == 0)
		if err != nil || !graded {
			return err
		}
		if verdict.Passed != solved {
			wrong, output = wrong+1, verdict.Output+verdict.Reason
		}
	}
	did := map[bool]string{false: "passes", true: "fails"}[solved]
	if wrong == c.repeats {
		c.flaw(kind, subject+" "+did, output)
	} else if wrong > 0 {
		c.flaw("flaky", fmt.Sprintf("the grader disagrees with itself: %s %s %d times in %d", subject, did, wrong, c.repeats), output)
	}
	return nil
}

// try grades a fresh workspace, solved or untouched, and may search it for the
// answer. Graded is false if a flaw stood in the way.
func (c *checker) try(ctx context.Context, solved, search bool) (verdict grade.Verdict, graded bool, err error) {
	job := c.job
	s, err := c.runner.newStage(ctx, job, &agent.Program{})
	if err != nil {
		if ctx.Err() == nil {
			c.flaw("grader_broken", "its workspace cannot be made: "+err.Error(), "")
		}
		return verdict, false, errors.Join(ctx.Err(), s.close(""))
	}
	defer func() { err = errors.Join(err, s.close("")) }()

	var answer string
	if solved {
		if answer, err = grade.Solve(ctx, s.box, job.Task, s.env, max(job.timeout(), job.Task.VerifyTimeout)); err != nil {
			c.flaw("solution_fails", err.Error(), answer)
			return verdict, false, ctx.Err()
		}
		if !job.Task.KeepServices {
			if err := s.box.Kill(); err != nil {
				return verdict, false, err
			}
		}
	}
	if search {
		for _, leak := range s.leaks(ctx, solved) {
			c.flaw("leak", leak, "")
		}
	}
	switch {
	case job.Variant.Reviewer != nil:
		verdict, _, err = s.runReviewer(ctx, 1, answer)
	case job.Task.Verifier != "":
		verdict, err = s.runVerifier(ctx)
	}
	if err != nil {
		c.flaw("grader_broken", err.Error(), verdict.Output)
	} else if verdict.Note != "" && solved {
		c.flaw("grader_broken", verdict.Note, "")
	}
	return verdict, err == nil, ctx.Err()
}
