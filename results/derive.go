package results

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
)

// ReadRecord reads one trial of the campaign folder dir, with its detail.
func ReadRecord(dir string, k Key) (*Record, error) {
	t, err := ReadTrialIn(dir, k)
	if err != nil {
		return nil, err
	}
	return withDetail(dir, t)
}

func withDetail(dir string, t *Trial) (*Record, error) {
	detail, err := ReadDetail(dir, t)
	if err != nil {
		return nil, err
	}
	return &Record{Trial: t, Detail: detail}, nil
}

// A Progress counts the records that EachRecord has read, of those that it was last asked for.
type Progress struct{ Read, Asked atomic.Int64 }

// EachRecord reads the records of the rows at some places, and visits them from several
// goroutines. Their trials have only Prompt, Result, Calibra and Bakeoff. It returns the
// files that could not be read, or were not as ctx had ended.
func (f *Folder) EachRecord(ctx context.Context, places []int, visit func(place int, r *Record)) []Problem {
	progress := cmp.Or(f.Progress, &Progress{})
	progress.Read.Store(0)
	progress.Asked.Store(int64(len(places)))
	parts := batches(places, recordBatch)
	problems := make([][]Problem, len(parts))
	inParallel(parts, func(part int, places []int) {
		for _, place := range places {
			key := f.Rows[place].Key
			record, err := readUnlessEnded(ctx, f.Dir, key)
			if err != nil {
				problems[part] = append(problems[part], Problem{Path: key.stem() + ".json", Reason: err.Error()})
				continue
			}
			visit(place, record)
		}
		progress.Read.Add(int64(len(places)))
	})
	return slices.Concat(problems...)
}

func readUnlessEnded(ctx context.Context, dir string, k Key) (*Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t, err := readOutcome(dir, k)
	if err != nil {
		return nil, err
	}
	return withDetail(dir, t)
}

const (
	// recordBatch is how many records one goroutine reads.
	recordBatch = 32
	// minUncached is how many records must be read before a cache of them is worth writing.
	minUncached = 100
)

// A derived is what was worked out from the trial file that had a stamp.
type derived[T any] struct {
	Stamp Stamp
	Value *T
}

// Derive returns what find makes of the record of each of f's rows; nil for those that
// were not read. It caches that, even if ctx ends, in a folder that has Bakeoff's own subfolder.
func Derive[T any](ctx context.Context, f *Folder, find func(*Row, *Record) *T) ([]*T, []Problem) {
	version := fmt.Sprintf("bakeoff findings %d %#v", FindingsVersion, *new(T))
	findings := cache[derived[T]]{dir: f.Dir, file: findingsFile, version: version}
	values := make([]*T, len(f.Rows))
	places := f.placesByStamp()
	findings.read(func(batch []derived[T]) {
		for _, entry := range batch {
			if place, current := places[entry.Stamp]; current {
				values[place] = entry.Value
			}
		}
	})

	missing := where(values, func(value **T) bool { return *value == nil })
	problems := f.EachRecord(ctx, missing, func(i int, r *Record) { values[i] = find(&f.Rows[i], r) })
	if len(missing)-len(problems) < minUncached || !hasStateDir(f.Dir) {
		return values, problems
	}
	known := where(values, func(value **T) bool { return *value != nil })
	findings.write(known, func(places []int) []derived[T] {
		entries := make([]derived[T], len(places))
		for i, place := range places {
			entries[i] = derived[T]{Stamp: f.Rows[place].Stamp, Value: values[place]}
		}
		return entries
	})
	return values, problems
}

// placesByStamp returns the place of each row that was read from a file.
func (f *Folder) placesByStamp() map[Stamp]int {
	places := make(map[Stamp]int, len(f.Rows))
	for i := range f.Rows {
		places[f.Rows[i].Stamp] = i
	}
	delete(places, 0)
	return places
}

// IndexFindings adds to the index what has been worked out for so many of the rows, so
// that later loads have it.
func (f *Folder) IndexFindings(examined int) {
	if examined < minUncached || !hasStateDir(f.Dir) {
		return
	}
	l, err := list(f.Dir)
	if err != nil {
		return
	}
	l.load()
	places := f.placesByStamp()
	for i := range l.files {
		place, current := places[l.files[i].stamp]
		if !current || l.rows[i].Examined {
			continue
		}
		from := &f.Rows[place]
		if !from.Examined || from.Overruled() { // a ruling may change, and so is not cached
			continue
		}
		l.rows[i].Examined = true
		l.rows[i].NoPatch = from.NoPatch
		l.rows[i].Cause = from.Cause
		l.rows[i].Suspicions = from.Suspicions
	}
	l.writeIndex()
}
