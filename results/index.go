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
	indexVersion = "bakeoff index 3"
	// minUnindexed is how many files must be decoded before the index is
	// worth writing.
	minUnindexed = 500
	// shardSize bounds the memory that reading or writing the index takes.
	shardSize = 1024
	// indexParts is how many gob streams the index has, to be read in parallel.
	// The file ends with the offsets that bound them.
	indexParts = 4
)

// A shard holds some of a folder's files, in the order of their names.
type shard struct {
	Folder  string
	Names   []string
	Columns *columns
}

// reset empties the shard, and keeps its memory.
func (s *shard) reset(folder string) {
	s.Folder, s.Names = folder, s.Names[:0]
	s.Columns.reset()
}

// entry moves what the index knows of one file.
func (c *columns) entry(s *stamp, ran *int64, r *Row) {
	integers(c, &s.Size, &s.Changed, ran)
	integers(c, &s.Inode)
	c.row(r)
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
		for i, ok := next(); ok; i, ok = next() {
			readPart(io.NewSectionReader(f, bounds[i], bounds[i+1]-bounds[i]), folders)
		}
	})
}

func readPart(r io.Reader, folders []folder) {
	dec := gob.NewDecoder(bufio.NewReaderSize(r, 64<<10))
	var version string
	if dec.Decode(&version) != nil || version != indexVersion {
		return
	}
	for s := (shard{Columns: &columns{}}); dec.Decode(&s) == nil; {
		if i, ok := slices.BinarySearchFunc(folders, s.Folder, func(f folder, name string) int { return cmp.Compare(f.name, name) }); ok {
			folders[i].adopt(s.Names, s.Columns)
		}
		s.reset("") // gob leaves alone what the stream omits
	}
}

func (f *folder) adopt(names []string, c *columns) {
	f.adopting.Lock() // only a damaged index has one folder in two parts
	defer f.adopting.Unlock()
	for _, name := range names {
		var known file
		var row Row
		if c.entry(&known.stamp, &known.ran, &row); c.damaged {
			return
		}
		j, ok := slices.BinarySearchFunc(f.files, name, func(f file, name string) int { return cmp.Compare(f.name, name) })
		if ok && f.files[j].stamp == known.stamp && f.files[j].err == nil {
			f.rows[j], f.files[j].ran, f.files[j].loaded = row, known.ran, true
		}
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
	s := shard{Columns: newColumns()}
	for _, f := range folders {
		for start := 0; start < len(f.files); start += shardSize {
			s.reset(f.name)
			for j := start; j < min(start+shardSize, len(f.files)); j++ {
				if file := &f.files[j]; file.loaded {
					s.Names = append(s.Names, file.name)
					s.Columns.entry(&file.stamp, &file.ran, &f.rows[j])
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
