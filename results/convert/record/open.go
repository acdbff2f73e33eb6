package record

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Open opens a regular file. Anything else, such as a pipe, could block for ever
// and cannot be read twice.
func Open(path string) (*os.File, error) {
	return regular(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0))
}

// OpenIn is Open for a name that a file gave: it must stay inside root, by
// whatever links it passes.
func OpenIn(root *os.Root, name string) (*os.File, error) {
	return regular(root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0))
}

func regular(f *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(&fs.PathError{Op: "open", Path: f.Name(), Err: errors.New("not a regular file")}, f.Close())
	}
	return f, nil
}

// A File is what a reader needs of a file that it does not read straight through.
type File interface {
	io.ReadSeeker
	io.ReaderAt
}
