package results

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bakeoff/bakeoff/campaign/crash"
)

// A listing is the trial files of a campaign's folder, and then their rows.
type listing struct {
	dir string
	// files are sorted by folder and name. A task's folder that cannot be listed is
	// among them, with an error and no name.
	files []trialFile
	// rows has a row for each of files, which means nothing unless that is loaded.
	rows []Row
}

type trialFile struct {
	dir, name string
	stamp     fileStamp
	ran       int64 // Unix microseconds; 0 if unknown
	loaded    bool
	err       error
}

// path is relative to the campaign's folder.
func (f *trialFile) path() string {
	if f.name == "" {
		return f.dir
	}
	return f.dir + "/" + f.name
}

func (f *trialFile) isBefore(dir, name string) bool {
	return f.dir < dir || f.dir == dir && f.name < name
}

// A fileStamp changes whenever a file's content does. Unlike the time of
// modification, the time of change cannot be set back.
type fileStamp struct {
	Size, Changed int64
	Inode         uint64
}

func stampOf(st *unix.Stat_t) fileStamp {
	return fileStamp{Size: st.Size, Changed: st.Ctim.Nano(), Inode: st.Ino}
}

var errLink = errors.New("is a link or a special file, which is not followed")

// list finds the names of a campaign's trial files.
func list(dir string) (*listing, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	names := make([][]string, len(entries))
	errs := make([]error, len(entries))
	inParallel(len(entries), func(i int) {
		switch e := entries[i]; {
		case isVisibleDir(e):
			names[i], errs[i] = listTask(filepath.Join(dir, e.Name()))
		case e.Type() == fs.ModeSymlink && !strings.HasPrefix(e.Name(), "summary."):
			errs[i] = errLink
		}
	})

	count := len(entries)
	for _, inTask := range names {
		count += len(inTask)
	}
	l := &listing{dir: dir, files: make([]trialFile, 0, count)}
	for i, e := range entries {
		if errs[i] != nil {
			l.files = append(l.files, trialFile{dir: e.Name(), err: errs[i]})
		}
		for _, name := range names[i] {
			l.files = append(l.files, trialFile{dir: e.Name(), name: name})
		}
	}
	return l, nil
}

func listTask(dir string) ([]string, error) {
	d, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	names, err := d.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".json") || name[0] == '.' })
	slices.Sort(names)
	return names, nil
}

// stampFiles gives each file its stamp or its error, and opens none.
func (l *listing) stampFiles() {
	var folders [][]trialFile
	for rest := l.files; len(rest) > 0; {
		n := sort.Search(len(rest), func(i int) bool { return rest[i].dir != rest[0].dir })
		if rest[0].name != "" {
			folders = append(folders, rest[:n])
		}
		rest = rest[n:]
	}
	inParallel(len(folders), func(i int) { stampFolder(filepath.Join(l.dir, folders[i][0].dir), folders[i]) })
}

func stampFolder(dir string, files []trialFile) {
	d, err := os.Open(dir)
	if err != nil {
		for i := range files {
			files[i].err = err
		}
		return
	}
	defer d.Close()
	fd := int(d.Fd())
	for i := range files {
		file := &files[i]
		var st unix.Stat_t
		file.err = unix.Fstatat(fd, file.name, &st, unix.AT_SYMLINK_NOFOLLOW)
		if file.err == nil && st.Mode&unix.S_IFMT != unix.S_IFREG {
			file.err = errLink
		}
		file.stamp = stampOf(&st)
	}
}

// where returns the places of the files that pass a test.
func (l *listing) where(test func(*trialFile) bool) []int {
	var places []int
	for i := range l.files {
		if test(&l.files[i]) {
			places = append(places, i)
		}
	}
	return places
}

// decodeBatch is how many files one goroutine decodes.
const decodeBatch = 256

// load gives each file its stamp, and its row or its error. It decodes only the files
// that the index does not know, and returns how many those were.
func (l *listing) load() int {
	l.rows = make([]Row, len(l.files))
	// One core reads the index, which needs only the files' names, while the others stamp them.
	var indexed []fileStamp
	var reading sync.WaitGroup
	reading.Go(func() {
		defer crash.Catch()
		indexed = l.readIndex()
	})
	l.stampFiles()
	reading.Wait()
	for i := range l.files {
		file := &l.files[i]
		file.loaded = file.loaded && file.err == nil && file.stamp == indexed[i]
	}

	missing := l.where(func(f *trialFile) bool { return !f.loaded && f.err == nil })
	batches := slices.Collect(slices.Chunk(missing, decodeBatch))
	inParallel(len(batches), func(batch int) {
		reader := newRowReader()
		for _, i := range batches[batch] {
			file := &l.files[i]
			l.rows[i], file.ran, file.err = reader.read(l.dir+"/"+file.path(), file.stamp.Size)
			file.loaded = file.err == nil
		}
	})
	return len(missing)
}

// newest returns the row of the trial that ran last, and when that was.
func (l *listing) newest() (Row, int64) {
	row := &Row{}
	ran := int64(-1)
	for i := range l.files {
		if file := &l.files[i]; file.loaded && file.ran > ran {
			row = &l.rows[i]
			ran = file.ran
		}
	}
	return *row, ran
}

// takeRows returns the readable rows, one for each key, and lists the other files
// as problems. It uses up the listing's rows.
func (l *listing) takeRows() (rows []Row, problems []Problem) {
	type stray struct {
		path string
		row  Row
	}
	var strays []stray
	rows = l.rows[:0]
	for i := range l.files {
		file := &l.files[i]
		row := &l.rows[i]
		switch {
		case file.err != nil:
			problems = append(problems, Problem{Path: file.path(), Reason: file.err.Error()})
		case file.path() == row.stem()+".json":
			rows = append(rows, *row)
		default:
			strays = append(strays, stray{path: file.path(), row: *row})
		}
	}
	if len(strays) == 0 {
		return rows, problems
	}

	// Only a file under another name can repeat a trial, as a copy does.
	seen := make(map[Key]bool, len(rows))
	for i := range rows {
		seen[rows[i].Key] = true
	}
	for _, s := range strays {
		if seen[s.row.Key] {
			problems = append(problems, Problem{Path: s.path, Reason: fmt.Sprintf("repeats the trial %s.json", s.row.stem())})
			continue
		}
		seen[s.row.Key] = true
		rows = append(rows, s.row)
	}
	return rows, problems
}

// A Stamp changes when a campaign's plan or any of its trial files is written,
// added or removed. Stamps compare only within one process.
type Stamp uint64

// ReadStamp returns the stamp that Load would give the campaign folder dir now.
// It opens no trial file.
func ReadStamp(dir string) (Stamp, error) {
	l, err := list(dir)
	if err != nil {
		return 0, err
	}
	l.stampFiles()
	return stampPlan(dir) + l.stamp(), nil
}

func (l *listing) stamp() Stamp {
	var sum Stamp
	for i := range l.files {
		file := &l.files[i]
		sum += hashStamp(file.dir, file.name, file.stamp)
	}
	return sum
}

func stampPlan(dir string) Stamp {
	var st unix.Stat_t
	if unix.Lstat(filepath.Join(dir, planFile), &st) != nil {
		return 0
	}
	return hashStamp("", planFile, stampOf(&st))
}

var stampSeed = maphash.MakeSeed()

func hashStamp(dir, name string, stamp fileStamp) Stamp {
	type key struct {
		dir, name string
		stamp     fileStamp
	}
	return Stamp(maphash.Comparable(stampSeed, key{dir: dir, name: name, stamp: stamp}))
}
