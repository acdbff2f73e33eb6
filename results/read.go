package results

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	json "github.com/goccy/go-json"

	"github.com/bakeoff/bakeoff/campaign/fileio"
)

// MaxFileSize bounds a trial, detail, plan or baseline that is read.
const MaxFileSize = 256 << 20

// ReadTrial reads a trial file of Bakeoff's or Calibra's, or a bare Swival
// report, which has no identity.
func ReadTrial(path string) (*Trial, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := readAll(f, fileio.Text(f))
	if err != nil {
		return nil, err
	}
	return ParseTrial(path, data)
}

// ReadTrialIn reads one trial of the campaign folder dir. Like every read by
// folder, it follows no link out of dir.
func ReadTrialIn(dir string, k Key) (*Trial, error) {
	return readTrialIn(dir, k.stemIn(dir)+".json")
}

func readTrialIn(dir, name string) (*Trial, error) {
	data, err := readIn(dir, name)
	if err != nil {
		return nil, err
	}
	return ParseTrial(filepath.Join(dir, name), trimBOM(data))
}

// ReadRaw returns the file of one trial of the campaign folder dir, as it is.
func ReadRaw(dir string, k Key) ([]byte, error) {
	data, err := readIn(dir, k.stemIn(dir)+".json")
	return trimBOM(data), err
}

// ParseTrial decodes the text of a file that ReadTrial can read. Errors give its name.
func ParseTrial(name string, data []byte) (*Trial, error) {
	t := Trial{Timeline: roomFor[Event](data, `"type":`)}
	if err := decode(name, data, &t); err != nil {
		return nil, err
	}
	return checked(name, &t)
}

// readOutcome is ReadTrialIn for a trial's prompt and outcome. It leaves out the rest, which is most of the file.
func readOutcome(dir string, k Key) (*Trial, error) {
	data, err := ReadRaw(dir, k)
	if err != nil {
		return nil, err
	}
	var file struct {
		Prompt  string     `json:"task"`
		Result  *Result    `json:"result"`
		Calibra Identity   `json:"calibra"`
		Bakeoff *Extension `json:"bakeoff"`
	}
	name := TrialPath(dir, k)
	if err := decode(name, data, &file); err != nil {
		return nil, err
	}
	return checked(name, &Trial{Prompt: file.Prompt, Result: file.Result, Calibra: file.Calibra, Bakeoff: file.Bakeoff})
}

// checked returns what was decoded from the named file, if that is a trial which this release can read.
func checked(name string, t *Trial) (*Trial, error) {
	if t.Calibra.Task == "" && t.Result == nil && t.Stats == nil {
		return nil, fmt.Errorf("%s: not a trial report", name)
	}
	if t.Bakeoff != nil && t.Bakeoff.Format > Format {
		return nil, fmt.Errorf("%s: %w", name, errNewer(t.Bakeoff.Format))
	}
	return t, nil
}

// roomFor returns room for as many entries as a text has of a key. The decoder would
// grow a list by steps, which for these large entries is a third of its time.
func roomFor[T any](data []byte, key string) []T {
	const most = 1024
	return slices.Grow([]T(nil), min(bytes.Count(data, []byte(key)), most))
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
	name := detailDir + "/" + FileName(t.Bakeoff.Detail)
	data, err := readIn(dir, name)
	if err != nil {
		return nil, err
	}
	d := Detail{Transcript: roomFor[Message](data, `"role":`)}
	if err := decode(filepath.Join(dir, name), trimBOM(data), &d); err != nil {
		return nil, err
	}
	return &d, nil
}

// Superseded returns the readable trials that k has replaced, oldest first.
func Superseded(dir string, k Key) []*Trial {
	var history []*Trial
	stem := k.stemIn(dir)
	for n := 1; ; n++ {
		if _, err := os.Lstat(filepath.Join(dir, supersededName(stem, n))); err != nil {
			return history
		}
		if t, err := readTrialIn(dir, supersededName(stem, n)); err == nil {
			history = append(history, t)
		}
	}
}

// ReadPlan reads the plan stored in the campaign folder dir; it is nil if
// there is none.
func ReadPlan(dir string) (*Plan, error) {
	var p Plan
	err := decodeIn(dir, planFile, &p)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.As(err, new(*fs.PathError)):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w; delete that file, and run --resume writes it again", err)
	case p.Format > Format:
		return nil, fmt.Errorf("%s: %w", dir, errNewer(p.Format))
	}
	// A run that is killed outright cannot record that itself.
	if _, abandoned := probeLock(dir); abandoned && p.Source == "" && p.Stopped == "" {
		p.Stopped = StopInterrupted
	}
	return &p, nil
}

func readIn(dir, name string) ([]byte, error) {
	f, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f, f)
}

func decodeIn(dir, name string, v any) error {
	data, err := readIn(dir, name)
	if err != nil {
		return err
	}
	return decode(filepath.Join(dir, name), trimBOM(data), v)
}

func decode(name string, data []byte, v any) error {
	if err := json.Unmarshal(data, v); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("%s:%d: %w", name, fileio.LineAt(data, int(syntax.Offset)), err)
		}
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func trimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// readAll reads the content of f through r.
func readAll(f *os.File, r io.Reader) ([]byte, error) {
	data, err := fileio.ReadAll(f, r, MaxFileSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), fileio.Cause(err))
	}
	return data, nil
}
