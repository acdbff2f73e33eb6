package web

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/web/page"
	"github.com/bakeoff/bakeoff/results"
)

// Handler returns the library's pages and API. A Server guards it.
func (l *Library) Handler() http.Handler {
	const campaign, trial = "/campaign/{campaign}", "/trial/{task}/{variant}/{repeat}"
	mux := newMux(l.site)
	for pattern, view := range map[string]func(*http.Request) (*page.Page, error){
		"/{$}":                          l.home,
		"/compare":                      l.compare,
		"/diff":                         l.diff,
		campaign:                        l.campaignView(page.Site.Overview),
		campaign + "/{$}":               l.campaignView(page.Site.Overview),
		campaign + "/tasks":             l.campaignView(page.Site.Tasks),
		campaign + "/task/{task}":       l.task,
		campaign + "/variant/{variant}": l.variant,
		campaign + trial:                l.trial,
	} {
		mux.Handle("GET "+pattern, pageHandler(l.site, view))
	}
	for pattern, answer := range map[string]apiHandler{
		"GET /api/campaigns":                       l.apiCampaigns,
		"GET /api" + campaign:                      l.apiCampaign,
		"GET /api" + campaign + "/heatmap":         l.apiHeatmap,
		"GET /api" + campaign + trial:              l.apiTrial,
		"GET /api/compare":                         l.apiCompare,
		"POST /api/reload":                         l.apiReload,
		"GET " + campaign + trial + "/report.json": l.apiTrial,
		"GET " + campaign + trial + "/detail.json": l.apiDetail,
	} {
		mux.Handle(pattern, answer)
	}
	return mux
}

// newMux serves the assets, and says that anything else is not found.
func newMux(site func() page.Site) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /assets/", http.StripPrefix("/assets", http.FileServerFS(page.Assets())))
	mux.Handle("GET /api/", apiHandler(func(*bytes.Buffer, *http.Request) error { return errNotFound }))
	mux.Handle("GET /", pageHandler(site, func(*http.Request) (*page.Page, error) { return nil, errNotFound }))
	return mux
}

func (l *Library) site() page.Site { return page.Site{Compares: l.Len() > 1} }

var errBadRequest = errors.New("bad request")

func statusOf(err error) int {
	switch {
	case errors.Is(err, errNotFound):
		return http.StatusNotFound
	case errors.Is(err, errBadRequest):
		return http.StatusBadRequest
	default:
		return http.StatusInternalServerError
	}
}

func pageHandler(site func() page.Site, view func(*http.Request) (*page.Page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, err := view(r)
		status := http.StatusOK
		if err != nil {
			message := err.Error()
			if message == errNotFound.Error() {
				message = "These results have nothing at this address."
			}
			status = statusOf(err)
			p = site().Problem(http.StatusText(status), message)
		}
		var body bytes.Buffer
		if err := p.Write(&body); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		reply(w, status, "text/html; charset=utf-8", body.Bytes())
	}
}

func reply(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(body) // the reader may have left
}

// pageNumber returns the page that a request asks for, from 1.
func pageNumber(r *http.Request) int {
	n, _ := strconv.Atoi(r.FormValue("page"))
	return max(n, 1)
}

func (l *Library) home(r *http.Request) (*page.Page, error) {
	campaigns, err := l.all()
	if err != nil {
		return nil, err
	}
	return l.site().Home(campaigns, pageNumber(r)), nil
}

func (l *Library) campaignView(view func(page.Site, *page.Campaign, int) *page.Page) func(*http.Request) (*page.Page, error) {
	return func(r *http.Request) (*page.Page, error) {
		c, err := l.find(r.PathValue("campaign"))
		if err != nil {
			return nil, err
		}
		return view(l.site(), c, pageNumber(r)), nil
	}
}

func (l *Library) task(r *http.Request) (*page.Page, error) {
	c, err := l.find(r.PathValue("campaign"))
	if err != nil {
		return nil, err
	}
	i, ok := c.FindTask(r.PathValue("task"))
	if !ok {
		return nil, errNotFound
	}
	return l.site().Task(c, i, pageNumber(r)), nil
}

func (l *Library) variant(r *http.Request) (*page.Page, error) {
	c, err := l.find(r.PathValue("campaign"))
	if err != nil {
		return nil, err
	}
	i, ok := c.FindVariant(r.PathValue("variant"))
	status := results.Status(r.FormValue("status"))
	if !ok || status != "" && !slices.Contains(page.AllStatuses(), status) {
		return nil, errNotFound
	}
	return l.site().Variant(c, i, status, pageNumber(r)), nil
}

// findTrial returns the campaign and the index of the trial that a path names.
func (l *Library) findTrial(campaign, task, variant, repeat string) (*page.Campaign, int, error) {
	c, err := l.find(campaign)
	if err != nil {
		return nil, 0, err
	}
	n, err := strconv.Atoi(repeat)
	i, ok := c.FindTrial(results.Key{Task: task, Variant: variant, Repeat: n})
	if err != nil || !ok {
		return nil, 0, errNotFound
	}
	return c, i, nil
}

func (l *Library) requestedTrial(r *http.Request) (*page.Campaign, int, error) {
	return l.findTrial(r.PathValue("campaign"), r.PathValue("task"), r.PathValue("variant"), r.PathValue("repeat"))
}

func (l *Library) trial(r *http.Request) (*page.Page, error) {
	c, i, err := l.requestedTrial(r)
	if err != nil {
		return nil, err
	}
	pages := l.site().Trial(c, i, readEvidence(c, i))
	return pages[min(pageNumber(r), len(pages))-1], nil
}

// comparison compares the campaigns that a request names as a and b.
func (l *Library) comparison(r *http.Request) (a, b *page.Campaign, c *analyze.CampaignComparison, err error) {
	if r.FormValue("a") == "" || r.FormValue("b") == "" {
		return nil, nil, nil, fmt.Errorf("%w: name two campaigns, as a and b", errBadRequest)
	}
	if a, err = l.find(r.FormValue("a")); err != nil {
		return nil, nil, nil, err
	}
	if b, err = l.find(r.FormValue("b")); err != nil {
		return nil, nil, nil, err
	}
	c, err = analyze.Compare(a.Summary, b.Summary, analyze.CompareOptions{})
	return a, b, c, err
}

func (l *Library) compare(r *http.Request) (*page.Page, error) {
	choices, err := l.choices()
	if err != nil {
		return nil, err
	} else if r.FormValue("a") == "" || r.FormValue("b") == "" {
		return l.site().Chooser(choices), nil
	}
	a, b, c, err := l.comparison(r)
	if err != nil {
		return nil, err
	}
	return l.site().Comparison(choices, a, b, c, pageNumber(r)), nil
}

// diff takes each side as CAMPAIGN/TASK/VARIANT/REPEAT, never as a file's path.
func (l *Library) diff(r *http.Request) (*page.Page, error) {
	var sides [2]page.Side
	var query []string
	for i, key := range []string{"a", "b"} {
		parts := strings.Split(r.FormValue(key), "/")
		if len(parts) != 4 {
			return nil, fmt.Errorf("%w: choose the two trials on a task's page", errBadRequest)
		}
		c, index, err := l.findTrial(parts[0], parts[1], parts[2], parts[3])
		if err != nil {
			return nil, err
		}
		report, err := readReport(c, index)
		if err != nil {
			return nil, err
		}
		sides[i], query = page.SideOf(c, index, report), append(query, key+"="+url.QueryEscape(r.FormValue(key)))
	}
	return l.site().Diff(&sides[0], &sides[1], query, pageNumber(r)), nil
}
