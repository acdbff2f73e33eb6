package results

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/bakeoff/bakeoff/campaign/crash"
)

// ReadRecord reads one trial of the campaign folder dir, with its detail.
func ReadRecord(dir string, k Key) (*Record, error) {
	t, err := ReadTrialIn(dir, k)
	if err != nil {
		return nil, err
	}
	detail, err := ReadDetail(dir, t)
	if err != nil {
		return nil, err
	}
	return &Record{Trial: t, Detail: detail}, nil
}

// EachRecord reads the records of the rows at some places, and visits them from
// several goroutines. It returns the files that could not be read.
func (f *Folder) EachRecord(places []int, visit func(place int, r *Record)) []Problem {
	errs := make([]error, len(places))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for start := 0; start < len(places); start += recordBatch {
		readers.Go(func() error {
			defer crash.Catch()
			for i := start; i < min(start+recordBatch, len(places)); i++ {
				var record *Record
				record, errs[i] = ReadRecord(f.Dir, f.Rows[places[i]].Key)
				if errs[i] == nil {
					visit(places[i], record)
				}
			}
			return nil
		})
	}
	_ = readers.Wait() // each error is kept with its place
	var problems []Problem
	for i, err := range errs {
		if err != nil {
			problems = append(problems, Problem{Path: f.Rows[places[i]].stem() + ".json", Reason: err.Error()})
		}
	}
	return problems
}

const (
	// recordBatch is how many records one goroutine reads.
	recordBatch = 32
	// minUncached is how many records must be read before a cache of them is worth writing.
	minUncached = 100
)

// A derived is what was worked out from the trial file that had a stamp.
type derived[T any] struct {
	Stamp fileStamp
	Value *T
}

// Derive returns what find makes of the record of each of f's rows; nil for those
// that cannot be read. Like the index, its cache is never trusted beyond the files'
// stamps, and is kept only in a folder that has Bakeoff's own subfolder.
func Derive[T any](f *Folder, find func(*Row, *Record) *T) ([]*T, []Problem) {
	version := fmt.Sprintf("bakeoff findings %d %#v", FindingsVersion, *new(T))
	cached := readDerived[T](f.Dir, version)
	entries := make([]derived[T], len(f.Rows))
	var missing []int
	for i := range f.Rows {
		stamp := f.stampOf(f.Rows[i].Key)
		entries[i] = derived[T]{Stamp: stamp, Value: cached[stamp]}
		if entries[i].Value == nil || stamp == (fileStamp{}) {
			missing = append(missing, i)
		}
	}
	problems := f.EachRecord(missing, func(i int, r *Record) { entries[i].Value = find(&f.Rows[i], r) })
	if len(missing)-len(problems) >= minUncached && hasStateDir(f.Dir) {
		writeCache(f.Dir, findingsFile, func(w io.Writer) error {
			encoder := gob.NewEncoder(w)
			if err := encoder.Encode(version); err != nil {
				return err
			}
			return encoder.Encode(entries)
		})
	}
	values := make([]*T, len(entries))
	for i := range entries {
		values[i] = entries[i].Value
	}
	return values, problems
}

func readDerived[T any](dir, version string) map[fileStamp]*T {
	file, err := os.OpenInRoot(dir, findingsFile)
	if err != nil {
		return nil
	}
	defer file.Close()
	decoder := gob.NewDecoder(bufio.NewReaderSize(file, 64<<10))
	var written string
	var entries []derived[T]
	if decoder.Decode(&written) != nil || written != version || decoder.Decode(&entries) != nil {
		return nil
	}
	byStamp := make(map[fileStamp]*T, len(entries))
	for _, entry := range entries {
		byStamp[entry.Stamp] = entry.Value
	}
	return byStamp
}

// stampOf returns the stamp that a trial's file had when the folder was read, or zero.
func (f *Folder) stampOf(k Key) fileStamp {
	dir, name := k.fileName()
	i := sort.Search(len(f.files), func(i int) bool { return !f.files[i].isBefore(dir, name) })
	if i == len(f.files) || f.files[i].dir != dir || f.files[i].name != name {
		return fileStamp{}
	}
	return f.files[i].stamp
}

// IndexFindings adds to the index what has been worked out for the rows at some
// places, so that later loads have it.
func (f *Folder) IndexFindings(places []int) {
	if len(places) < minUncached || !hasStateDir(f.Dir) {
		return
	}
	examined := make(map[fileStamp]*Row, len(places))
	for _, i := range places {
		examined[f.stampOf(f.Rows[i].Key)] = &f.Rows[i]
	}
	l := &listing{dir: f.Dir, files: slices.Clone(f.files)}
	for i := range l.files {
		l.files[i].loaded = false
	}
	l.load()
	for i := range l.files {
		if from := examined[l.files[i].stamp]; from != nil {
			l.rows[i].Examined = from.Examined
			l.rows[i].NoPatch = from.NoPatch
			l.rows[i].Cause = from.Cause
			l.rows[i].Suspicions = from.Suspicions
		}
	}
	l.writeIndex()
}
