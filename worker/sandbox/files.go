package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/worker/sandbox/supervisor"
	"github.com/bakeoff/bakeoff/worker/sandbox/view"
)

// ErrTooLarge marks a file that is longer than ReadFile was told to accept.
var ErrTooLarge = errors.New("file is too large")

// fileTimeout bounds a file operation that has to run as a command.
const fileTimeout = 30 * time.Second

// Abs returns the clean absolute form of a path in the box, which may be
// relative to the workspace.
func (b *Box) Abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(b.inside.Workspace, name)
}

// ReadFile returns a regular file of at most limit bytes, if a command in the
// box could read it. No symbolic link leads further than that.
func (b *Box) ReadFile(ctx context.Context, name string, limit int) ([]byte, error) {
	data, err := b.readOwn(name, limit)
	if leadsOutside(err) || b.container != nil && errors.Is(err, fs.ErrPermission) {
		const script = `[ -e "$1" ] || exit 101; [ -f "$1" ] || exit 102; exec head -c "$2" "$1"`
		data, err = b.fileCommand(ctx, Command{Capture: limit + 1}, script, b.Abs(name), fmt.Sprint(limit+1))
	}
	if err == nil && len(data) > limit {
		err = ErrTooLarge
	}
	if err != nil {
		return nil, pathError("read", name, err)
	}
	return data, nil
}

// WriteFile writes a regular file, and makes its folders, if a command in the
// box could. A file that exists keeps its permissions.
func (b *Box) WriteFile(ctx context.Context, name string, data []byte) error {
	err := errOutside
	if b.container == nil || !b.container.entered.Load() { // later, its own user must own the file
		err = b.writeOwn(name, data)
	}
	if leadsOutside(err) {
		const script = `[ -f "$1" ] || [ ! -e "$1" ] || exit 102; mkdir -p "${1%/*}/" && exec cat >"$1"`
		_, err = b.fileCommand(ctx, Command{Stdin: data}, script, b.Abs(name))
	}
	return pathError("write", name, err)
}

// Root opens the workspace, home, temporary or allowed folder that holds name,
// for listing and searching, and returns name's path within it. The caller
// closes it, and reads files with ReadFile, which no named pipe can block.
func (b *Box) Root(name string) (root *os.Root, rel string, err error) {
	root, rel, err = b.ownRoot(name)
	if !errors.Is(err, errOutside) {
		return root, rel, err
	}
	for _, dirs := range [][]string{b.spec.Writable, b.spec.ReadOnly} {
		for _, dir := range dirs {
			if rel, ok := within(dir, b.Abs(name)); ok && b.showsAllOf(dir) {
				root, err = os.OpenRoot(dir)
				return root, rel, err
			}
		}
	}
	return nil, "", pathError("open", name, err)
}

var errOutside = errors.New("outside the workspace and the allowed folders")

// leadsOutside reports whether a path, or a link on it, left the box's own
// folders. os.Root has no exported error for that, but all its others are errnos.
func leadsOutside(err error) bool {
	_, isErrno := errors.AsType[syscall.Errno](err)
	return err != nil && !isErrno && !errors.Is(err, source.ErrNotRegular)
}

func (b *Box) ownRoot(name string) (*os.Root, string, error) {
	name = b.Abs(name)
	if rel, ok := within(b.inside.Workspace, name); ok {
		root, err := b.workspace.OpenRoot(".")
		return root, rel, err
	}
	for _, dir := range [][2]string{{b.inside.Home, b.host.Home}, {b.inside.Tmp, b.host.Tmp}} {
		if rel, ok := within(dir[0], name); ok && !b.mountedOver(name) {
			root, err := os.OpenRoot(dir[1])
			return root, rel, err
		}
	}
	return nil, "", errOutside
}

// mountedOver reports whether a path in /tmp leads elsewhere than the box's folder.
func (b *Box) mountedOver(name string) bool {
	rel, ok := within(supervisor.TmpPath, name)
	if ok && b.container != nil {
		return true
	}
	if !ok || rel == "." || b.inside.Tmp != supervisor.TmpPath {
		return false
	}
	first, _, _ := strings.Cut(rel, "/")
	return b.view.Access(name).Visible() || b.sandbox.pinned(first) ||
		slices.ContainsFunc(b.view, func(r view.Rule) bool { return view.Contains(supervisor.TmpPath+"/"+first, r.Path) })
}

func (b *Box) showsAllOf(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	return err == nil && b.view.Access(dir).Visible() && !b.view.HidesBelow(dir)
}

func (b *Box) readOwn(name string, limit int) ([]byte, error) {
	root, rel, err := b.ownRoot(name)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return source.ReadHead(root, rel, limit+1)
}

func (b *Box) writeOwn(name string, data []byte) error {
	root, rel, err := b.ownRoot(name)
	if err != nil {
		return err
	}
	defer root.Close()
	if dir := filepath.Dir(rel); dir != "." {
		if err := root.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	f, err := source.OpenRegular(root.OpenFile, rel, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	// Cutting afterwards spares the flush with which ext4 answers O_TRUNC.
	_, err = f.Write(data)
	return errors.Join(err, f.Truncate(int64(len(data))), f.Close())
}

// fileCommand leaves a path to the box's own shell, so that the sandbox itself
// decides what it leads to.
func (b *Box) fileCommand(ctx context.Context, c Command, script string, args ...string) ([]byte, error) {
	c.Args = append([]string{"/bin/sh", "-c", script, "sh"}, args...)
	c.Timeout = fileTimeout
	r, err := b.Run(ctx, c)
	switch {
	case err != nil:
		return nil, err
	case r.OK():
		return r.Stdout, nil
	case r.Code == 101:
		return nil, syscall.ENOENT
	case r.Code == 102:
		return nil, source.ErrNotRegular
	case r.End == Exited:
		reason := r.Stderr[bytes.LastIndexByte(r.Stderr, ':')+1:]
		return nil, errors.New(strings.ToLower(string(bytes.TrimSpace(reason))))
	default:
		return nil, errors.New(r.String())
	}
}

// pathError words err with the name that the caller used, never a host path.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: source.Cause(err)}
}

// within returns path relative to dir, if it is dir or lies below it. Both are
// clean and absolute.
func within(dir, path string) (rel string, ok bool) {
	if path == dir {
		return ".", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
