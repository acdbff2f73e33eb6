// Bakeoff runs coding agents on your tasks and says which variant wins, by how
// much, at what cost and how surely. See the README and docs/ for the manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/campaign/crash"
	"github.com/bakeoff/bakeoff/campaign/source"
)

// app is what every command is given.
type app struct {
	// Stdout carries the document; Stderr carries progress and diagnostics.
	Stdout, Stderr io.Writer
	Verbose        bool
	Log            zerolog.Logger
}

// say prints a message on standard error.
func (a *app) say(message string) { fmt.Fprintln(a.Stderr, render.Safe(message)) }

// warn prints findings that do not stop a command.
func (a *app) warn(warnings source.Findings) {
	const shown = 10
	for i, w := range warnings {
		if i == shown && !a.Verbose {
			fmt.Fprintf(a.Stderr, "warning: %d more; -v shows them\n", len(warnings)-shown)
			return
		}
		fmt.Fprintln(a.Stderr, "warning:", w.Error())
	}
}

func main() { start() }

// start runs the command line, to which tests add a command, and exits.
func start(more ...kong.Option) {
	crash.Fatal = func(err error) { os.Exit(int(finish(err))) }
	defer crash.Catch()
	paceCollector()
	os.Exit(int(execute(os.Args[1:], more)))
}

// execute runs one command line and returns its exit code.
func execute(args []string, more []kong.Option) exitCode {
	var line cli
	parser := newParser(&line, more...)
	complete(parser)
	parsed, err := parser.Parse(args)
	if err != nil {
		return finish(usageError(err))
	}
	log, err := newLogger(os.Stderr, os.Getenv("BAKEOFF_LOG"))
	if err != nil {
		return finish(withExit(exitUsage, err))
	}

	if err := guardOutputs(parsed); err != nil {
		return finish(err)
	}

	// The first signal asks the command to stop; the second ends the process.
	stops := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		stops = append(stops, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stops...)
	defer stop()
	context.AfterFunc(ctx, stop)

	parsed.BindTo(ctx, (*context.Context)(nil))
	return finish(parsed.Run(&app{Stdout: os.Stdout, Stderr: os.Stderr, Verbose: line.Verbose, Log: log}))
}

// finish prints what err has to say and returns its exit code.
func finish(err error) exitCode {
	switch {
	case err == nil || err.Error() == "":
	case err.Error() == context.Canceled.Error():
		fmt.Fprintln(os.Stderr, "bakeoff: interrupted")
	default:
		fmt.Fprintln(os.Stderr, "bakeoff:", render.SafeText(err.Error()))
	}
	return codeOf(err)
}

// usageError points a wrong command line to the nearest help page.
func usageError(err error) error {
	help := "bakeoff --help"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context.Selected() != nil {
		help = "--help"
		for n := parse.Context.Selected(); n != nil; n = n.Parent { // FullPath would list the aliases
			help = n.Name + " " + help
		}
	}
	return withExit(exitUsage, fmt.Errorf("%w\nSee: %s", err, help))
}
