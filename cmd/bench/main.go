// Bench times the real bakeoff binary, with its defaults, beside a floor and any
// peers that are installed. docs/performance.md has the method and the figures.
//
// A row is one entry in a rows_*.go table: a function that sets up work of a
// given size in a lab, times it, and checks that the work was done.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
)

// options are the command line.
type options struct {
	Rows      *regexp.Regexp `arg:"" optional:"" help:"Run the rows whose names match this pattern (default: all but the slow ones)."`
	Sizes     []string       `enum:"small,usual,large" default:"usual" help:"The sizes to run: small (a tenth), usual, large (ten times)."`
	Runs      int            `default:"3" help:"Report the median of this many runs; of fewer, past 5 s (a minute with a peer)."`
	Bakeoff   string         `type:"existingfile" placeholder:"PATH" help:"Time this binary instead of building one."`
	Calibra   string         `type:"existingfile" placeholder:"PATH" help:"Also time this Calibra."`
	Promptfoo string         `type:"existingfile" placeholder:"PATH" help:"Also time this promptfoo."`
	Keep      bool           `help:"Keep the files, to profile a command on them."`
	List      bool           `help:"List the rows and their targets."`
}

// helpers are the roles in which the benchmark starts itself, by first argument.
var helpers = map[string]func(args []string) error{"-launch": launch, "-call": call}

func main() {
	if len(os.Args) > 1 && helpers[os.Args[1]] != nil {
		exit(helpers[os.Args[1]](os.Args[2:]))
	}
	var o options
	kong.Parse(&o, kong.Description("Time bakeoff beside a floor and its peers."))
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	exit(o.run(ctx, os.Stdout))
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func allRows() []row {
	return slices.Concat(runRows(), readRows(), webRows(), exchangeRows(), prepareRows(), screenRows(), mineRows(), clusterRows())
}

// run prints a line for each row and size. Work that was not done is an error;
// a missed target is not, since it depends on the machine.
func (o *options) run(ctx context.Context, w io.Writer) error {
	rows := slices.DeleteFunc(allRows(), func(r row) bool {
		return o.Rows == nil && r.slow && !o.List || o.Rows != nil && !o.Rows.MatchString(r.name)
	})
	if len(rows) == 0 {
		return errors.New("no row matches; --list names them")
	}
	if o.List {
		printList(w, rows)
		return nil
	}
	root, err := os.MkdirTemp("", "bakeoff-bench-")
	if err != nil {
		return err
	}
	if o.Keep {
		fmt.Fprintln(w, "Files are in", root)
	} else {
		defer os.RemoveAll(root) //nolint:errcheck // it is a temporary folder
	}
	if o.Bakeoff == "" {
		o.Bakeoff = filepath.Join(root, "bakeoff")
		build := exec.CommandContext(ctx, "go", "build", "-o", o.Bakeoff, "github.com/bakeoff/bakeoff/cmd/bakeoff")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build bakeoff: %w\n%s", err, out)
		}
	}

	printHeader(w)
	var failures []error
	for _, size := range o.Sizes {
		for _, r := range rows {
			n := r.scaled(size)
			if n == r.size && size != "usual" && slices.Contains(o.Sizes, "usual") {
				continue
			}
			result, err := o.try(ctx, root, r, n)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				failures = append(failures, fmt.Errorf("%s at size %d: %w", r.name, n, err))
			} else {
				printResult(w, r, n, result)
			}
		}
	}
	return errors.Join(failures...)
}
