package results

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"

	"github.com/bakeoff/bakeoff/campaign/fspath"
)

// A Stamp is a hash that changes whenever a file is written or moved. That of a campaign is
// the sum of its plan's and its trial files'.
type Stamp uint64

// stampOf goes by the time of change, which unlike the time of modification cannot be set back.
func stampOf(dir, name string, st *unix.Stat_t) Stamp {
	facts := make([]byte, 0, 256)
	facts = binary.LittleEndian.AppendUint64(facts, uint64(st.Size))
	facts = binary.LittleEndian.AppendUint64(facts, uint64(st.Ctim.Nano()))
	facts = binary.LittleEndian.AppendUint64(facts, st.Ino)
	facts = append(facts, dir...)
	facts = append(facts, '/')
	facts = append(facts, name...)
	return Stamp(xxhash.Sum64(facts))
}

// ReadStamp returns the stamp that Load would give the campaign folder dir now.
// It opens no trial file.
func ReadStamp(dir string) (Stamp, error) {
	l, err := list(dir)
	if err != nil {
		return 0, err
	}
	return stampPlan(dir) + l.stamp(), nil
}

func (l *listing) stamp() Stamp {
	var sum Stamp
	for i := range l.files {
		sum += l.files[i].stamp
	}
	return sum
}

func stampPlan(dir string) Stamp {
	var st unix.Stat_t
	if unix.Lstat(filepath.Join(dir, planFile), &st) != nil {
		return 0
	}
	return stampOf("", planFile, &st)
}

// ReadOutline returns a stamp of the plan and of the tasks' folders, and looks at no trial
// file. Bakeoff writes by renaming, which changes the folder of the file, so the outline
// shows all that it writes. It does not show a trial file that was edited in place.
//
// The outline is 0 if the folder cannot be read, or if any of it changed after settled.
func ReadOutline(dir string, settled time.Time) Stamp {
	names, err := fspath.NamesIn(dir)
	if err != nil {
		return 0
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == stateDir || IsSummaryFile(name) })
	if HasPlan(dir) {
		names = append(names, planFile)
	}
	var sum Stamp
	for _, name := range names {
		var st unix.Stat_t
		err := unix.Lstat(filepath.Join(dir, name), &st)
		if err != nil || st.Ctim.Nano() > settled.UnixNano() {
			return 0
		}
		sum += stampOf("", name, &st)
	}
	return sum
}
