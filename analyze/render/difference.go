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

// fewPairs is the most comparisons that Markdown shows all of without -v.
const fewPairs = 6

func verdictTone(v analyze.Verdict) Tone {
	switch v {
	case analyze.Better:
		return Good
	case analyze.Worse:
		return Bad
	case analyze.Inconclusive:
		return Faint
	default:
		return Plain
	}
}

// differenceTable starts a table whose rows end with a Difference.
func differenceTable(titles ...string) *Table {
	t := NewTable(append(titles, ">Points", "These tasks", ">p", ">95% interval?", "Like these", ">p?", ">95% interval?")...)
	t.Narrow = true
	return t
}

func (t *Table) difference(d analyze.Difference, texts ...string) {
	at := len(texts)
	texts = append(texts, Points(d.Delta))
	for _, test := range []analyze.Test{d.TheseTasks, d.TasksLikeThese} {
		texts = append(texts, string(test.Verdict), PValue(test.PAdjusted), Range(test.CI, Points))
		decided := test.Verdict == analyze.Better || test.Verdict == analyze.Worse
		if test.CI != nil && test.Verdict != analyze.Equivalent && decided == (test.CI.Low() <= 0 && test.CI.High() >= 0) {
			t.Columns[len(texts)-1].Legend = "Where an interval and its verdict disagree, go by the verdict, which comes from the adjusted p."
		}
	}
	t.Row(texts...)
	t.Tone(at, Bold)
	t.Tone(at+1, verdictTone(d.TheseTasks.Verdict))
	t.Tone(at+4, verdictTone(d.TasksLikeThese.Verdict))
}

// pairs returns the comparisons to show, each with the higher in rank as B: the
// leader's, or all of them with -v or if Markdown has only a few.
func (v *summaryView) pairs() (pairs []analyze.Comparison) {
	all := v.Verbose || v.Markdown && len(v.s.Comparisons) <= fewPairs
	for i := range v.s.Comparisons {
		c := &v.s.Comparisons[i]
		switch a, b := v.byLabel[c.A].Rank, v.byLabel[c.B].Rank; {
		case !all && min(a, b) > 1, max(a, b) > len(v.listed):
		case a < b:
			pairs = append(pairs, c.Reversed())
		default:
			pairs = append(pairs, *c)
		}
	}
	place := func(c analyze.Comparison) int { return v.byLabel[c.B].Rank*len(v.s.Variants) + v.byLabel[c.A].Rank }
	slices.SortFunc(pairs, func(x, y analyze.Comparison) int { return place(x) - place(y) })
	return pairs
}

func (v *summaryView) comparisons() {
	pairs := v.pairs()
	// If every row would begin with the leader, the headings name it once.
	titles, heading := []string{"Variant", "Against"}, "Paired comparisons"
	if len(pairs) > 0 && pairs[0].B == pairs[len(pairs)-1].B {
		titles, heading = titles[1:], heading+" of "+v.name(pairs[0].B)
	}
	t := differenceTable(titles...)
	for _, c := range pairs {
		if c.Delta.Known {
			t.difference(c.Difference, []string{v.name(c.B), v.name(c.A)}[2-len(titles):]...)
		}
	}
	notes := []string{"Points of pass rate, on the tasks that both ran."}
	if len(v.s.Variants) > 2 {
		notes[0] += " Each p is adjusted for comparing every pair."
	}
	if v.Markdown {
		notes = append(notes, v.more(len(v.s.Comparisons)-len(pairs), "pair"))
	}
	v.Section(heading, t, notes...)
}

func (v *summaryView) effects() {
	t, costs := differenceTable("Change"), NewTable("Change", ">Tokens?", ">Cost?")
	ratio := func(n results.Num) string {
		return known(n, func(r float64) string { return signed(100*(r-1), 0) + "%" })
	}
	notes := []string{"Points of pass rate, over the pairs of variants that differ in nothing else."}
	effects := v.s.Effects
	if v.brief() {
		effects = effects[:min(len(effects), shortList)]
	}
	for _, e := range effects {
		dimension := strings.TrimPrefix(e.Dimension, "agent_") // as in a variant's name
		change := fmt.Sprintf("%s: %s -> %s", dimension, e.A, e.B)
		t.difference(e.Difference, change)
		costs.Row(change, ratio(e.TokensRatio), ratio(e.CostRatio))
		if u := e.Uptake; u != nil {
			notes = append(notes, fmt.Sprintf("%s=%s was used in %d of %s (%s).", dimension, e.B, u.Used, words.Count(u.Offered, "trial"),
				Percent(results.Of(float64(u.Used)/float64(u.Offered)))))
		}
		if e.DependsOnModel {
			var parts []string
			for _, m := range e.ByModel {
				parts = append(parts, fmt.Sprintf("%s with %s", Points(results.Of(m.Delta)), m.Model))
			}
			notes = append(notes, fmt.Sprintf("%s=%s depends on the model: %s.", dimension, e.B, words.List(parts, "and", 6)))
		}
	}
	v.Section("Effects by dimension", t, append(notes, v.more(len(v.s.Effects)-len(effects), "effect"))...)
	if !v.brief() && costs.informative() {
		v.Section("Expense of each change", costs)
	}
}

// Comparison writes a comparison of two campaigns.
func (d *Document) Comparison(c *analyze.CampaignComparison) {
	if d.Markdown {
		d.Title("Campaign comparison")
	}
	d.Paragraph(Plain, c.Answer)
	d.changes(c)
}

// changes writes the figures behind a comparison's answer.
func (d *Document) changes(c *analyze.CampaignComparison) {
	unpaired := func(labels []string) string { return words.List(labels, "and", 8) }
	d.Fields(Field{Name: "A:", Value: c.NameA}, Field{Name: "B:", Value: c.NameB},
		Field{Name: "Only in A:", Value: unpaired(c.OnlyInA)}, Field{Name: "Only in B:", Value: unpaired(c.OnlyInB)})
	if len(c.Mismatches) > 0 {
		var notes []Field
		for _, m := range c.Mismatches {
			notes = append(notes, Field{Name: "!", Value: m.Message, Tone: Caution})
		}
		d.Heading("What differs")
		d.Fields(notes...)
	}

	figures := NewTable("Variant", ">Tasks", ">Pass A", ">Pass B", ">Tokens A?", ">Tokens B?", ">Cost A?", ">Cost B?")
	rates, expenses := differenceTable("Variant"), cliffTable("Variant")
	for i, v := range c.Variants {
		pair, name, tasks := c.Comparisons[i], v.Name, Unknown
		if d.Markdown || d.Verbose {
			name = strings.Join(slices.Compact([]string{pair.A, pair.B}), " -> ")
		}
		if pair.Delta.Known {
			tasks = strconv.Itoa(pair.NTasks)
			rates.difference(pair.Difference, name)
		}
		figures.Row(name, tasks, Percent(v.PassRateA), Percent(v.PassRateB),
			Fixed(v.TokensMeanA, 0), Fixed(v.TokensMeanB, 0), Dollars(v.CostMeanA), Dollars(v.CostMeanB))
		expenses.cliff(pair.Cliff, name)
	}
	figures.Columns[1].Legend = "On the tasks that both ran."
	for i := 4; i < len(figures.Columns); i++ {
		figures.Columns[i].Legend = "Tokens are prompt tokens; they and the cost are means for a trial."
	}
	d.Section("Side by side", figures)
	d.Section("B minus A", rates, "Points of pass rate. Each p is adjusted for the variants compared.")
	if expenses.informative() {
		d.Section("Expense: Cliff's delta, positive where B takes less", expenses)
	}
	d.Warnings(c.Warnings)
}
