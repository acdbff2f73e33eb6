package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/bakeoff/bakeoff/results"
)

// ErrMisfit says that stored changes cannot be applied, on any later try either.
var ErrMisfit = errors.New("its stored changes do not fit the task's files")

// Restore applies what Changes returned to a workspace filled from the same
// source. No path can lead outside it.
func (w *Workspace) Restore(changes []results.Change) error {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = w.apply(root, changes)
	if errno, _ := errors.AsType[syscall.Errno](err); err == nil || slices.Contains(shortages, errno) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrMisfit, err)
}

// shortages are the errors that say more of the machine than of the changes.
var shortages = []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EIO, syscall.EROFS, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM}

func (w *Workspace) apply(root *os.Root, changes []results.Change) error {
	// Clear first, while every folder on a path is still the original one.
	for _, c := range slices.Backward(changes) {
		if before, existed := w.start[c.Path]; existed && (!before.mode.IsDir() || !c.Mode.IsDir()) {
			if err := root.RemoveAll(c.Path); err != nil {
				return err
			}
		}
	}
	for _, c := range changes {
		if err := create(root, c); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if c.SameAs != "" {
			if err := root.Link(c.SameAs, c.Path); err != nil {
				return err
			}
		}
	}
	// Set modes last and deepest first, as a folder's may forbid the rest.
	for _, c := range slices.Backward(changes) {
		if !c.Deleted && c.Mode != fs.ModeSymlink {
			if err := root.Chmod(c.Path, c.Mode); err != nil {
				return err
			}
		}
	}
	return nil
}

func create(root *os.Root, c results.Change) error {
	switch {
	case c.Deleted || c.SameAs != "":
		return nil
	case c.Mode == fs.ModeSymlink:
		return root.Symlink(string(c.Content), c.Path)
	case c.Mode.IsDir():
		if err := root.Mkdir(c.Path, 0o700); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	}
	syscall.ForkLock.RLock() // see copier.file
	defer syscall.ForkLock.RUnlock()
	return errors.Join(root.WriteFile(c.Path, c.Content, 0o600), root.Chtimes(c.Path, time.Time{}, time.Unix(0, c.Modified)))
}
