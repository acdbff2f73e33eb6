package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/bakeoff/bakeoff/worker/sandbox/supervisor"
	"github.com/bakeoff/bakeoff/worker/sandbox/view"
)

// folders are a box's on the host. Under Namespaces, where no command learns
// their names, they are emptied for the next box: on a disk, making and removing
// them is a fifth of a short trial.
type folders struct {
	dir string
	supervisor.Dirs
	fresh traits
}

// traits are what a box can change about a folder, other than its entries.
type traits struct {
	mode       fs.FileMode
	attributes int // the size of their names; an access list is one
}

func traitsOf(dir string) (t traits) {
	if info, err := os.Lstat(dir); err == nil {
		t.mode = info.Mode()
		t.attributes, _ = unix.Llistxattr(dir, nil)
	}
	return t
}

func (f *folders) own() []string { return []string{f.Workspace, f.Home, f.Tmp} }

func (s *Sandbox) takeFolders() (*folders, error) {
	s.spareMu.Lock()
	if n := len(s.spare); n > 0 {
		defer s.spareMu.Unlock()
		f := s.spare[n-1]
		s.spare = s.spare[:n-1]
		return f, nil
	}
	s.spareMu.Unlock()
	dir := filepath.Join(s.dir.path, strconv.FormatUint(s.boxes.Add(1), 10))
	f := &folders{dir: dir, Dirs: supervisor.Dirs{Workspace: dir + "/workspace", Home: dir + "/home", Tmp: dir + "/tmp"}}
	for _, d := range append([]string{dir}, f.own()...) {
		if err := os.Mkdir(d, 0o755); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
	f.fresh = traitsOf(f.Workspace)
	return f, nil
}

// returnFolders disposes of folders that no process can write to any longer.
func (s *Sandbox) returnFolders(f *folders) error {
	if s.mode != Namespaces || slices.ContainsFunc(f.own(), func(dir string) bool { return !s.empty(f, dir) }) {
		return RemoveAll(f.dir)
	}
	s.spareMu.Lock()
	defer s.spareMu.Unlock()
	s.spare = append(s.spare, f)
	return nil
}

// empty empties one of the folders, and reports whether it is as good as new.
func (s *Sandbox) empty(f *folders, dir string) bool {
	if traitsOf(dir) != f.fresh {
		return false
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		// A mount point is out of every command's reach, and would be made again.
		if dir != f.Tmp || !e.IsDir() || !s.pinned(e.Name()) {
			err = errors.Join(err, RemoveAll(filepath.Join(dir, e.Name())))
		}
	}
	return err == nil
}

// pinned reports whether an entry of a private /tmp is a mount point for every
// command, as those are that lead to something hidden.
func (s *Sandbox) pinned(name string) bool {
	return slices.ContainsFunc(s.hidden, func(path string) bool { return view.Contains(supervisor.TmpPath+"/"+name, path) })
}

// restore undoes a chmod or rmdir of the folders. Either would keep the grader
// from starting, and so earn the agent another attempt.
func (f *folders) restore(remake bool) {
	for _, dir := range f.own() {
		info, err := os.Lstat(dir)
		switch {
		case err == nil && info.IsDir() && info.Mode()&0o700 != 0o700:
			_ = os.Chmod(dir, info.Mode()|0o700)
		case remake && (err != nil || !info.IsDir()):
			_ = os.Remove(dir)
			_ = os.Mkdir(dir, 0o755)
		}
	}
}
