package page

import (
	"slices"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/web/markup"
	"github.com/bakeoff/bakeoff/analyze/words"
)

type comparison struct {
	// Choices are the campaigns on offer, and A and B the slugs of those chosen.
	Choices []*Campaign
	A, B    string
	Answer  string

	Mismatches, Rates, Figures, Warnings card
}

// Chooser returns the page that asks which two campaigns to compare.
func (s Site) Chooser(choices []*Campaign) *Page {
	p, body := s.newPage("compare", "Compare campaigns", compareRoute()), &comparison{Choices: choices}
	if len(choices) > 1 {
		byAge := slices.SortedStableFunc(slices.Values(choices), func(a, b *Campaign) int { return a.Latest.Compare(b.Latest) })
		body.A, body.B = byAge[len(byAge)-2].Slug, byAge[len(byAge)-1].Slug
	}
	p.Body, p.Follow = body, 0
	p.crumb("Campaigns", homeRoute())
	return p
}

// Comparison returns page n of the comparison of campaign b against a.
func (s Site) Comparison(choices []*Campaign, a, b *Campaign, c *analyze.CampaignComparison, n int) *Page {
	r := compareRoute().with("a", a.Slug).with("b", b.Slug)
	p := s.newPage("compare", "Compare campaigns", r.page(n))
	p.crumb("Campaigns", homeRoute())
	p.follow(a)
	p.follow(b)

	changes, pager := paged(p, c.Variants, variantsPerPage, n, func(n int) string { return p.href(r.page(n)) })
	pairs, _ := paged(p, c.Comparisons, variantsPerPage, n, func(int) string { return "" })
	rates := forest{before: []string{"Variant", ">A", ">B"}, after: []string{">Tasks won–lost"}}
	figures := markup.NewTable(append([]string{"Variant", ">Tokens A?", ">Tokens B?", ">Cost A?", ">Cost B?"}, cliffTitles()...)...)
	for i, v := range changes {
		pair, name := pairs[i], markup.Cell{Text: v.Name, Class: "name"}
		rates.add(pair.Difference, []markup.Cell{
			name,
			{Text: render.Percent(v.PassRateA), Href: p.href(a.variantRoute(pair.A))},
			{Text: render.Percent(v.PassRateB), Href: p.href(b.variantRoute(pair.B))},
		}, markup.Plain(count(pair.TasksWon)+"–"+count(pair.TasksLost)+" of "+count(pair.NTasks)))
		figures.Row(append([]markup.Cell{
			name, markup.Figure(v.TokensMeanA, whole), markup.Figure(v.TokensMeanB, whole),
			markup.Figure(v.CostMeanA, render.Dollars), markup.Figure(v.CostMeanB, render.Dollars),
		}, cliffCells(pair.Cliff)...)...)
	}
	p.Body = &comparison{
		Choices: choices, A: a.Slug, B: b.Slug, Answer: c.Answer, Mismatches: mismatchesCard(c), Warnings: warningsCard(c.Warnings),
		Rates: card{
			ID: "rates", Title: "Pass rate: B minus A", Aside: pager, Body: rates.html(),
			Note: "On the tasks that both ran. " + intervalKey + " Each p is adjusted for the variants compared.",
		},
		Figures: card{
			ID: "expense", Title: "Expense and effect sizes", Body: figures.HTML(),
			Note: "Tokens are prompt tokens; they and the cost are means for a trial. Cliff's δ is positive where B takes less.",
		},
	}
	return p
}

func mismatchesCard(c *analyze.CampaignComparison) card {
	var b markup.Builder
	for _, m := range c.Mismatches {
		b.Add(`<li>{}</li>`, brief(m.Message))
	}
	for i, labels := range [][]string{c.OnlyInA, c.OnlyInB} {
		if len(labels) > 0 {
			b.Add(`<li>Only in {}: {}.</li>`, "AB"[i:i+1], words.List(labels, "and", 8))
		}
	}
	return card{ID: "mismatches", Title: "What differs", Body: wrapList(&b)}
}
