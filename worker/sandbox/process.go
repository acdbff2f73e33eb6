package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
)

// A Process is a command that has started.
type Process struct {
	// Stdin and Stdout are its pipes. The caller of Start closes both. Stdout
	// can be read to its end after Wait, and is not held to Limits.Output.
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	stop   context.CancelCauseFunc
	done   chan struct{}
	result Result
	err    error
}

var errTimeout = errors.New("timed out")

// Run runs a command to its end. Children that it leaves in the background
// live on until Kill, unless it was cut short, which ends its process group.
// The error is nil whenever the Result says what became of the command.
func (b *Box) Run(ctx context.Context, c Command) (Result, error) {
	p, err := b.start(ctx, c, true)
	if err != nil {
		return Result{}, err
	}
	defer p.Stdin.Close()
	go func() {
		_, _ = p.Stdin.Write(c.Stdin)
		_ = p.Stdin.Close()
	}()
	return p.Wait()
}

// Start starts a command to converse with. It runs until it exits, ctx ends or
// it is killed. Its Result holds standard error only.
func (b *Box) Start(ctx context.Context, c Command) (*Process, error) { return b.start(ctx, c, false) }

// Wait waits for the process to end. It may be called more than once.
func (p *Process) Wait() (Result, error) {
	<-p.done
	return p.result, p.err
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Kill ends the process and its process group, and waits for it.
func (p *Process) Kill() {
	p.stop(context.Canceled)
	<-p.done
}

func (b *Box) start(ctx context.Context, c Command, collect bool) (*Process, error) {
	var ours, theirs [3]*os.File
	for i := range ours {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		if ours[i], theirs[i] = r, w; i == 0 {
			ours[i], theirs[i] = w, r
		}
		defer theirs[i].Close()
	}
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env = b.Abs(c.Dir), append(b.environ(), c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	if c.Combined {
		cmd.Stderr = theirs[1]
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, &StartError{c.Args[0], err}
	}
	b.mu.Lock()
	b.groups = append(b.groups, cmd.Process.Pid)
	b.mu.Unlock()

	ctx, stop := context.WithCancelCause(ctx)
	p := &Process{Stdin: ours[0], Stdout: ours[1], stop: stop, done: make(chan struct{})}
	var printed atomic.Int64
	count := func(n int) {
		if printed.Add(int64(n)) > b.spec.Limits.Output {
			stop(fmt.Errorf("%w: more than %d bytes of output", ErrLimit, b.spec.Limits.Output))
		}
	}
	var stdout *capture
	if collect {
		stdout = newCapture(ours[1], cmp.Or(c.Capture, 1<<20), count)
	}
	stderr := newCapture(ours[2], cmp.Or(c.Capture, 1<<20), count)
	go func() {
		defer close(p.done)
		defer stop(nil)
		if c.Timeout > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, errTimeout)
			defer cancel()
		}
		spare := context.AfterFunc(ctx, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
		_ = cmd.Wait()
		status := cmd.ProcessState.Sys().(syscall.WaitStatus)
		r := Result{Code: status.ExitStatus()}
		switch cut, cause := !spare(), context.Cause(ctx); {
		case cut && errors.Is(cause, errTimeout):
			r = Result{End: TimedOut, Code: -1}
		case cut && errors.Is(cause, ErrLimit):
			r = Result{End: OverLimit, Code: -1, Limit: cause}
		case cut:
			r = Result{End: Canceled, Code: -1}
		case status.Signaled():
			r.End, r.Signal = Signaled, status.Signal()
		}
		var cutOut, cutErr bool
		r.Stdout, cutOut = stdout.finish()
		r.Stderr, cutErr = stderr.finish()
		r.Truncated = cutOut || cutErr
		p.result = r
	}()
	return p, nil
}
