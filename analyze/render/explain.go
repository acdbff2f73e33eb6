package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/explain"
)

// Explanation writes how far to trust each number of s, with the doubts as
// footnotes, each once.
func (d *Document) Explanation(e *explain.Explanation, s *analyze.Summary) {
	v, listed := newSummaryView(d, s), map[string]bool{"": true}
	for _, x := range v.listed {
		listed[x.Label] = true
	}
	var notes []Field
	numbers := map[explain.Doubt]string{}
	cite := func(doubts []explain.Doubt) (marks []string) {
		for _, doubt := range doubts {
			if numbers[doubt] == "" {
				numbers[doubt] = strconv.Itoa(len(numbers) + 1)
				notes = append(notes, Field{Name: "[" + numbers[doubt] + "]", Value: doubt.Why}, Field{Value: "Fix: " + doubt.Fix, Tone: Faint})
			}
			marks = append(marks, numbers[doubt])
		}
		return marks
	}
	table := func(title string, rows []explain.Number) *Table {
		t := NewTable(title, "Variant", ">Value", "Trust", "Rests on")
		for _, n := range rows {
			if !listed[n.Variant] {
				continue
			}
			trust, tone := string(n.Trust), Good
			if marks := append(cite(e.Doubts), cite(n.Doubts)...); marks != nil {
				trust, tone = trust+" ["+strings.Join(marks, ",")+"]", Caution
			}
			t.Row(n.Name, v.name(n.Variant), cmp.Or(n.Shown, Unknown), trust, n.Basis)
			t.Tone(3, tone)
		}
		return t
	}
	d.Paragraph(Plain, fmt.Sprintf("%s. Verdict: %s.", Tally(s), e.Verdict))
	d.Section("Conclusions", table("Conclusion", e.Conclusions))
	d.Section("Numbers", table("Number", e.Numbers), v.more(len(s.Variants)-len(v.listed), "variant"))
	if notes != nil {
		d.Heading("Why, and what would fix it")
		d.Fields(notes...)
	}
}
