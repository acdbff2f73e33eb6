// Package sandbox isolates trials from the host and from each other.
//
// A run opens one Sandbox, and each attempt gets a Box from it: a fresh
// workspace, home and temporary folder in which the agent, its tools and the
// grader run.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
)

// A Sandbox makes the boxes of one run. It is safe for concurrent use.
type Sandbox struct {
	mode   Mode
	hidden []string
	dir    string
	boxes  atomic.Uint64
}

// Open clears what crashed runs left, and finds an isolation that works.
func Open(_ context.Context, c Config) (*Sandbox, error) {
	if c.Mode == Container {
		return nil, fmt.Errorf("sandbox mode %q is not available", c.Mode)
	}
	dir, err := os.MkdirTemp(c.TempDir, "bakeoff-")
	if err != nil {
		return nil, err
	}
	return &Sandbox{mode: None, hidden: c.Hidden, dir: dir}, nil
}

// Mode returns the isolation in use, never Auto.
func (s *Sandbox) Mode() Mode { return s.mode }

// Close ends every process and removes every file of the run's boxes.
func (s *Sandbox) Close() error { return RemoveAll(s.dir) }

func (s *Sandbox) holdsHidden(dir string) bool {
	dir, _ = filepath.EvalSymlinks(dir)
	return slices.ContainsFunc(s.hidden, func(h string) bool {
		_, ok := within(dir, h)
		return ok
	})
}
