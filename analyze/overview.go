package analyze

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/fileio"
	"github.com/bakeoff/bakeoff/results"
)

// ReadOverview is ReadSummary for a caller that opens no trial, and judges no gate but
// the given ones. It checks the same things, but may leave Trials empty: it then keeps each
// trial's Ending, in a small part of the memory, and the open file for TrialEntries.
func ReadOverview(path string, gates ...campaign.Gate) (*Summary, error) {
	s, err := scanOverview(path, gates)
	if err != nil {
		return readWhole(path) // which reads any layout, and says where a fault is
	}
	return s, nil
}

func scanOverview(path string, gates []campaign.Gate) (*Summary, error) {
	file, err := openLaidOut(path)
	if err != nil {
		return nil, err
	}
	readers := map[string]func(*results.Row) results.Num{}
	for _, g := range gates {
		readers[g.Metric] = readerOf(g.Metric)
	}
	values := map[string][]results.Num{}
	s, endings, err := scanTrials(file, func(r *results.Row) Ending {
		for metric, read := range readers {
			values[metric] = append(values[metric], read(r))
		}
		return endingOf(r)
	})
	if err == nil {
		s.kept = endings
		s.values = values
		s.file = file
		err = s.check()
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

// scanSummary is ReadSummary without the file's text in memory beside its trials.
func scanSummary(path string) (*Summary, error) {
	file, err := openLaidOut(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s, rows, err := scanTrials(file, func(r *results.Row) results.Row { return *r })
	if err != nil {
		return nil, err
	}
	s.Trials = rows
	return s, s.check()
}

// TrialEntries visits the JSON of each trial of an overview, as its file has it. It
// visits none if the trials are in Trials.
func (s *Summary) TrialEntries(visit func(entry []byte)) error {
	if s.file == nil {
		return nil
	}
	_, err := s.file.scan(func(_, entry []byte) error {
		visit(entry)
		return nil
	})
	return err
}

var errLayout = errors.New("not laid out as Bakeoff writes a summary")

// A laidOut is the file of a summary whose trials come last, one to a line.
type laidOut struct {
	*os.File
	size int64
}

func openLaidOut(path string) (*laidOut, error) {
	// A pipe could not be read a second time.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > MaxSummarySize {
		return nil, errLayout
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &laidOut{File: f, size: info.Size()}, nil
}

// scan visits each trial's entry, with the text before the trials. It returns the
// document without them.
func (f *laidOut) scan(visit func(head, entry []byte) error) (rest []byte, err error) {
	lines := fileio.Lines(io.NewSectionReader(f, 0, MaxSummarySize), MaxSummarySize)
	inTrials := false
	for lines.Scan() {
		if !inTrials {
			rest = append(rest, lines.Bytes()...)
			rest = append(rest, '\n')
			inTrials = string(lines.Bytes()) == `  "trials": [`
			continue
		}
		entry, more := bytes.CutSuffix(lines.Bytes(), []byte(","))
		if err := visit(rest, bytes.TrimSpace(entry)); err != nil {
			return nil, err
		}
		inTrials = more
	}
	return rest, lines.Err()
}

// scanTrials returns a summary without its trials, and what keep makes of each.
func scanTrials[T any](file *laidOut, keep func(*results.Row) T) (*Summary, []T, error) {
	// No entry is shorter, so a wrong total cannot claim much memory.
	const shortestEntry = 200
	const longestEntry = 1 << 20
	var kept []T
	var row results.Row
	reader := results.NewEntryReader()
	rest, err := file.scan(func(head, entry []byte) error {
		if kept == nil {
			total := gjson.GetBytes(head, "totals.n_trials").Int()
			kept = make([]T, 0, min(max(total, 0), file.size/shortestEntry))
		}
		if len(entry) > longestEntry || !gjson.ValidBytes(entry) { //nolint:forbidigo // so short a text cannot nest too deep
			return errLayout
		}
		if err := reader.Read(entry, &row); err != nil {
			return err
		}
		kept = append(kept, keep(&row))
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	s, err := decodeSummary(rest)
	if err != nil {
		return nil, nil, err
	}
	if len(s.Trials) > 0 || kept == nil {
		return nil, nil, errLayout
	}
	return s, kept, nil
}
