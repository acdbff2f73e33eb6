package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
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
	stamp     Stamp
	size      int64
	ran       int64 // Unix microseconds; 0 if unknown
	// stray says that its name is not that of the trial in it.
	stray  bool
	loaded bool
	err    error
}

// path is relative to the campaign's folder.
func (f *trialFile) path() string {
	if f.name == "" {
		return f.dir
	}
	return f.dir + "/" + f.name
}

var errLink = errors.New("is a link or a special file, which is not followed")

// list finds the trial files of a campaign, and opens none.
func list(dir string) (*listing, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	byTask := make([][]trialFile, len(entries))
	inParallel(entries, func(i int, e fs.DirEntry) {
		switch {
		case isVisibleDir(e):
			files, err := listTask(dir, e.Name())
			if err != nil {
				files = []trialFile{{dir: e.Name(), err: err}}
			}
			byTask[i] = files
		case e.Type() == fs.ModeSymlink && !strings.HasPrefix(e.Name(), "summary."):
			byTask[i] = []trialFile{{dir: e.Name(), err: errLink}}
		}
	})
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
		files = append(files, trialFile{dir: task, name: name, stamp: stampOf(task, name, &st), size: st.Size, err: err})
	}
	return files, nil
}

// decodeBatch is how many files one goroutine decodes.
const decodeBatch = 256

// load gives each file its row or its error. It decodes only the files that the
// index does not know, and returns how many those were.
func (l *listing) load() int {
	l.rows = make([]Row, len(l.files))
	l.readIndex()
	missing := where(l.files, func(f *trialFile) bool { return !f.loaded && f.err == nil })
	inParallel(batches(missing, decodeBatch), func(_ int, places []int) {
		reader := newRowReader()
		for _, i := range places {
			file := &l.files[i]
			row := &l.rows[i]
			*row, file.ran, file.err = reader.read(l.dir+"/"+file.path(), file.size)
			row.Stamp = file.stamp
			file.stray = file.path() != row.stem()+".json"
			file.loaded = file.err == nil
		}
	})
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
		switch {
		case file.err != nil:
			problems = append(problems, Problem{Path: file.path(), Reason: file.err.Error()})
		case file.stray:
			strays = append(strays, stray{path: file.path(), row: *row})
		default:
			rows = append(rows, *row)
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
