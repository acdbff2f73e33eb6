//go:build integration && linux

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestKilled200Times(t *testing.T) { killAtRandom(t, 200) }

// The results lie on a small disk in a mount namespace of the test's own.
func TestFullDiskStopsCleanly(t *testing.T) {
	t.Parallel()
	p := newProject(t, 100, []string{"good"}, []string{"FILE=main.txt WANT=hello"})
	p.check(os.Mkdir(p.dir+"/small", 0o777))
	cmd := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c",
		`mount -t tmpfs -o size=640k tmpfs small && { bakeoff run c.toml --output small --workers 2; code=$?; cp -a small results; exit $code; }`)
	cmd.Dir = p.dir
	said, _ := cmd.CombinedOutput()
	kept := len(p.verdicts("results"))
	if cmd.ProcessState.ExitCode() != 4 || !strings.Contains(string(said), "is full") || kept == 0 || len(p.calls.since(0)) != 3*kept {
		t.Fatalf("%v, with %d trials kept of %d calls:\n%s", cmd.ProcessState, kept, len(p.calls.since(0)), said)
	}
	p.run(0, "--resume", "--workers", "2")
	if calls := len(p.calls.since(0)); calls != 300 {
		t.Errorf("100 trials took %d calls", calls)
	}
}

func TestCheckSearchesHistory(t *testing.T) { runScripts(t, "testdata/integration/check") }
