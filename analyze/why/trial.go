package why

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/reason"
)

// A Trial is what was found of one trial.
type Trial struct {
	Task    string         `json:"task"`
	Variant string         `json:"variant"`
	Repeat  int            `json:"repeat"`
	Status  results.Status `json:"status"`
	// File is the trial's own, or empty if the results are another tool's and not imported.
	File string `json:"file,omitempty"`
	// Cause, its Evidence and the Place of that are empty unless the trial failed.
	Cause    results.Cause `json:"cause,omitempty"`
	Evidence string        `json:"evidence,omitempty"`
	Place    results.Place `json:"place,omitzero"`
	// Suspect marks a pass with a suspect flag that no ruling has cleared.
	Suspect bool   `json:"suspect,omitempty"`
	Flags   []Flag `json:"flags"`
	// Matches are the first few that the Search found, and Answer is to the Question.
	Matches []results.Quote `json:"matches,omitempty"`
	Answer  *results.Answer `json:"answer,omitempty"`

	findings *reason.Findings
	// usage and overruled are the row's, which is too large to keep.
	usage     *results.Usage
	overruled bool
}

// A Flag is one of a trial's, with what the user made of it.
type Flag struct {
	results.Flag
	// ID names a suspect flag in rulings.toml.
	ID string `json:"id,omitempty"`
	// Ruling is campaign.Cleared, campaign.Confirmed or empty.
	Ruling string `json:"ruling,omitempty"`
}

func newTrial(f *results.Folder, row *results.Row, findings *reason.Findings) Trial {
	t := Trial{
		Task:      row.Task,
		Variant:   row.Variant,
		Repeat:    row.Repeat,
		Status:    row.Status,
		Cause:     cmp.Or(findings.Failure.Cause, row.Cause),
		Evidence:  findings.Failure.Evidence,
		Place:     findings.Failure.Place,
		Suspect:   row.Suspect,
		Flags:     make([]Flag, len(findings.Flags)),
		findings:  findings,
		usage:     row.Usage,
		overruled: row.Overruled(),
	}
	if f.Dir != "" {
		t.File = filepath.ToSlash(results.TrialPath(f.Dir, row.Key))
	}
	if t.overruled {
		t.Evidence = "it passed, but a ruling confirms that the pass was not earned"
	}
	for i, flag := range findings.Flags {
		t.Flags[i].Flag = flag
		if flag.Suspect {
			t.Flags[i].ID = flag.ID(row.Task)
			t.Flags[i].Ruling = f.Plan.Rulings.Verdict(row.Task, t.Flags[i].ID)
		}
	}
	return t
}

// OfTrial returns what a report would say of one trial, without reading any other.
// The row is the summary's, to which the plan's rulings have been applied.
func OfTrial(plan *results.Plan, row *results.Row, record *results.Record) Trial {
	status := row.Status
	if row.Overruled() {
		status = results.Passed
	}
	findings := reason.Stored(record, status, plan)
	return newTrial(&results.Folder{Plan: plan}, row, &findings)
}

// Key returns the trial's place in its campaign.
func (t *Trial) Key() results.Key {
	return results.Key{Task: t.Task, Variant: t.Variant, Repeat: t.Repeat}
}

// has reports whether the trial has a flag of the kind that was not cleared.
func (t *Trial) has(kind results.FlagKind) bool {
	return slices.ContainsFunc(t.Flags, func(f Flag) bool { return f.Kind == kind && f.Ruling != campaign.Cleared })
}

func groupBy(trials []Trial, key func(*Trial) string) map[string][]*Trial {
	groups := map[string][]*Trial{}
	for i := range trials {
		t := &trials[i]
		groups[key(t)] = append(groups[key(t)], t)
	}
	return groups
}
