package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/simmodel"
)

// A project is a campaign on disk, named c, with a simulated model to call.
type project struct {
	t     *testing.T
	dir   string
	model *simmodel.Server
	calls *callLog
}

// A callLog notes the seed of each call, which tells the trial that made it.
type callLog struct {
	mu    sync.Mutex
	seeds []uint32
	// dropped bounds the tokens at which the calls that were cut or hung are booked.
	dropped int64
}

func (l *callLog) Write(line []byte) (int, error) {
	var entry struct {
		Fault string
		Body  struct{ Seed uint32 }
	}
	err := json.Unmarshal(line, &entry)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seeds = append(l.seeds, entry.Body.Seed)
	if entry.Fault == simmodel.Cut || entry.Fault == simmodel.Hang {
		const bytesPerToken, longestReply = 4, 2000
		l.dropped += int64(len(line)+longestReply) / bytesPerToken
	}
	return len(line), err
}

func (l *callLog) since(n int) []uint32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seeds[n:]
}

func (l *callLog) droppedTokens() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dropped
}

// newProject writes a campaign with one task for each prompt. A task passes if
// main.txt says hello.
func newProject(t *testing.T, repeat int, models, prompts []string) *project {
	p := &project{t: t, dir: t.TempDir(), calls: &callLog{}}
	var err error
	p.model, err = simmodel.Start(simmodel.Config{Log: p.calls})
	p.check(err)
	t.Cleanup(p.model.Close)
	config := fmt.Sprintf("[campaign]\nname = 'c'\ntasks_dir = 'tasks'\nrepeat = %d\n[retry]\nbackoff_base_s = 0.01\n", repeat)
	for _, model := range models {
		config += fmt.Sprintf("[[matrix.model]]\nprovider = 'generic'\nmodel = %[1]q\nlabel = %[1]q\nbase_url = %q\n", model, p.model.URL)
	}
	p.write("c.toml", config)
	for i, prompt := range prompts {
		task := fmt.Sprintf("tasks/t%d/", i)
		p.write(task+"task.md", prompt)
		p.write(task+"env/main.txt", "placeholder\n")
		p.write(task+"verify.sh", "#!/bin/sh\ngrep -qx hello main.txt\n")
	}
	p.check(os.Mkdir(p.dir+"/tmp", 0o777))
	return p
}

func (p *project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) write(name, text string) {
	path := filepath.Join(p.dir, name)
	p.check(os.MkdirAll(filepath.Dir(path), 0o777))
	p.check(os.WriteFile(path, []byte(text), 0o777))
}

// start begins bakeoff run c.toml, and returns its standard error to read once
// it has ended.
func (p *project) start(args ...string) (*exec.Cmd, *bytes.Buffer) {
	return p.startCommand(append([]string{"run", "c.toml"}, args...)...)
}

func (p *project) startCommand(args ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd := exec.Command("bakeoff", args...)
	stderr := &bytes.Buffer{}
	cmd.Dir = p.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + p.dir + "/tmp"}
	cmd.Stderr = stderr
	p.check(cmd.Start())
	p.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd, stderr
}

func (p *project) run(want int, args ...string) string {
	p.t.Helper()
	cmd, stderr := p.start(args...)
	return p.wait(cmd, stderr, want)
}

func (p *project) wait(cmd *exec.Cmd, stderr *bytes.Buffer, want int) string {
	p.t.Helper()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want {
		p.t.Fatalf("%v: %v, want exit code %d\n%s", cmd.Args, err, want, stderr)
	}
	return stderr.String()
}

func (p *project) load(output string) *results.Folder {
	p.t.Helper()
	c, err := results.Load(filepath.Join(p.dir, output, "c"))
	if os.IsNotExist(err) {
		return &results.Folder{}
	}
	p.check(err)
	if len(c.Unreadable) > 0 {
		p.t.Fatalf("unreadable trials: %v", c.Unreadable)
	}
	return c
}

func (p *project) verdicts(output string) map[results.Key]results.Status {
	p.t.Helper()
	verdicts := map[results.Key]results.Status{}
	for _, row := range p.load(output).Rows {
		verdicts[row.Key] = row.Status
	}
	return verdicts
}

// until polls for a condition, and reports whether it came about in time.
func until(limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// sleeper returns a command line that no other test's process has.
func sleeper() string { return fmt.Sprintf("sleep 900.%d", rand.Uint32()) }

// alive reports whether a process has the given command line. Without /proc,
// none is seen.
func alive(command string) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); string(line) == strings.ReplaceAll(command, " ", "\x00")+"\x00" {
			return true
		}
	}
	return false
}

func (p *project) checkNothingLeft(command string) {
	p.t.Helper()
	if !until(10*time.Second, func() bool { return !alive(command) }) {
		p.t.Errorf("%q is still running", command)
	}
	for _, dir := range []string{"tmp", "results/c/.bakeoff/tmp", "results/c/.bakeoff/held"} {
		if left, _ := os.ReadDir(filepath.Join(p.dir, dir)); len(left) > 0 {
			p.t.Errorf("%s still holds %v", dir, left)
		}
	}
}

func TestKilledAtRandom(t *testing.T) { killAtRandom(t, 12) }

// killAtRandom kills a run again and again amid a provider's faults.
func killAtRandom(t *testing.T, kills int) {
	t.Parallel()
	const greet, mostCalls = "FILE=main.txt WANT=hello", 30
	daemon := sleeper()
	// There are ten trials for each kill, so the campaign outlasts them.
	leavesDaemon := "RUN echo hello > main.txt; " + daemon + " > /dev/null 2>&1 &"
	p := newProject(t, kills, []string{"p30", "p70"}, []string{greet, greet, greet, greet, leavesDaemon})
	p.run(0, "--workers", "4", "--output", "calm")
	served := p.model.Stats().Usage.Total()

	faults := []simmodel.Fault{
		{Kind: simmodel.Throttle, Rate: 0.03, Wait: time.Millisecond}, {Kind: simmodel.Broken, Rate: 0.02},
		{Kind: simmodel.Cut, Rate: 0.02}, {Kind: simmodel.Hang, Rate: 0.02},
	}
	p.model.SetFaults(faults...)
	random := rand.New(rand.NewPCG(7, 7))
	reported := regexp.MustCompile(`\] (passed|failed) +(\S+) / (\S+) #(\d+)`)
	// finished has, for each finished trial's seed, the calls made before it was seen.
	finished := map[uint32]int{}
	for range kills {
		calls := len(p.calls.since(0))
		wanted := random.IntN(mostCalls)
		cmd, stderr := p.start("--workers", "4", "--resume")
		until(2*time.Second, func() bool { return len(p.calls.since(calls)) >= wanted })
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		_ = cmd.Process.Kill() // it may have finished
		_ = cmd.Wait()

		stored := p.verdicts("results")
		for _, m := range reported.FindAllStringSubmatch(stderr.String(), -1) {
			repeat, _ := strconv.Atoi(m[4])
			if key := (results.Key{Task: m[2], Variant: m[3] + "_default_none_none_base", Repeat: repeat}); string(stored[key]) != m[1] {
				t.Fatalf("%v was reported as %s, and is stored as %q", key, m[1], stored[key])
			}
		}
		for key, status := range stored {
			if seed := matrix.Seed(42, key.Task, key.Variant, key.Repeat); status.Scored() && finished[seed] == 0 {
				finished[seed] = len(p.calls.since(0))
			}
		}
	}
	p.model.SetFaults(faults[0]) // the others take seconds or minutes to get past
	p.run(0, "--workers", "4", "--resume")

	if diff := cmp.Diff(p.verdicts("calm"), p.verdicts("results")); diff != "" || len(finished) == 0 {
		t.Errorf("%d trials finished amid the kills; verdicts (-calm +killed):\n%s", len(finished), diff)
	}
	for i, seed := range p.calls.since(0) {
		if seen := finished[seed]; seen > 0 && i >= seen {
			t.Fatalf("the trial with seed %d was bought again", seed)
		}
	}
	var kept int64
	for _, row := range p.load("results").Rows {
		kept += row.Usage.Total()
	}
	spend, err := results.ReadSpend(p.dir + "/results/c")
	served = p.model.Stats().Usage.Total() - served
	dropped := p.calls.droppedTokens()
	if err != nil || spend.Tokens < kept || spend.Tokens > served+dropped {
		t.Errorf("the ledger has %d tokens (%v); the trials hold %d, %d were served, and at most %d dropped", spend.Tokens, err, kept, served, dropped)
	}
	p.checkNothingLeft(daemon)
}

func TestInterruptKeepsWhatFinished(t *testing.T) {
	t.Parallel()
	stuck := sleeper()
	p := newProject(t, 1, []string{"good"}, []string{"FILE=main.txt WANT=hello", "RUN " + stuck})
	cmd, stderr := p.start("--workers", "2")
	if !until(time.Minute, func() bool { return len(p.verdicts("results")) == 1 && len(p.calls.since(0)) == 4 }) {
		t.Fatal("the first trial never finished")
	}
	if refusal := p.run(4, "--resume"); !strings.Contains(refusal, fmt.Sprintf("locked by another run (process %d", cmd.Process.Pid)) {
		t.Errorf("a second run said: %s", refusal)
	}

	p.check(cmd.Process.Signal(os.Interrupt))
	if said := p.wait(cmd, stderr, 130); !strings.Contains(said, "1 of 2 trials are done and kept, and --resume continues") {
		t.Errorf("it said: %s", said)
	}
	if verdicts := p.verdicts("results"); len(verdicts) != 1 {
		t.Errorf("stored %v, want the finished trial alone", verdicts)
	}
	// The attempt that was cut off is paid for, so it waits to join its trial's history.
	if held := results.HeldKeys(p.dir + "/results/c"); len(held) != 1 {
		t.Errorf("holds %v, want the interrupted attempt", held)
	}
	p.check(os.RemoveAll(p.dir + "/results/c/.bakeoff/held"))
	p.checkNothingLeft(stuck)
}

func TestKillDuringGradingBuysNothingTwice(t *testing.T) {
	t.Parallel()
	stuck := sleeper()
	p := newProject(t, 1, []string{"good"}, []string{"FILE=main.txt WANT=hello"})
	p.write("tasks/t0/verify.sh", "#!/bin/sh\n"+stuck+"\n")
	cmd, stderr := p.start()
	if !until(time.Minute, func() bool { return len(results.HeldKeys(p.dir+"/results/c")) == 1 }) {
		t.Fatal("the attempt was never held")
	}
	p.check(cmd.Process.Kill())
	p.wait(cmd, stderr, -1)

	p.write("tasks/t0/verify.sh", "#!/bin/sh\ngrep -qx hello main.txt\n")
	if said := p.run(0, "--resume"); !strings.Contains(said, "its grading did not finish") || len(p.calls.since(0)) != 3 {
		t.Errorf("after %d calls, resume said: %s", len(p.calls.since(0)), said)
	}
	p.checkNothingLeft(stuck)
}

func TestRaceDecidesAlikeHoweverItRuns(t *testing.T) {
	t.Parallel()
	const greet = "FILE=main.txt WANT=hello"
	p := newProject(t, 12, []string{"p95", "p40", "p5"}, []string{greet, greet, greet, greet, greet, greet})
	p.run(0, "--race", "--output", "serial")
	want := p.load("serial").Plan.Race.Drops
	if ran := len(p.verdicts("serial")); len(want) != 2 || ran > 150 {
		t.Fatalf("drops %v after %d of 216 trials", want, ran)
	}

	calls := len(p.calls.since(0))
	cmd, stderr := p.start("--race", "--workers", "7")
	until(time.Minute, func() bool { return len(p.calls.since(calls)) > 40 })
	p.check(cmd.Process.Kill())
	p.wait(cmd, stderr, -1)
	p.run(0, "--race", "--workers", "3", "--resume")
	if diff := cmp.Diff(want, p.load("results").Plan.Race.Drops); diff != "" {
		t.Errorf("drops (-serial +parallel and killed):\n%s", diff)
	}
}
