// Package why says why a campaign's losers lose, and which passes were not earned.
//
// New makes a Report from what package reason finds in each trial. The Report is
// plain data: the terminal and the dashboard are views of it.
package why

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/reason"
)

// A Report is the document of bakeoff why.
type Report struct {
	Campaign string `json:"campaign"`
	// Sentences are the report in brief.
	Sentences []string `json:"sentences"`
	// Leader is the label of the first in rank, or empty if nothing passed.
	Leader string `json:"leader,omitempty"`
	// Variants are in order of rank.
	Variants []Variant `json:"variants"`
	// Differences are those that chance does not explain, the largest first.
	Differences []Difference `json:"differences"`
	// Tests are those that failed, the most often first.
	Tests []FailingTest `json:"failing_tests"`
	// Tasks are those that look at fault themselves.
	Tasks []DoubtfulTask `json:"doubtful_tasks"`
	// Unknown says what could not be found out.
	Unknown []string `json:"unknown"`
	// Search and Question are nil unless they were asked for.
	Search   *Search   `json:"grep,omitempty"`
	Question *Question `json:"ask,omitempty"`
	// Trials are ordered by variant as the plan lists them, then by task and repeat.
	Trials []Trial `json:"trials"`
}

// New reports on a campaign. Like analyze.Summarize it completes the folder's rows,
// so nothing else may use the folder meanwhile.
func New(ctx context.Context, f *results.Folder, o Options) (*Report, error) {
	return newReport(ctx, f, o, func(part *results.Folder) *analyze.Summary { return analyze.Summarize(part, analyze.Options{}) })
}

// OfSummarized is New for all of a campaign that has its summary. It leaves the folder as
// it is, so others may read it meanwhile.
func OfSummarized(ctx context.Context, f *results.Folder, s *analyze.Summary, grep *regexp.Regexp) (*Report, error) {
	if len(reason.Unexamined(f)) == 0 {
		return newReport(ctx, f, Options{Grep: grep}, func(*results.Folder) *analyze.Summary { return s })
	}
	own := *f
	own.Rows = slices.Clone(f.Rows)
	return New(ctx, &own, Options{Grep: grep})
}

func newReport(ctx context.Context, f *results.Folder, o Options, summarize func(part *results.Folder) *analyze.Summary) (*Report, error) {
	part, places, err := o.selectFrom(f)
	if err != nil {
		return nil, err
	}
	findings, unreadable := reason.OfFolder(ctx, f)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	part.Rows = rowsAt(f.Rows, places)
	summary := summarize(part)

	r := &Report{Campaign: f.Plan.Name, Leader: summary.Answer.Leader, Trials: make([]Trial, len(places))}
	for i, place := range places {
		r.Trials[i] = newTrial(f, &part.Rows[i], findings[place])
	}
	r.Variants = variantsOf(summary, f.Plan, r.Trials)
	r.Differences = differences(r, part.Plan.Tasks)
	r.Tests = failingTests(r.Trials)
	r.Tasks = doubtfulTasks(r.Trials, part.Plan.Tasks)
	r.Unknown = unknowns(r.Trials, slices.Concat(f.Unreadable, unreadable))
	r.Sentences = r.sentences()
	if o.Grep == nil {
		return r, nil
	}
	return r, r.search(ctx, f, places, o.Grep)
}

// rowsAt returns the rows at some places, which are in order. All of them are not copied.
func rowsAt(all []results.Row, places []int) []results.Row {
	if len(places) == len(all) {
		return all
	}
	rows := make([]results.Row, len(places))
	for i, place := range places {
		rows[i] = all[place]
	}
	return rows
}

// unknowns says what the records lack.
func unknowns(trials []Trial, unreadable []results.Problem) []string {
	var noChanges, noCalls int
	for i := range trials {
		if t := &trials[i]; t.Status != results.Errored {
			noChanges += one(!t.findings.SawChanges)
			noCalls += one(!t.findings.SawCalls)
		}
	}
	notes := []string{}
	if noChanges > 0 {
		notes = append(notes, "No patch is recorded for "+words.Count(noChanges, "trial")+", so weakened tests and special cases cannot be seen there.")
	}
	if noCalls > 0 {
		notes = append(notes, "No tool call is recorded for "+words.Count(noCalls, "trial")+", so how the agent worked there is unknown.")
	}
	if len(unreadable) > 0 {
		first := unreadable[0]
		notes = append(notes, fmt.Sprintf("%s cannot be read, such as %s (%s).", words.Count(len(unreadable), "record"), first.Path, first.Reason))
	}
	return notes
}

func one(is bool) int {
	if is {
		return 1
	}
	return 0
}

// Name returns the short name of the variant that has a label.
func (r *Report) Name(label string) string {
	for i := range r.Variants {
		if r.Variants[i].Label == label {
			return r.Variants[i].Name
		}
	}
	return label
}

// Suspects returns the suspect passes.
func (r *Report) Suspects() []*Trial {
	var suspects []*Trial
	for i := range r.Trials {
		if r.Trials[i].Suspect {
			suspects = append(suspects, &r.Trials[i])
		}
	}
	return suspects
}
