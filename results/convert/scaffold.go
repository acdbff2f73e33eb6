package convert

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/convert/record"
)

const proposedMeta = `# This task was made from the prompt of an imported trial. Check task.md for
# private data, put the starting files in env/ and add a verify.sh. Until the
# next line is deleted, the task cannot decide a gate.
proposed = true
`

// scaffold writes a proposed task for the record's prompt, unless the folder
// has a task of that name.
func (m *merger) scaffold(rec *record.Record) error {
	prompt := strings.TrimSpace(rec.FirstPrompt())
	if prompt == "" {
		m.Note(rec.Place, fmt.Sprintf("no task was written for %s, whose prompt was not recorded", rec.Task.Name))
		return nil
	}
	dir := filepath.Join(m.job.TasksDir, record.Slug(rec.Task.Name, rec.Task.Name))
	if _, err := os.Lstat(filepath.Join(dir, "task.md")); err == nil {
		return nil
	}
	// The mark goes first, so that no task is ever without it.
	meta := filepath.Join(dir, "meta.toml")
	if _, err := os.Lstat(meta); err != nil {
		if err := results.WriteFile(meta, []byte(proposedMeta)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, "env"), 0o777); err != nil {
		return err
	}
	m.report.Scaffolded++
	return results.WriteFile(filepath.Join(dir, "task.md"), []byte(prompt+"\n"))
}
