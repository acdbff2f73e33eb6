package results

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/bakeoff/bakeoff/campaign/source"
)

// A folder is a task's folder and the trial files in it, sorted by name.
type folder struct {
	name  string
	files []file
	// rows holds the row of each file that is loaded.
	rows []Row
	err  error
	// adopting is held while rows are taken from the index.
	adopting *sync.Mutex
}

type file struct {
	name   string
	stamp  stamp
	ran    int64 // Unix microseconds; 0 if unknown
	loaded bool
	err    error
}

// A stamp changes whenever a file's content does. Unlike the time of
// modification, the time of change cannot be set back.
type stamp struct {
	Size, Changed int64
	Inode         uint64
}

var errLink = errors.New("is a link or a special file, which is not followed")

// listFolders returns the task folders of a campaign, with no file loaded.
func listFolders(dir string) ([]folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var folders []folder
	for _, e := range entries {
		if isVisibleDir(e) {
			folders = append(folders, folder{name: e.Name()})
		} else if e.Type() == fs.ModeSymlink && !strings.HasPrefix(e.Name(), "summary.") {
			folders = append(folders, folder{name: e.Name(), err: errLink})
		}
	}
	inParallel(len(folders), func(next func() (int, bool)) {
		for i, ok := next(); ok; i, ok = next() {
			if folders[i].err == nil {
				folders[i].err = folders[i].list(dir)
			}
		}
	})
	return folders, nil
}

// scan returns the task folders of a campaign and one array behind their rows.
// It decodes only the files that the index does not know.
func scan(dir string) ([]folder, []Row, error) {
	folders, err := listFolders(dir)
	if err != nil {
		return nil, nil, err
	}
	total := 0
	for _, f := range folders {
		total += len(f.files)
	}
	rows := make([]Row, total)
	for i, rest := 0, rows; i < len(folders); i++ {
		n := len(folders[i].files)
		folders[i].rows, folders[i].adopting, rest = rest[:n], new(sync.Mutex), rest[n:]
	}
	readIndex(dir, folders)
	if decodeMissing(dir, folders) >= minUnindexed {
		writeIndex(dir, folders)
	}
	return folders, rows, nil
}

func (f *folder) list(dir string) error {
	d, err := os.Open(filepath.Join(dir, f.name))
	if err != nil {
		return err
	}
	defer d.Close()
	names, err := d.Readdirnames(-1)
	if err != nil {
		return err
	}
	slices.Sort(names)
	f.files = make([]file, 0, len(names))
	fd := int(d.Fd())
	for _, name := range names {
		if !strings.HasSuffix(name, ".json") || name[0] == '.' {
			continue
		}
		var st unix.Stat_t
		err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil && st.Mode&unix.S_IFMT != unix.S_IFREG {
			err = errLink
		}
		f.files = append(f.files, file{name: name, stamp: stamp{st.Size, st.Ctim.Nano(), st.Ino}, err: err})
	}
	return nil
}

// decodeMissing loads the files that are not yet loaded, and counts them.
func decodeMissing(dir string, folders []folder) int {
	type place struct{ folder, file int32 }
	var missing []place
	for i, f := range folders {
		for j := range f.files {
			if !f.files[j].loaded && f.files[j].err == nil {
				missing = append(missing, place{int32(i), int32(j)})
			}
		}
	}
	inParallel(len(missing), func(next func() (int, bool)) {
		var data []byte
		names := interner{}
		for i, ok := next(); ok; i, ok = next() {
			f, j := &folders[missing[i].folder], missing[i].file
			file := &f.files[j]
			if data, file.err = readInto(data, dir+"/"+f.name+"/"+file.name, file.stamp.Size); file.err == nil {
				f.rows[j], file.ran, file.err = decodeRow(data, names)
			}
			file.loaded = file.err == nil
		}
	})
	return len(missing)
}

// readInto reads a file of about the given size into buf. It bypasses os.File,
// whose set-up costs as much as the reading.
func readInto(buf []byte, path string, size int64) ([]byte, error) {
	if size > MaxFileSize {
		return buf, source.TooLarge(MaxFileSize)
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	if err != nil {
		return buf, err
	}
	buf = slices.Grow(buf[:0], int(size)+1)[:size+1]
	n, err := unix.Pread(fd, buf, 0)
	if err == nil && int64(n) == size {
		return buf[:n], unix.Close(fd)
	}
	// A live run replaced the file, or the read was short.
	f := os.NewFile(uintptr(fd), path)
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxFileSize))
}

// inParallel runs work once on each core; next deals out 0 to n-1.
func inParallel(n int, work func(next func() (int, bool))) {
	var dealt atomic.Int64
	next := func() (int, bool) {
		i := int(dealt.Add(1)) - 1
		return i, i < n
	}
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		wg.Go(func() { work(next) })
	}
	wg.Wait()
}
