package web

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"

	"github.com/bakeoff/bakeoff/analyze/web/internal/page"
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
		campaign + "/why":               l.why,
		campaign + "/search":            l.search,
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
		if p.Pending {
			status = http.StatusAccepted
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
