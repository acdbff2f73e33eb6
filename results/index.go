package results

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/bakeoff/bakeoff/campaign/figure"
)

// The index caches the row of each trial file under the file's stamp. It is
// never trusted beyond that: a missing, old or damaged index only costs time,
// and so no failure to read or write it is an error.
//
// It is a gob stream of its version, and then of batches of entries.

const (
	// minUnindexed is how many files must be decoded before the index is
	// worth writing.
	minUnindexed = 500
	// indexBatch bounds the memory that reading or writing the index takes.
	indexBatch = 256
)

// indexVersion changes by itself with the figures and with the fields of a Row.
// Raise its number when only the meaning of one changes.
func indexVersion() string {
	version := fmt.Sprintf("bakeoff index 5.%d %+v %+v", FindingsVersion, Row{}, Usage{})
	for f := range figure.Count {
		version += " " + f.Name()
	}
	return version
}

// An indexEntry is what the index knows of one file.
type indexEntry struct {
	Name  string
	Stamp fileStamp
	Ran   int64
	// Cell is nil if it is that of the entry before. Row goes without what it has.
	Cell *indexCell
	Row  Row
	// Refuted stands for a Row.Verified that points to false, which gob drops.
	Refuted bool
}

// An indexCell is what the repeats of one variant on one task have in common. It
// is most of a row's bytes.
type indexCell struct {
	Dir, Task, Variant, ConfigHash string
	Fingerprint                    Fingerprint
}

func cellOf(file *trialFile, r *Row) indexCell {
	return indexCell{Dir: file.dir, Task: r.Task, Variant: r.Variant, ConfigHash: r.ConfigHash, Fingerprint: r.Fingerprint}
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
	f, err := os.OpenInRoot(l.dir, indexFile)
	if err != nil {
		return
	}
	defer f.Close()
	decoder := gob.NewDecoder(bufio.NewReaderSize(f, 64<<10))
	var version string
	if decoder.Decode(&version) != nil || version != indexVersion() {
		return
	}
	names := interner{}
	var batch []indexEntry
	cell := &indexCell{}
	next := 0 // the entries are in the order of the files
	for decoder.Decode(&batch) == nil {
		for i := range batch {
			entry := &batch[i]
			if entry.Cell != nil {
				cell = entry.Cell
				cell.intern(names)
			}
			for next < len(l.files) && l.files[next].isBefore(cell.Dir, entry.Name) {
				next++
			}
			if next < len(l.files) {
				l.adopt(next, entry, cell, names)
			}
		}
		clear(batch) // gob leaves alone what the stream omits
	}
}

// adopt loads a file from an entry, if that describes the file as it is now.
func (l *listing) adopt(i int, entry *indexEntry, cell *indexCell, names interner) {
	file := &l.files[i]
	if file.err != nil || file.dir != cell.Dir || file.name != entry.Name || file.stamp != entry.Stamp {
		return
	}
	if entry.Refuted {
		entry.Row.Verified = new(false)
	}
	entry.Row.intern(names)
	cell.setIn(&entry.Row)
	l.rows[i] = entry.Row
	file.ran = entry.Ran
	file.loaded = true
}

func (l *listing) writeIndex() { writeCache(l.dir, indexFile, l.encodeIndex) }

// writeCache replaces a cache of the campaign folder dir, if it can.
func writeCache(dir, file string, content func(io.Writer) error) {
	// Reading a folder must not write through a link that someone put in it.
	for _, name := range []string{stateDir, file} {
		info, err := os.Lstat(filepath.Join(dir, name))
		if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return
		}
	}
	_ = WriteStream(filepath.Join(dir, file), content)
}

func (l *listing) encodeIndex(w io.Writer) error {
	encoder := gob.NewEncoder(w)
	if err := encoder.Encode(indexVersion()); err != nil {
		return err
	}
	var batch []indexEntry
	var last indexCell
	for places := range slices.Chunk(l.where(func(f *trialFile) bool { return f.loaded }), indexBatch) {
		batch = batch[:0]
		for _, i := range places {
			file := &l.files[i]
			row := &l.rows[i]
			entry := indexEntry{Name: file.name, Stamp: file.stamp, Ran: file.ran, Row: *row, Refuted: row.Verified != nil && !*row.Verified}
			new(indexCell).setIn(&entry.Row)
			if cell := cellOf(file, row); cell != last {
				entry.Cell = new(cell)
				last = cell
			}
			batch = append(batch, entry)
		}
		if err := encoder.Encode(batch); err != nil {
			return err
		}
	}
	return nil
}
