package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

type dirs struct{ workspace, home, tmp string }

// A Box is the world of one attempt. It is safe for concurrent use.
type Box struct {
	sandbox      *Sandbox
	spec         Spec
	dir          string
	host, inside dirs
	workspace    *os.Root

	mu       sync.Mutex
	groups   []int
	exceeded error
}

// New makes a box with an empty workspace or, in a container, with what the
// image has there. It builds the image if this run has not yet.
func (s *Sandbox) New(_ context.Context, spec Spec) (*Box, error) {
	spec.Limits.Output = cmp.Or(spec.Limits.Output, DefaultOutput)
	dir := filepath.Join(s.dir, fmt.Sprint(s.boxes.Add(1)))
	host := dirs{dir + "/workspace", dir + "/home", dir + "/tmp"}
	for _, d := range []string{dir, host.workspace, host.home, host.tmp} {
		if err := os.Mkdir(d, 0o755); err != nil {
			return nil, err
		}
	}
	root, err := os.OpenRoot(host.workspace)
	return &Box{sandbox: s, spec: spec, dir: dir, host: host, inside: host, workspace: root}, err
}

// Dir returns the workspace's path on the host, for the runner to fill before
// the first command, and to read or move away after Kill. Links in it are the
// agent's, and must not be followed.
func (b *Box) Dir() string { return b.host.workspace }

// Workspace returns the workspace's path as commands see it.
func (b *Box) Workspace() string { return b.inside.workspace }

// Home returns $HOME as commands see it. WriteFile fills it.
func (b *Box) Home() string { return b.inside.home }

// Tmp returns $TMPDIR as commands see it.
func (b *Box) Tmp() string { return b.inside.tmp }

// String names the isolation and its limits, for the trial's record.
func (b *Box) String() string { return string(b.sandbox.mode) }

// Listen opens a port that the box's commands reach at the listener's own
// address, whatever its Network. Call it before the command that needs it.
func (b *Box) Listen() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

// Exceeded returns an error that wraps ErrLimit if the box has gone past its
// limit on memory or processes, which killed all that ran in it.
func (b *Box) Exceeded() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.exceeded
}

// Kill ends all the box's processes, detached ones too, and returns when they
// are dead. The box stays usable.
func (b *Box) Kill() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, g := range b.groups {
		_ = syscall.Kill(-g, syscall.SIGKILL)
	}
	b.groups = nil
	return nil
}

// Close kills the box's processes and removes its files.
func (b *Box) Close() error { return errors.Join(b.Kill(), b.workspace.Close(), RemoveAll(b.dir)) }

func (b *Box) environ() []string {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.inside.home, "TMPDIR=" + b.inside.tmp, "LANG=C.UTF-8"}
	for _, name := range b.spec.PassEnv {
		if v, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+v)
		}
	}
	return append(env, b.spec.Env...)
}
