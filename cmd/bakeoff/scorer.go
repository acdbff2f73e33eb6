package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/scaffold"
	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/results"
)

// addDrafts appends metrics or judges to a campaign's file, and writes the files
// that they bring. If the result would not be valid, it changes nothing.
func addDrafts(c *campaign.Campaign, drafts []scaffold.Draft) (err error) {
	text, err := source.ReadText(c.Path, source.MaxDocument)
	if err != nil {
		return err
	}
	if text, err = scaffold.Append(text, drafts); err != nil {
		return err
	}
	trial := filepath.Join(c.Dir, fmt.Sprintf(".%s.%d", filepath.Base(c.Path), os.Getpid()))
	made := []string{trial}
	defer func() {
		for i := 0; i < len(made) && err != nil; i++ {
			_ = os.Remove(made[i]) // some were never written
		}
	}()
	for _, d := range drafts {
		for name, content := range d.Files {
			if path := filepath.Join(c.Dir, name); !source.IsFile(path) { // the user's own stays
				if made, err = append(made, path), results.WriteFile(path, []byte(content)); err != nil {
					return err
				}
			}
		}
	}

	// The edit is tried in a sibling, which then takes the file's place whole.
	info, err := os.Stat(c.Path)
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(trial, text, 0o600), os.Chmod(trial, info.Mode().Perm())); err != nil {
		return err
	}
	if _, err := campaign.Load(trial, c.Overrides); err != nil {
		findings, _ := errors.AsType[source.Findings](err)
		for i := range findings {
			if filepath.Base(findings[i].File) == filepath.Base(trial) {
				findings[i].File, findings[i].Line = "", 0
			}
		}
		return fmt.Errorf("nothing was changed: %w", err)
	}
	return os.Rename(trial, source.Real(c.Path))
}
