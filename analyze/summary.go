// Package analyze turns a campaign's trials into its Summary, and two summaries
// into a CampaignComparison.
//
// The Summary is the one normative document. Every rendering, the dashboard,
// baselines, gates and receipts work from it alone, and the same trials give
// the same bytes. Rates are fractions, differences are b minus a, and a figure
// that is not known is null.
//
// Summarize lists the steps of an analysis. Each step has a file, which also
// holds the part of the Summary that it fills in.
package analyze

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

// Format is the version of summary.json and of a campaign comparison.
const Format = 1

// A Summary is the content of summary.json.
type Summary struct {
	Format   int    `json:"format"`
	Campaign Setup  `json:"campaign"`
	Answer   Answer `json:"answer"`
	// Pick is nil if no trial passed. BestValue is nil unless a clearly cheaper
	// variant was not shown to be worse. A summary of the first release has neither.
	Pick      *Pick `json:"pick,omitempty"`
	BestValue *Pick `json:"best_value,omitempty"`
	// Verdict is what the gates say together.
	Verdict  Outcome      `json:"verdict"`
	Gates    []GateResult `json:"gates"`
	Warnings []Warning    `json:"warnings"`
	Method   Method       `json:"method"`
	Totals   Totals       `json:"totals"`
	// Race is nil unless the campaign was run as one.
	Race   *Race  `json:"race"`
	Pareto Pareto `json:"pareto"`
	// Metrics are the measurements beyond pass and fail, declared or found.
	Metrics []results.PlanMetric `json:"metrics"`
	// Variants and Tasks are in the plan's order; Ranked gives the ranking.
	Variants []Variant `json:"variants"`
	Effects  []Effect  `json:"effects"`
	Tasks    []Task    `json:"tasks"`
	// Comparisons has each pair of variants that have results, with a before b
	// in the plan. Past maxPairedVariants it has the leader's pairs only.
	Comparisons []Comparison `json:"comparisons"`
	// Trials are ordered by variant, then task, then repeat.
	Trials []results.Row `json:"trials"`

	// expenses has each variant's, which spares a comparison their sorting. It is nil in a summary that was read.
	expenses []*expenses
	// kept, values and file stand in for Trials in a summary that ReadOverview read.
	// values has what each trial reported of a metric.
	kept   []Ending
	values map[string][]results.Num
	file   *laidOut
}

// CountByTask counts one variant's trials on each task, keyed by the task's name.
func (s *Summary) CountByTask(label string) map[string]Counts {
	byTask := make(map[string]Counts, len(s.Tasks))
	for _, t := range s.endings {
		if t.Variant == label {
			counts := byTask[t.Task]
			counts.Add(t.Status)
			byTask[t.Task] = counts
		}
	}
	return byTask
}

// Ranked returns the variants, best first.
func (s *Summary) Ranked() []*Variant {
	ranked := make([]*Variant, len(s.Variants))
	for i := range s.Variants {
		ranked[i] = &s.Variants[i]
	}
	slices.SortStableFunc(ranked, func(a, b *Variant) int { return a.Rank - b.Rank })
	return ranked
}

// ByLabel returns the variants, keyed by label.
func (s *Summary) ByLabel() map[string]*Variant {
	byLabel := make(map[string]*Variant, len(s.Variants))
	for i := range s.Variants {
		byLabel[s.Variants[i].Label] = &s.Variants[i]
	}
	return byLabel
}

// ByTask returns the trials ordered by task, then variant, then repeat.
func (s *Summary) ByTask() []*results.Row {
	trials := make([]*results.Row, 0, len(s.Trials))
	grid := s.Grid()
	for task := range s.Tasks {
		for _, byTask := range grid {
			for i := range byTask[task] {
				trials = append(trials, &byTask[task][i])
			}
		}
	}
	return trials
}

// Against returns the comparisons that involve one variant, turned so that it is
// A, and keyed by the label of B.
func (s *Summary) Against(label string) map[string]Comparison {
	rivals := map[string]Comparison{}
	for i := range s.Comparisons {
		switch c := &s.Comparisons[i]; label {
		case c.A:
			rivals[c.B] = *c
		case c.B:
			rivals[c.A] = c.Reversed()
		}
	}
	return rivals
}

// find returns the index of the variant with the given label or short name.
func (s *Summary) find(name string) (int, error) {
	var labels, names []string
	for i := range s.Variants {
		labels = append(labels, s.Variants[i].Label)
		names = append(names, s.Variants[i].Name)
	}
	if i := slices.Index(slices.Concat(labels, names), name); i >= 0 {
		return i % len(labels), nil
	}
	return 0, fmt.Errorf("%s has no variant %q; it has %s", s.Campaign.Name, name, cmp.Or(words.List(labels, "and", 20), "none"))
}

// list names variants in a sentence.
func (s *Summary) list(labels []string, conjunction string) string {
	return words.List(s.names(labels), conjunction, namesInSentence)
}

// countsOf lists the variants that have something to count, as in "a: 2 and b: 1".
func (s *Summary) countsOf(count func(*Variant) int) string {
	ranked := s.Ranked()
	slices.SortStableFunc(ranked, func(a, b *Variant) int { return count(b) - count(a) })
	var parts []string
	for _, v := range ranked {
		if n := count(v); n > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", v.Name, n))
		}
	}
	return words.List(parts, "and", 2*namesInSentence)
}

func (s *Summary) names(labels []string) []string {
	byLabel := s.ByLabel()
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = byLabel[label].Name
	}
	return names
}

// Answers reports whether the summary was made under the given plan.
func (s *Summary) Answers(p *results.Plan) bool {
	c := &s.Campaign
	return c.Digest == p.Digest && c.TasksDigest == p.TasksDigest && c.Repeat == p.Repeat && c.Baseline == p.Baseline && c.Stopped == p.Stopped &&
		slices.EqualFunc(s.Gates, p.Gates, func(r GateResult, g campaign.Gate) bool { return reflect.DeepEqual(r.Gate, g) })
}

// Unfinished says why a campaign is not a complete run, or is nil if it is one.
func (s *Summary) Unfinished() (reasons []string) {
	add := func(n int, noun, what string) {
		if n > 0 {
			reasons = append(reasons, words.Count(n, noun)+" "+what)
		}
	}
	if s.Campaign.Stopped != "" {
		reasons = append(reasons, fmt.Sprintf("the run stopped early (%s)", s.Campaign.Stopped))
	}
	add(s.Totals.NMissing, "trial", "did not run")
	add(s.Totals.NErrored, "trial", "errored")
	add(s.Totals.NUnreadable, "trial file", "cannot be read")
	if s.Race != nil {
		add(s.Race.TrialsSaved, "trial", "went unrun in a race")
	}
	if s.Totals.NTrials == 0 && reasons == nil {
		reasons = []string{"it has no trial"}
	}
	return reasons
}

// A Setup says what was run. Its digests are empty, and its limits zero, if
// they are not known.
type Setup struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Digest      string `json:"digest,omitempty"`
	TasksDigest string `json:"tasks_digest,omitempty"`
	// Source names the tool that ran the trials, if Bakeoff did not.
	Source string `json:"source,omitempty"`
	// Simulated is set when the model is Bakeoff's simulated one.
	Simulated bool           `json:"simulated"`
	Repeat    int            `json:"repeat"`
	Seed      int64          `json:"seed"`
	Limits    results.Limits `json:"limits,omitzero"`
	// Dimensions names the keys of each variant's Dimensions, in label order;
	// Varying are those in which the variants differ.
	Dimensions []string `json:"dimensions"`
	Varying    []string `json:"varying_dimensions"`
	// Baseline is the SHA-256 of the baseline that gates compare with, if any.
	Baseline string `json:"baseline_digest,omitempty"`
	// Stopped says why the last run ended before its trials did, if it did.
	Stopped results.Stop `json:"stopped,omitempty"`
	// PriceSources says where the costs came from.
	PriceSources []PriceSource `json:"price_sources,omitempty"`
	// Overrides records the flags that replaced a part of the campaign file.
	Overrides map[string]string `json:"overrides,omitempty"`
}

// Method records the choices behind the figures.
type Method struct {
	// ErrorsFail says that errored trials count as failures in the rates.
	ErrorsFail bool `json:"errors_fail"`
	// Alpha is the adjusted p below which a difference is called real.
	Alpha float64 `json:"alpha"`
	// Margin is the largest difference in pass rate that counts as none.
	Margin float64 `json:"margin"`
	// RaceToll is the factor in the adjusted p of a race's survivors that allows
	// for its chance of a false drop. It is 0 if there was no race.
	RaceToll float64 `json:"race_toll,omitempty"`
}

// Counts tallies trials by status. The four statuses add up to NTrials.
type Counts struct {
	NTrials   int `json:"n_trials"`
	NPassed   int `json:"n_passed"`
	NFailed   int `json:"n_failed"`
	NErrored  int `json:"n_errored"`
	NUngraded int `json:"n_ungraded"`
}

// CountRows tallies some trials.
func CountRows(rows []results.Row) Counts {
	var c Counts
	for i := range rows {
		c.Add(rows[i].Status)
	}
	return c
}

// Scored returns the number of trials that passed or failed.
func (c Counts) Scored() int { return c.NPassed + c.NFailed }

// Add counts one trial.
func (c *Counts) Add(status results.Status) {
	c.NTrials++
	switch status {
	case results.Passed:
		c.NPassed++
	case results.Failed:
		c.NFailed++
	case results.Ungraded:
		c.NUngraded++
	default:
		c.NErrored++
	}
}

// NonePassed reports whether trials were scored and every one failed.
func (c Counts) NonePassed() bool { return c.NFailed > 0 && c.NPassed == 0 }

// AllErrored reports whether there were trials and every one errored.
func (c Counts) AllErrored() bool { return c.NErrored > 0 && c.NErrored == c.NTrials }

// Totals accounts for every trial: NPlanned is NTrials, NMissing and what a
// race saved. Stale and unreadable files are in no figure.
type Totals struct {
	Counts
	NPlanned    int `json:"n_planned"`
	NMissing    int `json:"n_missing"`
	NStale      int `json:"n_stale"`
	NUnreadable int `json:"n_unreadable"`
	// Unreadable names the first of the unreadable files.
	Unreadable []results.Problem `json:"unreadable,omitempty"`
	// Redraws counts fair attempts that [retry] threw away.
	Redraws    int `json:"redraws"`
	NDiscarded int `json:"n_discarded,omitempty"`
	// CostUSD is the sum of the variants' costs.
	CostUSD results.Num `json:"cost_usd"`
}
