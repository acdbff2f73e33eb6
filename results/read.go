package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// MaxFileSize bounds a trial, detail, plan or baseline that is read.
const MaxFileSize = 256 << 20

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxFileSize>>20)

// ReadTrial reads a trial file of Bakeoff's or Calibra's, or a bare Swival
// report, which has no identity.
func ReadTrial(path string) (*Trial, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return decodeTrial(f)
}

// ReadTrialIn reads one trial of the campaign folder dir. Like every read by
// folder, it follows no link out of dir.
func ReadTrialIn(dir string, k Key) (*Trial, error) {
	return readTrialIn(dir, k.stem()+".json")
}

func readTrialIn(dir, name string) (*Trial, error) {
	f, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return decodeTrial(f)
}

func decodeTrial(f *os.File) (*Trial, error) {
	var t Trial
	if err := decodeFile(f, &t); err != nil {
		return nil, err
	}
	if t.Calibra.Task == "" && t.Result == nil && t.Stats == nil {
		return nil, fmt.Errorf("%s: not a trial report", f.Name())
	}
	if t.Bakeoff != nil && t.Bakeoff.Format > Format {
		return nil, fmt.Errorf("%s: %w", f.Name(), errNewer(t.Bakeoff.Format))
	}
	return &t, nil
}

func errNewer(format int) error {
	return fmt.Errorf("written in format %d by a newer Bakeoff; this one reads up to %d", format, Format)
}

// ReadDetail reads a trial's detail from the campaign folder dir. A trial that
// has none gives an empty one.
func ReadDetail(dir string, t *Trial) (*Detail, error) {
	if t.Bakeoff == nil || t.Bakeoff.Detail == "" {
		return &Detail{NotKept: "its changes were not recorded"}, nil
	}
	var d Detail
	if err := decodeIn(dir, detailDir+"/"+FileName(t.Bakeoff.Detail), &d); err != nil {
		return nil, err
	}
	return &d, nil
}

// Superseded returns the readable trials that k has replaced, oldest first.
func Superseded(dir string, k Key) []*Trial {
	var history []*Trial
	for n := 1; ; n++ {
		if _, err := os.Lstat(filepath.Join(dir, supersededName(k, n))); err != nil {
			return history
		}
		if t, err := readTrialIn(dir, supersededName(k, n)); err == nil {
			history = append(history, t)
		}
	}
}

// ReadPlan reads the plan stored in the campaign folder dir; it is nil if
// there is none.
func ReadPlan(dir string) (*Plan, error) {
	var p Plan
	switch err := decodeIn(dir, planFile, &p); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case p.Format > Format:
		return nil, fmt.Errorf("%s: %w", dir, errNewer(p.Format))
	}
	return &p, nil
}

func readIn(dir, name string) ([]byte, error) {
	f, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f)
}

func decodeIn(dir, name string, v any) error {
	f, err := os.OpenInRoot(dir, name)
	if err != nil {
		return err
	}
	defer f.Close()
	return decodeFile(f, v)
}

func decodeFile(f *os.File, v any) error {
	data, err := readAll(f)
	if err != nil {
		return err
	}
	data = trimBOM(data)
	if err := json.Unmarshal(data, v); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("%s:%d: %w", f.Name(), 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
		}
		return fmt.Errorf("%s: %w", f.Name(), err)
	}
	return nil
}

func trimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

func readAll(f *os.File) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s: %w", f.Name(), errTooLarge)
	}
	return data, err
}

// Find returns root if it is a campaign's folder, or else the campaign folders
// directly in it, in order of name.
func Find(root string) ([]string, error) {
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, err
	}
	if hasPlan(root) {
		return []string{root}, nil
	}
	var dirs []string
	for _, e := range entries {
		if dir := filepath.Join(root, e.Name()); isVisibleDir(e) && (hasPlan(dir) || hasTrials(dir)) {
			dirs = append(dirs, dir)
		}
	}
	if dirs == nil && hasTrials(root) {
		return []string{root}, nil
	}
	return dirs, nil
}

func hasPlan(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, planFile))
	return err == nil
}

var trialName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^.+_\d+\.json$`) })

func hasTrials(dir string) bool {
	tasks, _ := os.ReadDir(dir)
	for _, task := range tasks {
		if !isVisibleDir(task) {
			continue
		}
		files, _ := os.ReadDir(filepath.Join(dir, task.Name()))
		for _, f := range files {
			if trialName().MatchString(f.Name()) {
				return true
			}
		}
	}
	return false
}

func isVisibleDir(e fs.DirEntry) bool { return e.IsDir() && !strings.HasPrefix(e.Name(), ".") }
