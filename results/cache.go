package results

import (
	"archive/zip"
	"bytes"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// A cache holds what was worked out from trial files, in entries that bear the files'
// stamps. It is never trusted beyond those: a missing, old or damaged cache only costs
// time, and so no failure to read or write one is an error.
//
// The file is a zip archive, with the version as its comment and a batch of entries in
// each member. So every core can decode, and each batch has a checksum.
type cache[Entry any] struct {
	// dir is the campaign's folder, and file the cache's path in it.
	dir, file string
	version   string
}

// cacheBatch is the most entries in a member.
const cacheBatch = 1024

// read visits each batch, from several goroutines. A batch's memory is used again.
func (c cache[Entry]) read(visit func(batch []Entry)) {
	f, err := os.OpenInRoot(c.dir, c.file)
	if err != nil {
		return
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return
	}
	archive, err := zip.NewReader(f, info.Size())
	if err != nil || archive.Comment != c.version {
		return
	}
	readers := sync.Pool{New: func() any { return &batchReader[Entry]{} }}
	inParallel(archive.File, func(_ int, member *zip.File) {
		r := readers.Get().(*batchReader[Entry])
		defer readers.Put(r)
		if err := r.read(member, info.Size()); err == nil {
			visit(r.batch)
		}
	})
}

// A batchReader decodes one member after another, in the same memory.
type batchReader[Entry any] struct {
	data  bytes.Buffer
	batch []Entry
}

// read takes no more than limit bytes: a cache is not compressed, so it cannot unpack to more than its size.
func (r *batchReader[Entry]) read(member *zip.File, limit int64) error {
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	r.data.Reset()
	if _, err := r.data.ReadFrom(io.LimitReader(content, limit)); err != nil {
		return err
	}
	clear(r.batch) // gob leaves alone what the stream omits
	return gob.NewDecoder(&r.data).Decode(&r.batch)
}

// write replaces the cache with the entries for some places, which it asks for a batch at a time.
func (c cache[Entry]) write(places []int, entriesFor func(places []int) []Entry) {
	// Reading a folder must not write through a link that someone put in it.
	for _, name := range []string{stateDir, c.file} {
		info, err := os.Lstat(filepath.Join(c.dir, name))
		if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return
		}
	}
	_ = WriteStream(filepath.Join(c.dir, c.file), func(w io.Writer) error {
		archive := zip.NewWriter(w)
		if err := archive.SetComment(c.version); err != nil {
			return err
		}
		for i, batch := range batches(places, cacheBatch) {
			member, err := archive.CreateHeader(&zip.FileHeader{Name: strconv.Itoa(i), Method: zip.Store})
			if err != nil {
				return err
			}
			if err := gob.NewEncoder(member).Encode(entriesFor(batch)); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}
