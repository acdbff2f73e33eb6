package page

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/web/markup"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/results"
)

// A card is a titled section of a page. One without a Body is not shown.
type card struct {
	ID, Title string
	// Aside stands beside the title, and Note below the body.
	Aside, Body markup.HTML
	Note        string
}

// HTML returns the card, or nothing if it has no body.
func (c card) HTML() markup.HTML {
	if c.Body == "" {
		return ""
	}
	var b markup.Builder
	b.Grow(len(c.Body) + len(c.Aside) + 400)
	b.Add(`<section class="card" id="{}"><header><h2>{}</h2>{}</header>{}`, c.ID, c.Title, c.Aside, c.Body)
	if c.Note != "" {
		b.Add(`<footer>{}</footer>`, c.Note)
	}
	b.Add("</section>\n")
	return b.HTML()
}

func section(id, title string, aside, body markup.HTML) markup.HTML {
	return card{ID: id, Title: title, Aside: aside, Body: body}.HTML()
}

// A tile is one headline figure.
type tile struct {
	label, value, note string
	bar                markup.HTML
}

// tiles lays out the figures that are known.
func tiles(all ...tile) markup.HTML {
	var b markup.Builder
	for _, t := range all {
		if t.value != render.Unknown && t.value != "" {
			b.Add(`<div><dt>{}</dt><dd><b>{}</b>{}<small>{}</small></dd></div>`, t.label, t.value, t.bar, t.note)
		}
	}
	if b.Len() == 0 {
		return ""
	}
	return markup.Make(`<dl class="tiles">{}</dl>`, b.HTML())
}

// A fact is a name and its value.
type fact struct{ name, value string }

// facts lists those that have a value.
func facts(all ...fact) markup.HTML {
	var b markup.Builder
	for _, f := range all[:min(len(all), shortList)] {
		if f.value != "" && f.value != render.Unknown {
			b.Add(`<dt>{}</dt><dd>{}</dd>`, brief(f.name), brief(f.value))
		}
	}
	if b.Len() == 0 {
		return ""
	}
	return markup.Make(`<dl class="facts">{}</dl>`, b.HTML())
}

const (
	// shortList is the most entries in a list that is not paged.
	shortList = 40
	// maxBrief is the most characters in a name or a message.
	maxBrief = 600
)

func brief(text string) string {
	if len(text) <= maxBrief {
		return text
	}
	return render.Shorten(text, maxBrief)
}

// firstOf returns the entries that a short list shows, and a note on the rest.
func firstOf[T any](all []T, noun string) ([]T, string) {
	if len(all) <= shortList {
		return all, ""
	}
	return all[:shortList], " " + words.Count(len(all)-shortList, "more "+noun) + " not shown."
}

// paged returns the entries of page n, and the links to the other pages.
func paged[T any](p *Page, all []T, size, n int, href func(n int) string) ([]T, markup.HTML) {
	p.Pages = max(1, (len(all)+size-1)/size)
	n = min(max(n, 1), p.Pages)
	return all[(n-1)*size : min(n*size, len(all))], pager(n, p.Pages, href)
}

func pager(n, pages int, href func(n int) string) markup.HTML {
	if pages < 2 {
		return ""
	}
	var b markup.Builder
	b.Add(`<nav class="pills" aria-label="Pages"><span>Page</span>`)
	for i := 1; i <= pages; i++ {
		switch {
		case i == 1 || i == pages || n-2 <= i && i <= n+2:
			pill(&b, link{Text: strconv.Itoa(i), Href: href(i), Current: i == n})
		case i == n-3 || i == n+3:
			b.Add(`<span>…</span>`)
		}
	}
	if n < pages {
		b.Add(`<a href="{}" rel="next">Next</a>`, href(n+1))
	}
	b.Add(`</nav>`)
	return b.HTML()
}

func pill(b *markup.Builder, l link) {
	b.Add(`<a href="{}"`, l.Href)
	if l.Current {
		b.Add(` aria-current="page"`)
	}
	if l.Status != "" {
		b.Add(` class="{}" title="{}"`, string(l.Status), string(l.Status))
	}
	b.Add(`>{}</a>`, l.Text)
}

func tabs(links []link) markup.HTML {
	var b markup.Builder
	for _, l := range links {
		pill(&b, l)
	}
	return markup.Make(`<nav class="tabs" aria-label="Sections">{}</nav>`, b.HTML())
}

// badge shows a status or a verdict. Its class gives it a sign beside its colour.
func badge[S ~string](class S, text S) markup.HTML {
	if text == "" {
		return ""
	}
	return markup.Make(`<span class="badge {}">{}</span>`, string(class), string(text))
}

func statusBar(c analyze.Counts, missing int) markup.HTML {
	return markup.Bar(c.NTrials+missing, markup.Part{Class: "passed", Size: c.NPassed}, markup.Part{Class: "failed", Size: c.NFailed},
		markup.Part{Class: "errored", Size: c.NErrored}, markup.Part{Class: "ungraded", Size: c.NUngraded})
}

func trialsTile(c analyze.Counts, missing int) tile {
	parts := []string{count(c.NPassed) + " passed", count(c.NFailed) + " failed"}
	for i, n := range []int{c.NErrored, c.NUngraded, missing} {
		if n > 0 {
			parts = append(parts, count(n)+[]string{" errored", " ungraded", " to run"}[i])
		}
	}
	return tile{label: "Trials", value: count(c.NTrials), note: strings.Join(parts, " · "), bar: statusBar(c, missing)}
}

// passes shows the passes out of the scored trials.
func passes(c analyze.Counts) string {
	if c.Scored() == 0 {
		return render.Unknown
	}
	return fmt.Sprintf("%d/%d", c.NPassed, c.Scored())
}

func count(n int) string { return whole(results.Of(n)) }

// whole formats a figure as a whole number with its thousands apart.
func whole(n results.Num) string {
	if !n.Known || math.Abs(n.Value) >= 1e15 {
		return render.Number(n)
	}
	s := strconv.FormatInt(int64(math.Round(n.Value)), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func tenths(n results.Num) string { return render.Fixed(n, 1) }

// change formats a ratio as the change that it stands for, as in "+12%" or "×3.5".
func change(ratio results.Num) string {
	switch r := ratio.Value; {
	case !ratio.Known:
		return render.Unknown
	case r == 1:
		return "0%"
	case r >= 10:
		return "×" + whole(ratio)
	case r >= 2:
		return "×" + tenths(ratio)
	default:
		return fmt.Sprintf("%+.0f%%", 100*(r-1))
	}
}

// variantCell names a variant by the dimensions that vary, and links to its page.
func (p *Page) variantCell(c *Campaign, v *analyze.Variant) markup.Cell {
	return markup.Cell{Text: v.Name, Href: p.href(c.variantRoute(v.Label)), Class: "name"}
}

func warningsCard(warnings []analyze.Warning) card {
	var b markup.Builder
	shown, more := firstOf(warnings, "warning")
	for _, w := range shown {
		b.Add(`<li>{}</li>`, brief(w.Message))
	}
	return card{ID: "warnings", Title: "Warnings", Body: wrapList(&b), Note: more}
}

func wrapList(items *markup.Builder) markup.HTML {
	if items.Len() == 0 {
		return ""
	}
	return markup.Make(`<ul class="notes">{}</ul>`, items.HTML())
}
