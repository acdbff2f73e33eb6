package grade

import (
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bakeoff/bakeoff/tasks"
	"github.com/bakeoff/bakeoff/worker/sandbox"
)

func TestVerifierThatCannotStartIsAnError(t *testing.T) {
	boxes, err := sandbox.Open(t.Context(), sandbox.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer boxes.Close()
	box, err := boxes.New(t.Context(), sandbox.Spec{})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	for script, wantErr := range map[string]string{
		"#!/no/such/shell\n":                         "cannot start",
		"#!/usr/bin/env no-such-shell\n":             "no-such-shell is not on",
		"#!/usr/bin/env sh\n/usr/bin/env its-work\n": "", // the work's own status 127
	} {
		task := &tasks.Task{Dir: t.TempDir(), VerifyTimeout: time.Minute}
		task.Verifier = task.Dir + "/verify.sh"
		if err := os.WriteFile(task.Verifier, []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
		v, err := Verify(t.Context(), box, task, nil)
		if v.Passed || (err == nil) != (wantErr == "") || err != nil && !strings.Contains(err.Error(), wantErr) {
			t.Errorf("%q: %+v, %v", script, v, err)
		}
	}
}

func TestRewards(t *testing.T) {
	for text, want := range map[string]map[string]float64{
		"1\n": {"reward": 1}, " 0.5 ": {"reward": 0.5}, `{"a": 1, "b": 0}`: {"a": 1, "b": 0},
		"": nil, "NaN": nil, "yes": nil, "{}": nil, `{"a": null}`: nil, `{"a": "1"}`: nil,
	} {
		if got, err := parseRewards([]byte(text)); !maps.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	if fullReward(map[string]float64{"a": 1, "b": 0.9}) || !fullReward(map[string]float64{"reward": 1, "b": 0}) {
		t.Error(`"reward" must decide, or else the least`)
	}
}
