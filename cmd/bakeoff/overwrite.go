package main

import (
	"fmt"
	"path/filepath"
)

// checkOutputs refuses a run whose results, or further outputs, would overwrite
// its baseline or its campaign file.
func (r *campaignRun) checkOutputs(outputs ...string) error {
	c := r.experiment.Campaign
	if samePath(c.Baseline, filepath.Join(r.dir, summaryFile)) {
		return fmt.Errorf("the baseline is the summary that this run would replace; first keep it with: %s",
			typed("baseline", "update", "--from", r.dir, "--to", "baseline.json"))
	}
	return refuseOverwrite("the campaign file or its baseline", []string{c.Path, c.Baseline}, outputs...)
}

// refuseOverwrite refuses to write outputs over files that must be kept, or
// over each other. Blank paths are unset.
func refuseOverwrite(what string, kept []string, outputs ...string) error {
	for i, output := range outputs {
		for _, path := range kept {
			if samePath(output, path) {
				return fmt.Errorf("%s is %s, and may not be overwritten; choose another file", output, what)
			}
		}
		for _, other := range outputs[:i] {
			if samePath(output, other) {
				return withExit(exitUsage, fmt.Errorf("%s is named for two outputs; give each its own file", output))
			}
		}
	}
	return nil
}

// samePath is sameFile for paths that need not exist yet.
func samePath(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	x, errA := filepath.Abs(a)
	y, errB := filepath.Abs(b)
	return errA == nil && errB == nil && x == y || sameFile(a, b)
}

// within reports whether a file, which need not exist yet, lies in or below dir.
func within(dir, file string) bool {
	for path, _ := filepath.Abs(file); path != filepath.Dir(path); {
		if path = filepath.Dir(path); samePath(path, dir) {
			return true
		}
	}
	return false
}
