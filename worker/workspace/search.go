package workspace

import (
	"bytes"
	"maps"
	"os"
	"slices"

	"github.com/bakeoff/bakeoff/campaign/source"
)

// StartingPaths returns all that was in the workspace once it was filled, sorted.
func (w *Workspace) StartingPaths() []string { return slices.Sorted(maps.Keys(w.start)) }

// StartingCopies returns the starting files that still hold exactly content,
// sorted. Blank content has none, since it tells nothing.
func (w *Workspace) StartingCopies(content []byte) (paths []string) {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	for path, e := range w.start {
		if e.mode.IsRegular() && e.size == int64(len(content)) && len(bytes.TrimSpace(content)) > 0 {
			if held, err := source.ReadHead(root, path, len(content)+1); err == nil && bytes.Equal(held, content) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return paths
}
