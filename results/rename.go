package results

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bakeoff/bakeoff/campaign/fspath"
)

// makeNamesPortable gives today's names to the trials that were stored under ones
// that do not travel. Another tool's files are left as they are. After a crash the
// next call does the rest.
func (s *Store) makeNamesPortable() error {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	byTask := make([][]string, len(entries))
	inParallel(entries, func(i int, task fs.DirEntry) {
		if isVisibleDir(task) {
			byTask[i] = s.unportableIn(task.Name())
		}
	})
	for _, path := range slices.Concat(byTask...) {
		if err := s.renameTrial(path); err != nil {
			return err
		}
	}
	return nil
}

// unportableIn returns the paths in a task's folder that do not travel.
func (s *Store) unportableIn(task string) (paths []string) {
	names, _ := fspath.NamesIn(s.path(task)) // reading the trials reports a folder that cannot be listed
	for _, name := range names {
		if strings.ContainsAny(task, unportable) || strings.ContainsAny(name, unportable) {
			paths = append(paths, task+"/"+name)
		}
	}
	return paths
}

// renameTrial moves a trial's history and then its file, if that is Bakeoff's and has no twin.
func (s *Store) renameTrial(path string) error {
	t, unreadable := readTrialIn(s.dir, path)
	if unreadable != nil || t.Bakeoff == nil || path != t.Key().stemIn(s.dir)+".json" {
		return nil //nolint:nilerr // reading the trials reports it
	}
	from := t.Key().literalStem()
	to := t.Key().stem()
	last := 0
	for fspath.Exists(s.path(supersededName(from, last+1))) {
		last++
	}
	for n := last; n > 0; n-- { // the last first, so that what remains has no gap
		if err := s.move(supersededName(from, n), supersededName(to, n)); err != nil {
			return err
		}
	}
	return s.move(from+".json", to+".json")
}

// move renames a file, and removes its folder if that leaves it empty.
func (s *Store) move(from, to string) error {
	if err := s.writer.mkdirAll(filepath.Dir(s.path(to))); err != nil {
		return err
	}
	if err := os.Rename(s.path(from), s.path(to)); err != nil {
		return err
	}
	_ = syscall.Rmdir(filepath.Dir(s.path(from))) // it seldom is empty
	return s.writer.syncDir(filepath.Dir(s.path(to)))
}
