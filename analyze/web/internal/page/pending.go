package page

import "github.com/bakeoff/bakeoff/results"

// pendingView is how many records have been read, of how many.
type pendingView struct {
	Read, Asked int64
	Text        string
}

// PendingWhy returns the page that stands in for Why until the report is made.
func (s Site) PendingWhy(c *Subject, progress *results.Progress) *Page {
	return pending(s.campaignPage(c, "why", c.whyRoute()), progress)
}

// PendingSearch returns the page that stands in for Search until the search has ended.
func (s Site) PendingSearch(c *Subject, progress *results.Progress) *Page {
	return pending(s.campaignPage(c, "search", c.searchRoute()), progress)
}

func pending(p *Page, progress *results.Progress) *Page {
	view := pendingView{Read: progress.Read.Load(), Asked: progress.Asked.Load(), Text: "Going through the trials"}
	if view.Read < view.Asked {
		view.Text = "Reading the trials' records: " + count(int(view.Read)) + " of " + count(int(view.Asked))
	}
	p.template = "pending"
	p.Body = view
	p.Pending = true
	p.Follow = followRun
	return p
}
