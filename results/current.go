package results

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gofrs/flock"
)

// SummaryFile is the name of a campaign's stored summary, in its folder.
const SummaryFile = "summary.json"

var summaryFiles = []string{SummaryFile, "summary.md", "summary.csv"}

// IsSummaryFile reports whether name is that of one of a campaign's summary files.
func IsSummaryFile(name string) bool { return slices.Contains(summaryFiles, name) }

// removeSummary makes sure that a writer which dies leaves no earlier summary to
// be taken for its own. The trials can always give one again.
func (s *Store) removeSummary() error {
	removed := false
	for _, name := range summaryFiles {
		// What cannot be removed cannot be replaced either, and is reported then.
		removed = syscall.Unlink(s.path(name)) == nil || removed
	}
	if !removed {
		return nil
	}
	return s.writer.syncDir(s.dir)
}

// Running reports whether a process has the campaign folder dir open.
func Running(dir string) bool {
	running, _ := probeLock(dir)
	return running
}

// probeLock also says whether the folder's last writer died without closing it,
// which leaves its name in the lock file.
func probeLock(dir string) (running, abandoned bool) {
	probe := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	if free, err := probe.TryRLock(); !free {
		return err == nil, false
	}
	info, err := os.Stat(probe.Path())
	return false, err == nil && info.Size() > 0
}
