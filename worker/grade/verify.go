package grade

import (
	"context"

	"github.com/bakeoff/bakeoff/tasks"
	"github.com/bakeoff/bakeoff/worker/sandbox"
)

// Verify runs a task's verifier in the workspace. Only the verifier sees the
// task's folder. Env adds to the box's variables.
func Verify(ctx context.Context, box *sandbox.Box, task *tasks.Task, env []string) (Verdict, error) {
	if task.Harbor != nil {
		return verifyHarbor(ctx, box, task, env)
	}
	r, err := run(ctx, box, "verifier", sandbox.Command{
		Args: []string{task.Verifier}, Env: env, Reveal: reveal(append([]string{task.Dir}, task.Linked...)...), Timeout: task.VerifyTimeout, Combined: true,
	})
	v := Verdict{Output: string(r.Stdout)}
	if err != nil {
		return v, err
	}
	if v.Passed = r.OK(); r.End != sandbox.Exited {
		v.Reason = "the verifier " + r.String()
	}
	return v, nil
}
