// Package fspath answers questions about paths, and about names that become paths.
package fspath

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Resolve returns the path that a file in dir means by written. It knows "~/".
func Resolve(dir, written string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(written, "~/") {
		return filepath.Join(home, written[1:])
	}
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(dir, written)
}

// Real returns path with its links followed, or as it is if they lead nowhere.
func Real(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return target
	}
	return path
}

// SameFile reports whether two paths lead to one existing file or folder.
func SameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

// SamePath is SameFile for paths that need not exist yet. A blank one is unset.
func SamePath(a, b string) bool {
	x, errA := filepath.Abs(a)
	y, errB := filepath.Abs(b)
	return a != "" && b != "" && (errA == nil && errB == nil && x == y || SameFile(a, b))
}

// Within reports whether path is dir or lies below it. Neither need exist yet.
func Within(dir, path string) bool {
	path, _ = filepath.Abs(path)
	for path != filepath.Dir(path) {
		if SamePath(dir, path) {
			return true
		}
		path = filepath.Dir(Real(path))
	}
	return false
}

// Apart reports whether path leads to a file or folder that is neither in dir
// nor around it.
func Apart(dir, path string) bool {
	return (IsFile(path) || IsDir(path)) && !Within(dir, Real(path)) && !Within(path, dir)
}

// LinksOut returns the links in and below dir that lead to something Apart from
// it, by their paths in dir. By such links, tasks and skills share files.
func LinksOut(dir string) (links []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.Type() == fs.ModeSymlink && Apart(dir, filepath.Join(dir, name)) {
			links = append(links, name)
		}
		return nil // digesting reports what cannot be read
	})
	return links
}

// Exists reports whether path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// NamesIn lists the names in a folder, in order.
func NamesIn(dir string) ([]string, error) {
	d, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	names, err := d.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// Short returns path relative to the current folder, if it lies within it.
func Short(path string) string {
	if here, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}
