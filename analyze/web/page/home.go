package page

import (
	"slices"
	"time"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/web/markup"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/results"
)

const campaignsPerPage = 150

// Home returns page n of the list of campaigns, the newest first.
func (s Site) Home(campaigns []*Campaign, n int) *Page {
	p := s.newPage("home", "Campaigns", homeRoute().page(n))
	shown, pager := paged(p, Newest(campaigns), campaignsPerPage, n, func(n int) string { return p.href(homeRoute().page(n)) })
	t := markup.NewTable("Campaign", "Status", "Leader", ">Pass rate", "Interval", ">Variants", ">Tasks", ">Trials", ">Spend", ">Last trial?")
	t.Sortable, t.Columns[4].Axis = true, rateAxis()
	for _, c := range shown {
		p.follow(c)
		t.Row(p.campaignRow(c)...)
	}
	p.Body = card{ID: "campaigns", Title: words.Count(len(campaigns), "campaign"), Aside: filterBox("Filter campaigns") + pager, Body: t.HTML()}
	return p
}

// Newest returns campaigns with the running ones first, and then by latest trial.
func Newest(campaigns []*Campaign) []*Campaign {
	return slices.SortedStableFunc(slices.Values(campaigns), func(a, b *Campaign) int {
		switch {
		case a.Running == b.Running:
			return b.Latest.Compare(a.Latest)
		case a.Running:
			return -1
		default:
			return 1
		}
	})
}

func (p *Page) campaignRow(c *Campaign) []markup.Cell {
	row := make([]markup.Cell, 10)
	if c.Err != nil {
		row[0], row[1] = markup.Cell{Text: c.Name, Class: "name"}, markup.Cell{HTML: badge("errored", "unreadable")}
		row[2] = markup.Cell{Text: brief(c.Err.Error()), Class: "prose"}
		return row
	}
	row[0] = markup.Cell{Text: c.Name, Href: p.href(c.overviewRoute()), Class: "name"}
	if about := c.Campaign.Description; about != "" {
		row[0].HTML = markup.Make(`<small>{}</small>`, render.Shorten(about, 90))
	}
	row[1], row[2] = markup.Cell{HTML: p.state(c), Class: "badges"}, markup.Plain(render.Unknown)
	if v := c.leader(); v != nil {
		row[2], row[3], row[4] = p.variantCell(c, v), rateCell(v), intervalCell(v, "")
	}
	row[5], row[6] = markup.Count(len(c.Variants)), markup.Count(len(c.Tasks))
	row[7] = markup.Figure(results.Of(c.Totals.NTrials), whole)
	if c.Totals.NMissing > 0 {
		row[7].Text += " of " + count(c.Totals.NTrials+c.Totals.NMissing)
	}
	row[8].Text, row[8].Order = c.spent()
	if !c.Latest.IsZero() {
		row[9] = markup.Cell{HTML: moment(c.Latest), Order: results.Of(c.Latest.Unix())}
	}
	return row
}

// state shows how far a campaign has got, and what its gates say.
func (p *Page) state(c *Campaign) markup.HTML {
	var state markup.HTML
	switch {
	case c.Running && !p.Static:
		state = badge("running", "running")
	case c.Totals.NMissing > 0:
		state = badge("note", "incomplete")
	default:
		state = badge("", "complete")
	}
	if n := c.Totals.NErrored; n > 0 {
		state += badge("errored", count(n)+" errored")
	}
	if c.Verdict != analyze.OutcomeInformational {
		state += badge(c.Verdict, "gates: "+c.Verdict)
	}
	if c.Campaign.Simulated {
		state += badge("note", "simulated model")
	}
	return state
}

// booked reports whether the campaign's ledger has priced anything.
func (c *Campaign) booked() bool { return c.Spend.Tokens > c.Spend.Unpriced }

// spent returns all that was bought for a campaign or, if that was not booked,
// what its trials cost.
func (c *Campaign) spent() (string, results.Num) {
	switch cost := results.Of(c.Spend.CostUSD); {
	case !c.booked():
		return render.Dollars(c.Totals.CostUSD), c.Totals.CostUSD
	case c.Spend.Unpriced > 0:
		return "at least " + render.Dollars(cost), cost
	default:
		return render.Dollars(cost), cost
	}
}

const momentLayout = "2 Jan 2006 15:04:05 UTC"

// ran says when a trial ran, if its file does.
func ran(t *results.Trial) string {
	at, err := time.Parse(time.RFC3339, t.Timestamp)
	if err != nil {
		return ""
	}
	return at.UTC().Format(momentLayout)
}

// moment shows a time, which the browser puts in the reader's zone.
func moment(t time.Time) markup.HTML {
	return markup.Make(`<time datetime="{}">{}</time>`, t.UTC().Format(time.RFC3339), t.UTC().Format(momentLayout))
}

func filterBox(label string) markup.HTML {
	return markup.Make(`<input id="filter" type="search" placeholder="{}" aria-label="{}" autocomplete="off">`, label, label)
}
