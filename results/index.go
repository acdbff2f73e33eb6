package results

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// The index caches the row of each trial file under the file's stamp. It is
// never trusted beyond that: a missing, old or damaged index only costs time,
// and so no failure to read or write it is an error.

const (
	// indexVersion changes with the meaning or the fields of a Row.
	indexVersion = "bakeoff index 2"
	// minUnindexed is how many files must be decoded before the index is
	// worth writing.
	minUnindexed = 500
	// shardSize bounds the memory that reading or writing the index takes.
	shardSize = 1024
	// indexParts is how many gob streams the index has, to be read in parallel.
	// The file ends with the offsets that bound them.
	indexParts = 4
)

type shard struct {
	Folder  string
	Entries []indexEntry
}

type indexEntry struct {
	Name  string
	Stamp stamp
	Ran   int64
	Row   Row
	// gob drops a pointer to a zero value, so these say what was there.
	HasVerdict, HasUsage bool
}

// readIndex loads the files whose stamps the index knows.
func readIndex(dir string, folders []folder) {
	f, err := os.OpenInRoot(dir, indexFile)
	if err != nil {
		return
	}
	defer f.Close()
	var bounds [indexParts + 1]int64
	_, err = f.Seek(-int64(binary.Size(bounds)), io.SeekEnd)
	if err != nil || binary.Read(f, binary.LittleEndian, &bounds) != nil || bounds[0] != 0 || !slices.IsSorted(bounds[:]) {
		return
	}
	inParallel(indexParts, func(next func() (int, bool)) {
		names := interner{}
		for i, ok := next(); ok; i, ok = next() {
			readPart(io.NewSectionReader(f, bounds[i], bounds[i+1]-bounds[i]), folders, names)
		}
	})
}

func readPart(r io.Reader, folders []folder, names interner) {
	dec := gob.NewDecoder(bufio.NewReaderSize(r, 64<<10))
	var version string
	if dec.Decode(&version) != nil || version != indexVersion {
		return
	}
	for s := (shard{}); dec.Decode(&s) == nil; s.Entries = s.Entries[:0] {
		if i, ok := slices.BinarySearchFunc(folders, s.Folder, func(f folder, name string) int { return cmp.Compare(f.name, name) }); ok {
			folders[i].adopt(s.Entries, names)
		}
		clear(s.Entries) // gob leaves alone what the stream omits
	}
}

func (f *folder) adopt(entries []indexEntry, names interner) {
	f.adopting.Lock() // only a damaged index has one folder in two parts
	defer f.adopting.Unlock()
	for i := range entries {
		e := &entries[i]
		j, ok := slices.BinarySearchFunc(f.files, e.Name, func(f file, name string) int { return cmp.Compare(f.name, name) })
		if !ok || f.files[j].stamp != e.Stamp || f.files[j].err != nil {
			continue
		}
		if e.HasVerdict && e.Row.Verified == nil {
			e.Row.Verified = new(false)
		}
		if e.HasUsage && e.Row.Usage == nil {
			e.Row.Usage = &Usage{}
		}
		e.Row.intern(names)
		f.rows[j], f.files[j].ran, f.files[j].loaded = e.Row, e.Ran, true
	}
}

func writeIndex(dir string, folders []folder) {
	// Reading a folder must not write through a link that someone put in it.
	for _, name := range []string{stateDir, indexFile} {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return
		}
	}
	_ = WriteStream(filepath.Join(dir, indexFile), func(w io.Writer) error {
		var bounds [indexParts + 1]int64
		counted := &counter{Writer: w}
		for i := range indexParts {
			if err := writePart(counted, folders[len(folders)*i/indexParts:len(folders)*(i+1)/indexParts]); err != nil {
				return err
			}
			bounds[i+1] = counted.written
		}
		return binary.Write(w, binary.LittleEndian, bounds)
	})
}

func writePart(w io.Writer, folders []folder) error {
	enc := gob.NewEncoder(w)
	if err := enc.Encode(indexVersion); err != nil {
		return err
	}
	var s shard
	for _, f := range folders {
		for start := 0; start < len(f.files); start += shardSize {
			s = shard{f.name, s.Entries[:0]}
			for j := start; j < min(start+shardSize, len(f.files)); j++ {
				if file, row := &f.files[j], &f.rows[j]; file.loaded {
					s.Entries = append(s.Entries, indexEntry{file.name, file.stamp, file.ran, *row, row.Verified != nil, row.Usage != nil})
				}
			}
			if err := enc.Encode(&s); err != nil {
				return err
			}
		}
	}
	return nil
}

type counter struct {
	io.Writer
	written int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.written += int64(n)
	return n, err
}
