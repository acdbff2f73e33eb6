package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/analyze/web/markup"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/results"
)

// A forest is a table of differences in pass rate, drawn to one scale. Each row
// has cells of its own before and after those of its difference.
type forest struct {
	before, after []string
	rows          []forestRow
}

type forestRow struct {
	analyze.Difference
	before, after []markup.Cell
}

func (f *forest) add(d analyze.Difference, before []markup.Cell, after ...markup.Cell) {
	f.rows = append(f.rows, forestRow{d, before, after})
}

func (f *forest) html() markup.HTML {
	reach := 0.05
	for _, r := range f.rows {
		for _, ci := range []*analyze.Interval{r.TheseTasks.CI, r.TasksLikeThese.CI, {r.Delta.Value, 0}} {
			if ci != nil {
				reach = max(reach, math.Abs(ci.Low()), math.Abs(ci.High()))
			}
		}
	}
	reach = min(math.Ceil(reach*10)/10, 1)
	scale := markup.Scale{Low: -reach, High: reach}
	t := markup.NewTable(slices.Concat(f.before, []string{">Points", "Interval", "These tasks", "Like these"}, f.after)...)
	t.Columns[len(f.before)+1].Axis = markup.Axis(fmt.Sprintf("−%.0f", 100*reach), "0", fmt.Sprintf("+%.0f", 100*reach))
	for _, r := range f.rows {
		ci := analyze.Intervals{TheseTasks: r.TheseTasks.CI, TasksLikeThese: r.TasksLikeThese.CI}
		t.Row(slices.Concat(r.before, []markup.Cell{
			{Text: render.Points(r.Delta), Class: "strong"},
			{HTML: scale.Estimate(r.Delta, ci, string(r.TheseTasks.Verdict)), Class: "plot"},
			testCell(r.TheseTasks), testCell(r.TasksLikeThese),
		}, r.after)...)
	}
	return t.HTML()
}

func testCell(t analyze.Test) markup.Cell {
	cell := markup.Cell{HTML: badge(t.Verdict, t.Verdict), Class: "test"}
	if t.CI != nil {
		cell.HTML += markup.Make(`<small>{}<span>, p {}</span></small>`, render.Range(t.CI, render.Points), render.PValue(t.PAdjusted))
		cell.Title = "adjusted p " + render.PValue(t.PAdjusted)
	}
	return cell
}

func cliffTitles() []string { return []string{">Tokens δ?", ">Cost δ?", ">Turns δ?", ">Time δ?"} }

func cliffCells(c analyze.Cliff) []markup.Cell {
	cells := make([]markup.Cell, 4)
	for i, delta := range []results.Num{c.Tokens, c.Cost, c.Turns, c.Time} {
		if cells[i].Text = render.CliffDelta(delta); delta.Known {
			cells[i].HTML = markup.Make(`<small>{}</small>`, stats.Magnitude(delta.Value))
		}
	}
	return cells
}

// rivalsCard sets a variant against each of the others.
func (p *Page) rivalsCard(c *Campaign, v *analyze.Variant) card {
	against := c.Against(v.Label)
	rivals, more := firstOf(slices.DeleteFunc(slices.Clone(c.ranked), func(r *analyze.Variant) bool { return !against[r.Label].Delta.Known }), "variant")
	f := forest{before: []string{"Against"}, after: append([]string{">Won–lost"}, cliffTitles()...)}
	for _, rival := range rivals {
		pair := against[rival.Label].Reversed()
		tasks := markup.Cell{
			Text: fmt.Sprintf("%d–%d", pair.TasksWon, pair.TasksLost), Title: "The tasks on which they disagree",
			Href: p.href(c.tasksRoute()) + "#a=" + c.variants.Slug(v.Label) + "&b=" + c.variants.Slug(rival.Label),
		}
		f.add(pair.Difference, []markup.Cell{p.variantCell(c, rival)}, append([]markup.Cell{tasks}, cliffCells(pair.Cliff)...)...)
	}
	return card{
		ID: "rivals", Title: v.Name + " against the others", Body: f.html(),
		Note: "Points of pass rate, paired on the tasks that both ran. Verdicts and p allow for comparing every pair; the 95% intervals do not. " +
			"Cliff's δ is positive where " + v.Name + " takes less." + more,
	}
}

func effectsCard(c *Campaign) card {
	f := forest{before: []string{"Change"}}
	effects, more := firstOf(c.Effects, "effect")
	for _, e := range effects {
		var b markup.Builder
		b.Add(`<span class="faint">{}</span> {} → <b>{}</b>`, strings.TrimPrefix(e.Dimension, "agent_"), e.A, e.B)
		if e.CostRatio.Known {
			b.Add(`<small>cost {}</small>`, change(e.CostRatio))
		} else if e.TokensRatio.Known {
			b.Add(`<small>tokens {}</small>`, change(e.TokensRatio))
		}
		if u := e.Uptake; u != nil {
			b.Add(`<small>used in {} of {}</small>`, u.Used, words.Count(u.Offered, "trial"))
		}
		if e.DependsOnModel {
			var parts []string
			for _, m := range e.ByModel {
				parts = append(parts, render.Points(results.Of(m.Delta))+" with "+m.Model)
			}
			b.Add(`<small>depends on the model: {}</small>`, words.List(parts, "and", 4))
		}
		f.add(e.Difference, []markup.Cell{{HTML: b.HTML(), Class: "change"}})
	}
	return card{
		ID: "effects", Title: "Effects by dimension", Body: f.html(),
		Note: "Points of pass rate, over the pairs of variants that differ in nothing else. Verdicts come from an adjusted test, not from the intervals." + more,
	}
}
