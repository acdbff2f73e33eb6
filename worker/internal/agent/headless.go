package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/agents"
	"github.com/bakeoff/bakeoff/campaign/crash"
	"github.com/bakeoff/bakeoff/campaign/fileio"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/internal/sandbox"
)

// maxEvent bounds one line of a program's output, and its report.
const maxEvent = 64 << 20

// headless is a program that is run once for each prompt.
type headless struct {
	*outside
	task, answer string
	asked        bool
}

func startHeadless(ctx context.Context, job Job) (Agent, error) {
	o, err := prepare(ctx, job)
	if err != nil {
		return nil, err
	}
	return &headless{outside: o}, nil
}

func (h *headless) Close() error {
	h.mcp.close()
	return nil
}

func (h *headless) Ask(ctx context.Context, text string) (string, error) {
	// A program's own figures may or may not cover a conversation that it resumes.
	resume := h.asked && h.kind.Resume != nil && !h.Program.SelfReported
	switch {
	case !h.asked:
		h.task = text
		h.asked = true
	case resume:
		text = revise(text)
	default:
		text = fmt.Sprintf("%s\n\nYou have worked on this already, and answered:\n\n%s\n\n%s", h.task, h.answer, revise(text))
	}
	if h.Program.SelfReported && h.turns >= h.Variant.MaxTurns {
		return "", outOfTurns()
	}
	h.setup.MaxTurns = max(1, h.Variant.MaxTurns-h.turns-h.Session.Turn())
	command, err := launch(ctx, h.Box, h.Program.args, h.kind.Launch(&h.setup), h.Variant.Env)
	if err != nil {
		return "", err
	}
	if resume {
		command.Args = append(command.Args, h.kind.Resume...)
	}
	if h.Variant.Agent.Kind == campaign.KindCommand && h.setup.URL == "" {
		// It needs nothing of Bakeoff, so it runs on through a Ctrl-Z, and must not gain by that.
		command.Timeout = h.Session.Remaining()
	}

	var report agents.Report
	result, err := h.run(ctx, command, text, &report)
	if result.End == sandbox.TimedOut {
		err = h.expire(text, result)
	}
	_, _ = h.Log.Write(result.Stderr)
	h.answer = strings.TrimSpace(report.Answer)
	stop := h.endRound(ctx, text, &report)
	switch {
	case err != nil:
		return h.answer, err
	case stop != nil:
		return h.answer, stop
	}
	return h.answer, h.failure(result, &report)
}

// expire ends the session of a program that the sandbox stopped for time. It returns
// an error instead if a pause of Bakeoff's may have left the program at a full pipe.
func (h *headless) expire(prompt string, result sandbox.Result) error {
	const pipeHolds = 16 << 10
	paused := h.Session.Remaining() > time.Second/2
	if paused && max(len(prompt), len(result.Stdout), len(result.Stderr)) >= pipeHolds {
		return results.Faultf(results.ClassInfra, "the agent's time ran out while Bakeoff was stopped, and could not read its output")
	}
	h.Session.Expire()
	return nil
}

// failure says why the program did not answer, or is nil if it did.
func (h *headless) failure(result sandbox.Result, report *agents.Report) error {
	switch {
	case result.End == sandbox.OverLimit:
		return results.Faultf(results.ClassTask, "the agent %w", result.Limit)
	case report.OutOfTurns, result.End == sandbox.Exited && result.Code != 0 && result.Code == h.kind.OutOfTurnsCode:
		return outOfTurns()
	case report.Error != "":
		return h.classifyFailure(report.Error, true)
	case !result.OK():
		return h.classifyFailure(fmt.Sprintf("it %s%s", result, lastWords(result.Stderr)), false)
	}
	return nil
}

// run runs the program to its end, and fills in its report.
func (h *headless) run(ctx context.Context, c sandbox.Command, prompt string, report *agents.Report) (sandbox.Result, error) {
	if h.kind.Read != nil && h.kind.ReportFile == "" {
		return h.follow(ctx, c, prompt, report)
	}
	c.Stdin = []byte(prompt + "\n")
	file := h.Box.Home() + "/" + h.kind.ReportFile
	if h.kind.ReportFile != "" { // an earlier round's must not pass for this one's
		if err := h.Box.WriteFile(ctx, file, nil); err != nil {
			return sandbox.Result{}, err
		}
	}
	result, err := h.Box.Run(ctx, c)
	if h.kind.ReportFile != "" {
		data, _ := h.Box.ReadFile(ctx, file, maxEvent) // without one, the exit status speaks
		h.kind.Read(gjson.ParseBytes(data), report)
	}
	if report.Answer == "" {
		report.Answer = strings.ToValidUTF8(string(result.Stdout), "\uFFFD")
	}
	return result, err
}

// follow reads a program's events as it prints them, which is the only way to
// hold a self-reported one to the turn limit.
func (h *headless) follow(ctx context.Context, c sandbox.Command, prompt string, report *agents.Report) (sandbox.Result, error) {
	process, err := h.Box.Start(ctx, c)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer process.Stdout.Close()
	go func() {
		defer crash.Catch()
		_, _ = io.WriteString(process.Stdin, prompt) // one that does not read it will fail by itself
		_ = process.Stdin.Close()
	}()
	read := make(chan error, 1)
	go func() {
		defer crash.Catch()
		read <- h.readEvents(process, report)
	}()
	result, err := process.Wait()
	// A child that it left in the background may hold the pipe open.
	giveUp := time.AfterFunc(2*time.Second, func() {
		defer crash.Catch()
		_ = process.Stdout.Close()
	})
	defer giveUp.Stop()
	readErr := <-read
	if errors.Is(readErr, bufio.ErrTooLong) {
		result.End = sandbox.OverLimit
		result.Limit = fmt.Errorf("%w: a line of more than %d MB", sandbox.ErrLimit, maxEvent>>20)
	}
	return result, err
}

// readEvents reads the program's output to its end. It kills a program that
// passes its turns or prints too long a line.
func (h *headless) readEvents(process *sandbox.Process, report *agents.Report) error {
	lines := fileio.Lines(process.Stdout, maxEvent)
	for lines.Scan() {
		if json.Valid(lines.Bytes()) {
			h.kind.Read(gjson.ParseBytes(lines.Bytes()), report)
		}
		if h.Program.SelfReported && report.Turns > h.setup.MaxTurns {
			report.Turns = h.setup.MaxTurns
			report.OutOfTurns = true
			process.Kill()
			return nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		process.Kill()
	}
	return lines.Err()
}
