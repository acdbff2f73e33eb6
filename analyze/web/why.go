package web

import (
	"fmt"
	"net/http"
	"regexp"

	"github.com/bakeoff/bakeoff/analyze/web/internal/page"
	"github.com/bakeoff/bakeoff/analyze/why"
)

// reporters are those of one campaign. A search has its own, so that it does not displace the Why page's report.
type reporters struct{ why, search reporter }

func (l *Library) reporters(c *page.Subject) *reporters {
	own, _ := l.reportersByDir.LoadOrStore(c.Dir, &reporters{})
	return own.(*reporters)
}

// withTrials returns the campaign that a request names, if its trials' files are at hand.
func (l *Library) withTrials(r *http.Request) (*page.Subject, error) {
	c, err := l.find(r.PathValue("campaign"))
	if err == nil && c.Dir == "" {
		return nil, fmt.Errorf("the transcripts and patches are %w: only the campaign's summary was opened", errNotFound)
	}
	return c, err
}

func (l *Library) why(r *http.Request) (*page.Page, error) {
	c, err := l.withTrials(r)
	if err != nil {
		return nil, err
	}
	report, progress, err := l.reporters(c).why.of(c, nil)
	if err != nil {
		return nil, err
	}
	if progress != nil {
		return l.site().PendingWhy(c, progress), nil
	}
	return l.site().Why(c, report, pageNumber(r)), nil
}

func (l *Library) search(r *http.Request) (*page.Page, error) {
	c, err := l.withTrials(r)
	if err != nil {
		return nil, err
	}
	q := page.Query{Text: r.FormValue("q"), Regexp: r.FormValue("regexp") != ""}
	if q.Text == "" {
		return l.site().Search(c, q, nil, 1), nil
	}
	expression := q.Text
	if !q.Regexp {
		expression = "(?i)" + regexp.QuoteMeta(q.Text)
	}
	var pattern *regexp.Regexp
	pattern, q.Err = regexp.Compile(expression)
	if q.Err != nil {
		return l.site().Search(c, q, nil, 1), nil
	}
	report, progress, err := l.reporters(c).search.of(c, pattern)
	if err != nil {
		return nil, err
	}
	if progress != nil {
		return l.site().PendingSearch(c, progress), nil
	}
	return l.site().Search(c, q, report, pageNumber(r)), nil
}

// why writes a campaign's Why pages, and the page that searches its packs.
func (b *builder) why(site page.Site, c *page.Subject) error {
	report, err := why.OfSummarized(b.ctx, c.Folder, c.Summary, nil)
	if err != nil {
		return err
	}
	if err := b.writeSeries(func(n int) *page.Page { return site.Why(c, report, n) }); err != nil {
		return err
	}
	return b.page(site.Search(c, page.Query{}, nil, 1))
}
