package analyze

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	json "github.com/goccy/go-json"

	"github.com/bakeoff/bakeoff/analyze/gate"
	"github.com/bakeoff/bakeoff/campaign/fileio"
	"github.com/bakeoff/bakeoff/results"
)

// MaxSummarySize bounds a summary that is read: about two million trials.
const MaxSummarySize = 1 << 30

// ErrNotSummary says that a file is something other than a Bakeoff summary.
var ErrNotSummary = errors.New("not a summary or baseline that Bakeoff wrote")

// ReadSummary reads a summary.json, or a baseline promoted from one.
func ReadSummary(path string) (*Summary, error) {
	s, err := scanSummary(path)
	if err != nil {
		return readWhole(path) // which reads any layout, and says where a fault is
	}
	return s, nil
}

func readWhole(path string) (*Summary, error) {
	data, err := fileio.ReadText(path, MaxSummarySize)
	if err != nil {
		return nil, err
	}
	return ParseSummaryFile(path, data)
}

// ParseSummaryFile is ParseSummary with errors that name the file and the line.
func ParseSummaryFile(path string, data []byte) (*Summary, error) {
	s, err := ParseSummary(data)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", path, fileio.LineAt(data, int(syntax.Offset)), err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// ParseSummary decodes a summary, and checks that it hangs together.
func ParseSummary(data []byte) (*Summary, error) {
	s, err := decodeSummary(data)
	if err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, fmt.Errorf("the summary is damaged: %w", err)
	}
	return s, nil
}

func decodeSummary(data []byte) (*Summary, error) {
	// Room for the trials beforehand spares copying them as their list grows.
	s := Summary{Trials: make([]results.Row, 0, bytes.Count(data, []byte(`"verified":`)))}
	err := json.Unmarshal(data, &s)
	// Other files of Bakeoff's have a format too, with fields of other types.
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case s.Format > Format:
		return nil, fmt.Errorf("written in format %d by a newer Bakeoff; this one reads up to %d", s.Format, Format)
	case err != nil && s.Format == 0, mistyped && s.Campaign.Name == "":
		return nil, fmt.Errorf("%w: %w", ErrNotSummary, err)
	case err != nil:
		return nil, fmt.Errorf("the summary is damaged: %w", err)
	case s.Format <= 0 && len(s.Variants) > 0 && len(s.Trials) > 0:
		return nil, fmt.Errorf("%w; for Calibra's results, name the folder", ErrNotSummary)
	case s.Format <= 0 || s.Variants == nil || s.Tasks == nil:
		return nil, ErrNotSummary
	}
	return &s, nil
}

func (s *Summary) check() error {
	if err := CheckSize(len(s.Variants), len(s.Tasks)); err != nil {
		return err
	}
	if err := s.checkTrials(); err != nil {
		return err
	}
	if err := s.checkLabels(); err != nil {
		return err
	}
	return s.checkVerdict()
}

// checkTrials checks that the trials fit the variants and tasks, and puts them
// back in order if a tool has sorted them.
func (s *Summary) checkTrials() error {
	variants, tasks := s.positions()
	if len(variants) < len(s.Variants) || len(tasks) < len(s.Tasks) {
		return errors.New("a variant or task is listed twice")
	}
	var counts Counts
	byVariant := make([]int, len(s.Variants))
	for i, t := range s.endings {
		v, knownVariant := variants[t.Variant]
		_, knownTask := tasks[t.Task]
		if !knownVariant || !knownTask || !t.Status.Valid() {
			return fmt.Errorf("trial %d has an unknown variant, task or status", i+1)
		}
		counts.Add(t.Status)
		byVariant[v]++
	}
	agree := slices.EqualFunc(byVariant, s.Variants, func(n int, v Variant) bool { return n == v.NTrials })
	if !agree || counts != s.Totals.Counts {
		return errors.New("its trials do not add up to its totals")
	}
	order := func(a, b results.Key) int {
		return cmp.Or(variants[a.Variant]-variants[b.Variant], tasks[a.Task]-tasks[b.Task], cmp.Compare(a.Repeat, b.Repeat))
	}
	if !slices.IsSortedFunc(s.kept, func(a, b Ending) int { return order(a.Key, b.Key) }) {
		return errLayout
	}
	rowOrder := func(a, b results.Row) int { return order(a.Key, b.Key) }
	if !slices.IsSortedFunc(s.Trials, rowOrder) {
		slices.SortFunc(s.Trials, rowOrder)
	}
	return nil
}

// checkLabels checks that every label names a variant, so that readers of a
// summary need not.
func (s *Summary) checkLabels() error {
	labels := slices.Concat(s.Pareto.Tokens, s.Pareto.Cost, s.Pareto.Time)
	for _, standing := range []Standing{s.Answer.TheseTasks, s.Answer.TasksLikeThese} {
		labels = slices.Concat(labels, standing.Beaten, standing.Equivalent, standing.Open, standing.Dropped, standing.Ahead)
	}
	if s.Answer.Leader != "" {
		labels = append(labels, s.Answer.Leader)
	}
	for _, pick := range []*Pick{s.Pick, s.BestValue} {
		if pick != nil {
			labels = append(labels, pick.Variant)
		}
	}
	for _, w := range s.Warnings {
		labels = append(labels, w.Variants...)
	}
	for i := range s.Comparisons {
		labels = append(labels, s.Comparisons[i].A, s.Comparisons[i].B)
	}
	if s.Race != nil {
		if s.Race.Pick != "" {
			labels = append(labels, s.Race.Pick)
		}
		for _, d := range s.Race.Drops {
			labels = append(labels, d.Variant, cmp.Or(d.BeatenBy, d.Variant))
		}
	}
	known := s.ByLabel()
	for _, label := range labels {
		if known[label] == nil {
			return fmt.Errorf("it refers to the unknown variant %q", label)
		}
	}
	for i := range s.Variants {
		if len(s.Variants[i].Metrics) != len(s.Metrics) {
			return fmt.Errorf("variant %q does not have the campaign's metrics", s.Variants[i].Label)
		}
	}
	return nil
}

// checkVerdict checks a summary that was read, since CI acts on its verdict.
func (s *Summary) checkVerdict() error {
	if want := gate.Verdict(s.Gates); s.Verdict != want {
		return fmt.Errorf("its verdict is %.40q, but its gates say %q", s.Verdict, want)
	}
	return nil
}
