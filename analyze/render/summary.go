package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/results"
)

// shortList is how many rows a table of variants has in text without -v.
const shortList = 30

// A summaryView lays one summary out.
type summaryView struct {
	*Document
	s       *analyze.Summary
	byLabel map[string]*analyze.Variant
	// listed are the variants that get rows, best first.
	listed []*analyze.Variant
}

func newSummaryView(d *Document, s *analyze.Summary) *summaryView {
	v := &summaryView{Document: d, s: s, byLabel: s.ByLabel(), listed: s.Ranked()}
	if d.brief() {
		v.listed = v.listed[:min(len(v.listed), shortList)]
	}
	return v
}

func (v *summaryView) write() {
	v.Answer(v.s.Answer.Sentences)
	v.Paragraph(Faint, Tally(v.s))
	v.gates()
	if v.s.Totals.NTrials > 0 {
		v.ranking()
		v.race()
		v.comparisons()
		v.effects()
		v.metrics()
		v.expenses()
		v.tasks()
	}
	v.labels()
	v.Warnings(v.s.Warnings)
	if v.brief() && v.s.Totals.NTrials > 0 {
		v.Paragraph(Faint, "-v shows every pair, task and column.")
	}
}

// Tally says in one line what a campaign holds.
func Tally(s *analyze.Summary) string {
	t := s.Totals
	counts := []string{fmt.Sprintf("%d passed", t.NPassed), fmt.Sprintf("%d failed", t.NFailed)}
	add := func(n int, what string) {
		if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, what))
		}
	}
	add(t.NErrored, "errored")
	add(t.NUngraded, "ungraded")
	line := fmt.Sprintf("%s: %s, %s, %s (%s)", s.Campaign.Name, words.Count(len(s.Variants), "variant"),
		words.Count(len(s.Tasks), "task"), words.Count(t.NTrials, "trial"), strings.Join(counts, ", "))
	if t.NMissing > 0 {
		line += fmt.Sprintf(", %d missing", t.NMissing)
	}
	if t.CostUSD.Known {
		line += ", " + Dollars(t.CostUSD)
	}
	if s.Method.ErrorsFail && t.NErrored > 0 {
		line += ", errors counted as failures"
	}
	if s.Campaign.Simulated {
		line += ", simulated model"
	}
	return line
}

// Section writes a table under a heading, with notes on how to read it. It
// writes nothing if the table has no rows.
func (d *Document) Section(heading string, t *Table, notes ...string) {
	if len(t.rows) == 0 {
		return
	}
	d.Heading(heading)
	for _, note := range append(notes, d.table(t)) {
		switch {
		case note == "":
		case d.Markdown:
			d.Paragraph(Plain, note)
		default:
			d.wrap(indent, Faint, note)
		}
	}
}

// Warnings writes caveats as numbered footnotes.
func (d *Document) Warnings(warnings []analyze.Warning) {
	if len(warnings) == 0 {
		return
	}
	notes := make([]Field, len(warnings))
	for i, w := range warnings {
		notes[i] = Field{Name: fmt.Sprintf("[%d]", i+1), Value: w.Message}
	}
	d.Heading("Warnings")
	d.Fields(notes...)
}

func (v *summaryView) ranking() {
	marks := map[string][]string{}
	for i, w := range v.s.Warnings {
		for _, label := range w.Variants {
			marks[label] = append(marks[label], strconv.Itoa(i+1))
		}
	}
	// The largest k that every listed variant has, so that the columns compare.
	k := 0
	for _, x := range v.listed {
		if n := len(x.PassAtK); n > 1 && (k == 0 || n < k) {
			k = n
		}
	}
	atK := func(byK map[int]float64) string {
		rate, ok := byK[k]
		return Percent(results.Num{Value: rate, Known: ok})
	}
	t := NewTable(">#", "Variant", ">Pass rate", ">These tasks", ">Like these", ">$/solved?", ">Errors?", ">Worst-best?",
		">Passed?", fmt.Sprintf(">pass@%d?", k), fmt.Sprintf(">pass^%d?", k), "Notes")
	t.Narrow, t.Columns[11].Optional = true, len(marks) == 0
	t.Columns[4].Legend = "95% intervals on these tasks and tasks like these."
	t.Columns[9].Legend = fmt.Sprintf("pass@%d: any of %[1]d tries passes.", k)
	t.Columns[10].Legend = fmt.Sprintf("pass^%d: all do.", k)
	for _, x := range v.listed {
		errors, bounds, notes := Unknown, Unknown, ""
		if x.NErrored > 0 {
			errors = strconv.Itoa(x.NErrored)
			bounds = PercentRange(&analyze.Interval{x.PassRateWorst.Value, x.PassRateBest.Value})
		}
		if marks[x.Label] != nil {
			notes = "[" + strings.Join(marks[x.Label], ",") + "]"
		}
		t.Row(strconv.Itoa(x.Rank), x.Name, Percent(x.PassRate), PercentRange(x.PassRateCI.TheseTasks), PercentRange(x.PassRateCI.TasksLikeThese),
			Dollars(x.CostPerPassUSD), errors, bounds, v.passed(x.Counts), atK(x.PassAtK), atK(x.PassHatK), notes)
		t.Tone(2, Bold)
		t.Tone(11, Faint)
		if x.NErrored > 0 {
			t.Tone(6, Caution)
		}
	}
	v.Section("Rankings", t, v.more(len(v.s.Variants)-len(v.listed), "variant"))
}

// passed shows the passes out of the trials that enter the rate.
func (v *summaryView) passed(c analyze.Counts) string {
	n := c.Scored()
	if v.s.Method.ErrorsFail {
		n += c.NErrored
	}
	if n == 0 {
		return Unknown
	}
	return fmt.Sprintf("%d/%d", c.NPassed, n)
}

// more says where to find the rows that a table leaves out.
func (v *summaryView) more(n int, noun string) string {
	switch {
	case n <= 0:
		return ""
	case v.Markdown:
		return "summary.json has " + words.Count(n, "more "+noun) + "."
	default:
		return "-v shows " + words.Count(n, "more "+noun) + "."
	}
}

func (v *summaryView) race() {
	race := v.s.Race
	if race == nil {
		return
	}
	if len(race.Drops) == 0 {
		v.Heading("Race")
		v.Fields(Field{Name: "Dropped:", Value: "none, as no variant was shown to be beaten"})
		return
	}
	t := NewTable("Dropped", ">After round", "Strongest rival", ">Trials saved")
	for _, d := range race.Drops {
		t.Row(v.name(d.Variant), fmt.Sprintf("%d of %d", d.Rounds, race.Rounds), v.name(d.BeatenBy), strconv.Itoa(d.TrialsSaved))
	}
	saved := fmt.Sprintf("The race saved %d of %s (%s)", race.TrialsSaved, words.Count(v.s.Totals.NPlanned, "trial"),
		Percent(results.Of(float64(race.TrialsSaved)/float64(v.s.Totals.NPlanned))))
	if race.CostSavedUSD.Value > 0 {
		saved += ", about " + Dollars(race.CostSavedUSD)
	}
	v.Section("Race", t, saved+".", "A dropped variant is compared only on the rounds that it ran.")
}

func (v *summaryView) name(label string) string {
	if x := v.byLabel[label]; x != nil {
		return x.Name
	}
	return label
}

// labels ties the short names to the labels that files and flags use.
func (v *summaryView) labels() {
	if v.brief() || !slices.ContainsFunc(v.listed, func(x *analyze.Variant) bool { return x.Name != x.Label }) {
		return
	}
	t := NewTable("Variant", "Label", "Agent?", "Model?")
	for _, x := range v.listed {
		t.Row(x.Name, x.Label, strings.TrimSpace(x.Agent+" "+x.AgentVersion), Model(x.Provider, x.Model))
	}
	v.Section("Variants", t)
}
