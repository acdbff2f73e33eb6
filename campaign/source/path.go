package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Resolve returns the path that a file in dir means by written. It knows "~/".
func Resolve(dir, written string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(written, "~/") {
		return filepath.Join(home, written[1:])
	}
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(dir, written)
}

// Real returns path with its links followed, or as it is if they lead nowhere.
func Real(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return target
	}
	return path
}

// Within reports whether path, which need not exist yet, is dir or lies below it.
func Within(dir, path string) bool {
	outer, err := os.Stat(dir)
	for path, _ = filepath.Abs(path); err == nil && path != filepath.Dir(path); path = filepath.Dir(Real(path)) {
		if info, err := os.Stat(path); err == nil && os.SameFile(outer, info) {
			return true
		}
	}
	return false
}

// Apart reports whether path leads to a file or folder that is neither in dir
// nor around it.
func Apart(dir, path string) bool {
	return (IsFile(path) || IsDir(path)) && !Within(dir, Real(path)) && !Within(path, dir)
}

// LinksOut returns the links in and below dir that lead to something Apart from
// it, by their paths in dir. By such links, tasks and skills share files.
func LinksOut(dir string) (links []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.Type() == fs.ModeSymlink && Apart(dir, filepath.Join(dir, name)) {
			links = append(links, name)
		}
		return nil // digesting reports what cannot be read
	})
	return links
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// RequirePath returns a text value as an absolute path. If that is not an
// existing "file" or "dir", as kind asks, it reports so and returns "". With
// the kind "any" the path need not exist.
func (n Node) RequirePath(kind string) string {
	written, _ := n.Value.(string)
	path := Resolve(filepath.Dir(n.doc.File), written)
	if kind == "any" {
		return path
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		n.Report(SuggestPath(path), "%s: %q: %v", n.Name, written, Cause(err))
	case kind == "dir" && !info.IsDir():
		n.Report("name a folder", "%s: %q is not a folder", n.Name, written)
	case kind == "file" && !info.Mode().IsRegular():
		n.Report("name a file", "%s: %q is not a file", n.Name, written)
	default:
		return path
	}
	return ""
}

// SuggestPath says what a path that leads nowhere may have been meant to be.
func SuggestPath(path string) string {
	if strings.Contains(path, `\`) {
		return "separate folders with /"
	}
	entries, _ := os.ReadDir(filepath.Dir(path)) // a missing folder has nothing to suggest
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	if near := Nearest(filepath.Base(path), names); near != "" && near != filepath.Base(path) {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "paths are relative to this file"
}

// MaxName is the length limit, in bytes, of a name that becomes part of a
// file's. It leaves room for a repeat and a suffix.
const MaxName = 200

// NameFault says why name cannot be part of a file's name, or returns "".
func NameFault(name string) string {
	switch {
	case strings.ContainsAny(name, `/\`):
		return "has a slash"
	case strings.HasPrefix(name, "."):
		return "starts with a dot"
	case strings.TrimSpace(name) != name:
		return "starts or ends with a space"
	case !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r) }):
		return "has a character that cannot be printed"
	case len(name) > MaxName:
		return fmt.Sprintf("is longer than %d bytes", MaxName)
	}
	return ""
}

// Fold gives one spelling to the names that some file systems take for the same.
func Fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }
