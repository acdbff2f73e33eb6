package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/worker/simmodel"
)

// A lab is where one row runs at one size. As in a test, a failure ends the row
// at once, so that rows read as plain lists of steps.
type lab struct {
	*options
	ctx context.Context
	// dir is the row's own folder, in which commands run and paths start.
	// shared holds what is too slow to make for each row.
	dir, shared string
	model       *simmodel.Server
}

// A failure is the panic that ends a row.
type failure struct{ error }

func (o *options) try(ctx context.Context, root string, r row, n int) (_ result, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p.error
		default:
			panic(p)
		}
	}()
	l := &lab{options: o, ctx: ctx, dir: filepath.Join(root, fmt.Sprint(r.name, "-", n)), shared: filepath.Join(root, "shared")}
	check(os.MkdirAll(l.path("home"), 0o777))
	l.model = must(simmodel.Start(simmodel.Config{}))
	defer l.model.Close()
	return r.run(l, n), nil
}

func check(err error) {
	if err != nil {
		panic(failure{error: err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// expect fails the row unless a figure is as it should be.
func expect[T comparable](what string, got, want T) {
	if got != want {
		check(fmt.Errorf("%s: got %v, want %v", what, got, want))
	}
}

func (l *lab) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(l.dir, name)
}

// write makes a file and its folders. One that starts with #! is executable.
func (l *lab) write(name, content string) {
	mode := os.FileMode(0o666)
	if strings.HasPrefix(content, "#!") {
		mode = 0o777
	}
	check(os.MkdirAll(filepath.Dir(l.path(name)), 0o777))
	check(os.WriteFile(l.path(name), []byte(content), mode))
}

// create writes a file that may be too large to hold, and returns its name.
func (l *lab) create(name string, content func(io.Writer)) string {
	f := must(os.Create(l.path(name)))
	defer f.Close()
	w := bufio.NewWriter(f)
	content(w)
	check(w.Flush())
	check(f.Sync())
	return name
}

func (l *lab) read(name string) string { return string(must(os.ReadFile(l.path(name)))) }

// holds fails the row unless a file has some text in it.
func (l *lab) holds(name, text string) {
	expect(name+" holds "+text, strings.Contains(l.read(name), text), true)
}

// summarizes returns the check that a summary covers n trials.
func (l *lab) summarizes(summary string, n int) func() {
	return func() { expect("trials in the summary", int(l.json(summary, "trials.#").Int()), n) }
}

// json returns a value from a JSON file.
func (l *lab) json(name, path string) gjson.Result { return gjson.Get(l.read(name), path) }

func (l *lab) glob(pattern string) []string { return must(filepath.Glob(l.path(pattern))) }

// remover returns a function that moves a file or a folder out of the way.
// Nothing is deleted until the benchmark ends, since some file systems are slow
// to make files for a minute after many were deleted.
func (l *lab) remover(name string) func() {
	return func() {
		if err := os.Rename(l.path(name), l.path("old-"+rand.Text())); !errors.Is(err, fs.ErrNotExist) {
			check(err)
		}
	}
}

// size returns the bytes in a file, or in all the files under a folder.
func (l *lab) size(name string) (total int64) {
	check(filepath.WalkDir(l.path(name), func(_ string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			total += must(e.Info()).Size()
		}
		return err
	}))
	return total
}

func (l *lab) bakeoff(args ...string) command { return command{program: l.Bakeoff, args: args} }

func (l *lab) calibra(args ...string) command { return command{program: l.Calibra, args: args} }

// fresh returns the command that runs the lab's campaign from nothing. All n of
// its trials must pass.
func (l *lab) fresh(program string, n, workers int) command {
	c := command{program: program, args: []string{"run", "campaign.toml", "--workers", strconv.Itoa(workers)}}
	return c.between(l.remover("results"), func() {
		failed := func(path string) bool { return !l.json(path, "calibra.verified").Bool() }
		passed := slices.DeleteFunc(l.glob("results/bench/*/*.json"), failed)
		expect(filepath.Base(program)+": trials that passed", len(passed), n)
	})
}

// How long a measurement may have taken and still be repeated, alone and beside a peer.
const (
	patience     = 5 * time.Second
	peerPatience = time.Minute
)

// repeat takes a measurement up to Runs times, for as long as its patience lasts.
func (l *lab) repeat(measure func() usage) (runs []usage) {
	start := time.Now()
	for len(runs) == 0 || len(runs) < l.Runs && time.Since(start) < patience {
		runs = append(runs, measure())
	}
	return runs
}

func (l *lab) median(measure func() usage) usage { return middle(l.repeat(measure)) }

func middle(runs []usage) usage {
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.Wall, b.Wall) })
	return runs[len(runs)/2]
}

// inTurns measures Bakeoff and a peer by turns, since a machine's speed drifts while
// a slow peer runs.
func (l *lab) inTurns(ours, peer func() usage) result {
	var ourRuns, peerRuns []usage
	start := time.Now()
	for len(peerRuns) == 0 || len(peerRuns) < l.Runs && time.Since(start) < peerPatience {
		ourRuns = append(ourRuns, l.repeat(ours)...)
		peerRuns = append(peerRuns, l.repeat(peer)...)
	}
	return result{ours: middle(ourRuns), peer: middle(peerRuns)}
}

// beside returns the usages of the median runs of Bakeoff and of a peer, which need not be installed.
func (l *lab) beside(ours, peer command) result {
	if peer.program == "" {
		return result{ours: l.time(ours)}
	}
	return l.inTurns(func() usage { return l.once(ours) }, func() usage { return l.once(peer) })
}

// time returns the usage of a command's median run.
func (l *lab) time(c command) usage {
	if c.program == "" {
		return usage{}
	}
	return l.median(func() usage { return l.once(c) })
}

// clock returns the median time of f.
func (l *lab) clock(f func()) time.Duration {
	return l.median(func() usage {
		start := time.Now()
		f()
		return usage{Wall: time.Since(start)}
	}).Wall
}

// once runs a command, and fails the row unless it does its work.
func (l *lab) once(c command) usage {
	if c.before != nil {
		c.before()
	}
	u := l.start(c).wait()
	if c.after != nil {
		c.after()
	}
	return u
}

// start gives a command a home of its own and none of the user's variables, so
// that no program can find a real key.
func (l *lab) start(c command) *process {
	p := &process{command: c, lab: l}
	p.cmd = exec.CommandContext(l.ctx, must(os.Executable()), append([]string{"-launch", c.program}, c.args...)...)
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(os.Interrupt) }
	p.cmd.Dir = l.dir
	p.cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + l.path("home"), "TMPDIR=" + os.TempDir(), "OPENAI_API_KEY=dummy",
		"PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "LITELLM_LOCAL_MODEL_COST_MAP=True",
	}
	output := must(os.Create(l.path("output")))
	defer output.Close()
	p.cmd.Stdout = &p.report
	p.cmd.Stderr = output
	check(p.cmd.Start())
	return p
}
