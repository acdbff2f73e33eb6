package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/bakeoff/bakeoff/worker/sandbox/supervisor"
	"github.com/bakeoff/bakeoff/worker/sandbox/view"
)

var errClosed = errors.New("the box is closed")

// spawn hands a command and its streams to the supervisor.
func (b *Box) spawn(c Command, streams []*os.File) (*supervisor.Child, error) {
	b.starting.RLock()
	defer b.starting.RUnlock()
	if b.closed {
		return nil, errClosed
	}
	proxyEnv, err := b.proxyEnv()
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	if b.used {
		b.restoreFolders()
	}
	b.used = true
	b.mu.Unlock()

	// The proxy outranks pass_env: the host's own could not be reached from here.
	s := &supervisor.Spawn{Args: c.Args, Env: mergeEnv(b.env, proxyEnv, c.Env), Dir: b.Abs(c.Dir), Stdin: len(streams) > stdin}
	var child *supervisor.Child
	if b.container != nil {
		child, err = b.spawnInContainer(s, c, streams)
	} else if s.View, s.Reveal, err = b.reveal(c.Reveal); err == nil {
		child, err = b.cell.Spawn(s, streams)
	}
	if e, ok := errors.AsType[supervisor.ExecError](err); ok {
		return nil, &StartError{Program: c.Args[0], Err: e.Errno}
	}
	if err != nil {
		return nil, fmt.Errorf("start %s in the sandbox: %w", c.Args[0], err)
	}
	return child, nil
}

// reveal returns a command's view, and whether that is wider than the box's.
func (b *Box) reveal(mounts []Mount) (v view.View, wider bool, err error) {
	if len(mounts) == 0 {
		return b.view, false, nil
	}
	rules := maps.Clone(b.rules)
	for _, m := range mounts {
		if m.At != "" && m.At != m.Path {
			return nil, false, fmt.Errorf("only a container can show %s as %s", m.Path, m.At)
		}
		if err := rules.Allow(m.Path, view.ReadOnly); err != nil {
			return nil, false, err
		}
	}
	return rules.View(), true, nil
}
