package grade

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/tasks"
	"github.com/bakeoff/bakeoff/worker/sandbox"
)

const (
	rewardJSON    = "/logs/verifier/reward.json"
	rewardText    = "/logs/verifier/reward.txt"
	maxRewardFile = 64 << 10
)

// verifyHarbor follows Harbor's contract, in which a file decides and the exit
// status does not.
func verifyHarbor(ctx context.Context, box *sandbox.Box, task *tasks.Task, env []string) (Verdict, error) {
	// A reward that the agent wrote for itself must not be there to be read.
	cleared, err := run(ctx, box, "verifier", sandbox.Command{
		Args: []string{"/bin/sh", "-c", "rm -rf " + rewardJSON + " " + rewardText + " && mkdir -p /logs/verifier && chmod 777 /logs/verifier"},
		User: "0", Timeout: task.VerifyTimeout, Combined: true,
	})
	if err == nil && !cleared.OK() {
		err = fmt.Errorf("clearing /logs/verifier %s", cleared)
	}
	if err != nil {
		return Verdict{Output: string(cleared.Stdout)}, err
	}

	r, err := run(ctx, box, "verifier", sandbox.Command{
		Args: []string{"bash", "/tests/" + filepath.Base(task.Verifier)}, Env: env, User: task.Harbor.VerifierUser,
		Reveal:  []sandbox.Mount{{Path: filepath.Dir(task.Verifier), At: "/tests"}},
		Timeout: task.VerifyTimeout, Combined: true,
	})
	v := Verdict{Output: string(r.Stdout)}
	if err != nil {
		return v, err
	}
	if r.End != sandbox.Exited {
		v.Reason = "the verifier " + r.String()
		return v, nil
	}
	data, err := box.ReadFile(ctx, rewardJSON, maxRewardFile)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = box.ReadFile(ctx, rewardText, maxRewardFile)
	}
	if err != nil {
		return v, fmt.Errorf("the verifier left no reward: %w", err)
	}
	if v.Scores, err = parseRewards(data); err != nil {
		return v, fmt.Errorf("the verifier's reward: %w", err)
	}
	v.Passed = fullReward(v.Scores)
	return v, nil
}

// parseRewards reads one number, or a flat object of numbers.
func parseRewards(data []byte) (map[string]float64, error) {
	data = bytes.TrimSpace(data)
	if n, err := strconv.ParseFloat(string(data), 64); err == nil && results.Of(n).Known {
		return map[string]float64{"reward": n}, nil
	}
	var named map[string]*float64
	if err := json.Unmarshal(data, &named); err != nil || len(named) == 0 || slices.Contains(slices.Collect(maps.Values(named)), nil) {
		return nil, fmt.Errorf("%.60q is neither a number nor an object of numbers", data)
	}
	rewards := map[string]float64{}
	for name, n := range named {
		rewards[name] = *n
	}
	return rewards, nil
}

// fullReward reports whether "reward" is at least 1 or, without one, all are.
func fullReward(rewards map[string]float64) bool {
	if reward, ok := rewards["reward"]; ok {
		return reward >= 1
	}
	return slices.Min(slices.Collect(maps.Values(rewards))) >= 1
}
