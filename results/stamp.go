package results

import (
	"hash/maphash"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// A Stamp changes when a campaign's plan or any of its trial files is written,
// added or removed. Stamps compare only within one process.
type Stamp uint64

// ReadStamp returns the stamp that Load would give the campaign folder dir now.
// It opens no trial file.
func ReadStamp(dir string) (Stamp, error) {
	folders, err := listFolders(dir)
	return stampPlan(dir) + stampFolders(folders), err
}

var stampSeed = sync.OnceValue(maphash.MakeSeed)

type stamped struct {
	folder, name string
	stamp        stamp
}

func (s stamped) hash() Stamp { return Stamp(maphash.Comparable(stampSeed(), s)) }

func stampFolders(folders []folder) (sum Stamp) {
	for _, f := range folders {
		if f.err != nil {
			sum += stamped{folder: f.name}.hash()
		}
		for i := range f.files {
			sum += stamped{f.name, f.files[i].name, f.files[i].stamp}.hash()
		}
	}
	return sum
}

func stampPlan(dir string) Stamp {
	var st unix.Stat_t
	if unix.Lstat(filepath.Join(dir, planFile), &st) != nil {
		return 0
	}
	return stamped{name: planFile, stamp: stamp{st.Size, st.Ctim.Nano(), st.Ino}}.hash()
}
