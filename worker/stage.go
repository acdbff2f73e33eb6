package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/tasks"
	"github.com/bakeoff/bakeoff/worker/agent"
	"github.com/bakeoff/bakeoff/worker/sandbox"
	"github.com/bakeoff/bakeoff/worker/workspace"
)

// A stage is a box whose workspace is ready for an agent or a grader.
type stage struct {
	job       *Job
	box       *sandbox.Box
	workspace *workspace.Workspace
	// env holds the task's variables.
	env []string
}

// newStage does all that precedes the trial's clock.
func (r *Runner) newStage(ctx context.Context, job *Job, program *agent.Program) (_ *stage, err error) {
	box, err := r.Machine.newBox(ctx, boxSpec(job, program))
	if err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, box.Close())
		}
	}()
	s := &stage{job: job, box: box, env: job.Task.Environ(box.Getenv)}
	s.workspace, err = workspace.Fill(box.Dir(), workspace.Source{
		Layers: []string{job.Task.EnvDir, job.Variant.Overlay}, Instructions: job.Variant.Instructions, Digested: job.Digested,
	})
	if err != nil {
		return nil, fmt.Errorf("fill the workspace: %w", err)
	}
	if h := job.Task.Harbor; h != nil && h.Healthcheck != nil {
		return s, s.awaitHealth(ctx, h.Healthcheck)
	}
	return s, nil
}

// variant returns the job's variant with what its task adds for the agent.
func (s *stage) variant() *matrix.Variant {
	v := *s.job.Variant
	if len(s.env) > 0 {
		v.Env = map[string]string{}
		for _, pair := range s.env {
			name, value, _ := strings.Cut(pair, "=")
			v.Env[name] = value
		}
		maps.Copy(v.Env, s.job.Variant.Env)
	}
	if h := s.job.Task.Harbor; h != nil {
		v.MCP = slices.Concat(v.MCP, h.MCP)
	}
	return &v
}

// awaitHealth waits for the services of a Harbor task's image.
func (s *stage) awaitHealth(ctx context.Context, h *tasks.Healthcheck) error {
	for start, failures := time.Now(), 0; ; {
		r, err := s.box.Run(ctx, sandbox.Command{Args: []string{"/bin/sh", "-c", h.Command}, Env: s.env, Timeout: h.Timeout})
		if err != nil || r.OK() {
			return err
		}
		if time.Since(start) >= h.StartPeriod {
			if failures++; failures >= h.Retries {
				return fmt.Errorf("the task's healthcheck %s", r)
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(h.Interval):
		}
	}
}

// close ends the stage. If keepIn is set, the workspace is moved there.
func (s *stage) close(keepIn string) error {
	if s == nil {
		return nil
	}
	var err error
	if keepIn != "" {
		kept := strings.TrimSuffix(results.TrialPath(keepIn, s.job.Key()), ".json")
		err = errors.Join(s.box.Kill(), os.MkdirAll(filepath.Dir(kept), 0o700), os.Rename(s.box.Dir(), kept))
	}
	return errors.Join(err, s.box.Close())
}
