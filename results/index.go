package results

import (
	"fmt"

	"github.com/bakeoff/bakeoff/campaign/figure"
)

// minUnindexed is how many files must be decoded before the index is worth writing.
const minUnindexed = 500

// indexOf returns the cache of the row of each trial file in the campaign folder dir.
// Its version changes by itself with the figures and with the fields of a Row. Raise
// the number when only the meaning of one changes.
func indexOf(dir string) cache[indexEntry] {
	version := fmt.Sprintf("bakeoff index 6.%d %+v %+v", FindingsVersion, Row{}, Usage{})
	for f := range figure.Count {
		version += " " + f.Name()
	}
	return cache[indexEntry]{dir: dir, file: indexFile, version: version}
}

// An indexEntry is what the index knows of one file.
type indexEntry struct {
	Ran   int64
	Stray bool
	// Cell is nil if it is that of the entry before, in its batch. Row goes without what it has.
	Cell *indexCell
	Row  Row
	// Refuted stands for a Row.Verified that points to false, which gob drops.
	Refuted bool
}

// An indexCell is what the repeats of one variant on one task have in common. It
// is most of a row's bytes.
type indexCell struct {
	Task, Variant, ConfigHash string
	Fingerprint               Fingerprint
}

func cellOf(r *Row) indexCell {
	return indexCell{Task: r.Task, Variant: r.Variant, ConfigHash: r.ConfigHash, Fingerprint: r.Fingerprint}
}

func (c *indexCell) intern(names interner) {
	for _, s := range [...]*string{&c.Task, &c.Variant, &c.ConfigHash, &c.Fingerprint.Agent, &c.Fingerprint.Grader} {
		intern(names, s)
	}
}

func (c *indexCell) setIn(r *Row) {
	r.Task = c.Task
	r.Variant = c.Variant
	r.ConfigHash = c.ConfigHash
	r.Fingerprint = c.Fingerprint
}

// readIndex loads the files whose stamps the index knows.
func (l *listing) readIndex() {
	places := make(map[Stamp]int, len(l.files))
	for _, i := range where(l.files, func(f *trialFile) bool { return f.err == nil }) {
		places[l.files[i].stamp] = i
	}
	indexOf(l.dir).read(func(batch []indexEntry) {
		names := interner{}
		cell := &indexCell{}
		for i := range batch {
			entry := &batch[i]
			if entry.Cell != nil {
				cell = entry.Cell
				cell.intern(names)
			}
			if place, listed := places[entry.Row.Stamp]; listed {
				entry.Row.intern(names)
				cell.setIn(&entry.Row)
				l.adopt(place, entry)
			}
		}
	})
}

// adopt loads a file from its entry.
func (l *listing) adopt(place int, entry *indexEntry) {
	if entry.Refuted {
		entry.Row.Verified = new(false)
	}
	file := &l.files[place]
	file.ran = entry.Ran
	file.stray = entry.Stray
	file.loaded = true
	l.rows[place] = entry.Row
}

func (l *listing) writeIndex() {
	indexOf(l.dir).write(where(l.files, func(f *trialFile) bool { return f.loaded }), l.entriesFor)
}

func (l *listing) entriesFor(places []int) []indexEntry {
	entries := make([]indexEntry, len(places))
	var last indexCell
	for i, place := range places {
		file := &l.files[place]
		row := &l.rows[place]
		entry := &entries[i]
		*entry = indexEntry{Ran: file.ran, Stray: file.stray, Row: *row, Refuted: row.Verified != nil && !*row.Verified}
		new(indexCell).setIn(&entry.Row)
		if cell := cellOf(row); cell != last {
			entry.Cell = new(cell)
			last = cell
		}
	}
	return entries
}
