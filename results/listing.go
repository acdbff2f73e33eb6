package results

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/bakeoff/bakeoff/campaign/crash"
)

// A listing is the trial files of a campaign's folder, and then their rows.
type listing struct {
	dir string
	// files are sorted by folder and name. A task's folder that cannot be listed is
	// among them, with an error and no name.
	files []trialFile
	// rows has a row for each of files, which is empty unless that is loaded.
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

// list finds the trial files of a campaign, and opens none.
func list(dir string) (*listing, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	byTask := make([][]trialFile, len(entries))
	var listers errgroup.Group
	listers.SetLimit(runtime.GOMAXPROCS(0))
	for i, e := range entries {
		switch {
		case isVisibleDir(e):
			listers.Go(func() error {
				defer crash.Catch()
				files, err := listTask(dir, e.Name())
				if err != nil {
					files = []trialFile{{dir: e.Name(), err: err}}
				}
				byTask[i] = files
				return nil
			})
		case e.Type() == fs.ModeSymlink && !strings.HasPrefix(e.Name(), "summary."):
			byTask[i] = []trialFile{{dir: e.Name(), err: errLink}}
		}
	}
	_ = listers.Wait() // each error is kept with its folder
	return &listing{dir: dir, files: slices.Concat(byTask...)}, nil
}

func listTask(dir, task string) ([]trialFile, error) {
	d, err := os.Open(filepath.Join(dir, task))
	if err != nil {
		return nil, err
	}
	defer d.Close()
	names, err := d.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	files := make([]trialFile, 0, len(names))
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
		files = append(files, trialFile{dir: task, name: name, stamp: stampOf(&st), err: err})
	}
	return files, nil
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

// load gives each file its row or its error. It decodes only the files that the
// index does not know, and returns how many those were.
func (l *listing) load() int {
	l.rows = make([]Row, len(l.files))
	l.readIndex()
	missing := l.where(func(f *trialFile) bool { return !f.loaded && f.err == nil })
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	for places := range slices.Chunk(missing, decodeBatch) {
		decoders.Go(func() error {
			defer crash.Catch()
			reader := newRowReader()
			for _, i := range places {
				file := &l.files[i]
				l.rows[i], file.ran, file.err = reader.read(l.dir+"/"+file.path(), file.stamp.Size)
				file.loaded = file.err == nil
			}
			return nil
		})
	}
	_ = decoders.Wait() // each error is kept with its file
	return len(missing)
}

// newest returns the row of the trial that ran last, and when that was.
func (l *listing) newest() (row Row, ran int64) {
	ran = -1
	for i := range l.files {
		if file := &l.files[i]; file.loaded && file.ran > ran {
			row = l.rows[i]
			ran = file.ran
		}
	}
	return row, ran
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
		path := file.path()
		switch {
		case file.err != nil:
			problems = append(problems, Problem{Path: path, Reason: file.err.Error()})
		case path == row.stem()+".json":
			rows = append(rows, *row)
		default:
			strays = append(strays, stray{path: path, row: *row})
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
