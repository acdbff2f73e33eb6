// Package page renders the dashboard's pages, for the server and for a static
// site alike. Each is a view of a summary or a trial file, and stays small
// however large the campaign is: long lists are paged and long texts clipped.
package page

import (
	"bytes"
	"embed"
	"hash/crc32"
	"html/template"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/bakeoff/bakeoff/analyze/web/internal/markup"
	"github.com/bakeoff/bakeoff/results"
)

//go:embed templates assets
var files embed.FS

// Assets holds the scripts and style sheets that pages load from "assets/".
func Assets() fs.FS {
	assets, _ := fs.Sub(files, "assets") // fails only for a malformed name
	return assets
}

// styleSheets names the assets that every page is styled by.
func styleSheets() []string { return []string{"base.css", "tables.css", "charts.css", "trial.css"} }

func chartScripts() []string { return []string{"uplot/uPlot.iife.min.js", "charts.js"} }

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"styleSheets": styleSheets}).ParseFS(files, "templates/*.html"))
})

// A Site says how pages reach each other. The zero Site is the server's.
type Site struct {
	// Static links to files, by relative paths.
	Static bool
	// Packed links to trials through the page that unpacks them; see Unpacker.
	Packed bool
	// Compares says that there are campaigns to compare.
	Compares bool
	// Alone says that a page has no others to link to.
	Alone bool
}

// A Page is ready to be written.
type Page struct {
	Site
	Title string
	// Pages is the number of pages in the series that this one belongs to.
	Pages int
	// HasWhole says that the page links to the Whole page of its series.
	HasWhole bool
	// Pending says that it stands in for a page that is not ready yet.
	Pending bool

	// The rest is for the templates.
	Root     string
	Trail    markup.HTML
	Badges   markup.HTML
	Subtitle string
	Tabs     markup.HTML
	Body     any
	Scripts  []string
	// Follow is how many seconds the page waits before it asks for news.
	Follow int

	route    route
	template string
}

type link struct {
	Text, Href string
	Current    bool
	Status     results.Status
}

// The seconds between a page's requests for news, in a run and otherwise.
const (
	followRun  = 1
	followIdle = 4
)

func (s Site) newPage(template, title string, r route) *Page {
	p := &Page{Site: s, Title: title, Pages: 1, Root: "/", Follow: followIdle, route: r, template: template}
	if s.Static {
		p.Root = strings.Repeat("../", strings.Count(r.file(), "/"))
		p.Follow = 0
	}
	return p
}

// within starts a page that lies below a campaign's.
func (s Site) within(c *Subject, template, title string, r route) *Page {
	p := s.newPage(template, title, r)
	p.follow(c)
	p.crumb("Campaigns", homeRoute())
	p.crumb(c.Name, c.overviewRoute())
	if c.Campaign.Simulated {
		p.Badges = markup.Badge("note", "simulated model")
	}
	return p
}

func (p *Page) follow(c *Subject) {
	if c.Running && !p.Static {
		p.Follow = followRun
	}
}

func (p *Page) crumb(text string, r route) {
	p.Trail += markup.Make(`<a href="{}">{}</a>`, p.href(r), text)
}

func (p *Page) href(r route) string {
	if p.Static {
		return p.Root + r.file()
	}
	return p.Root + r.url()
}

func (p *Page) trialHref(c *Subject, t *results.Row, page int) string {
	if !p.Packed {
		return p.href(c.trialRoute(t).page(page))
	}
	return p.href(c.packedRoute()) + "?" + PackKey(c, t, page)
}

// File returns the page's path in a static site.
func (p *Page) File() string { return p.route.file() }

// HomeHref returns the address of the list of campaigns.
func (p *Page) HomeHref() string { return p.href(homeRoute()) }

// CompareHref returns the address of the page that compares campaigns.
func (p *Page) CompareHref() string { return p.href(compareRoute()) }

// WriteMain writes the part of the page that is its own.
func (p *Page) WriteMain(w io.Writer) error { return templates().ExecuteTemplate(w, p.template, p) }

// Write writes the whole page.
func (p *Page) Write(w io.Writer) error { return p.write(w, frame{Page: p}) }

// A frame is what the layout puts around a page's own part.
type frame struct {
	*Page
	Main markup.HTML
	// Version changes with Main, which tells a live page that there is news.
	Version string
	// Policy is the content security policy of a page that has no server.
	Policy string
	// Style, if set, makes the page self-contained.
	Style template.CSS
}

// Policy is the content security policy that the server sends.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// staticPolicy names file: as well, since a file need not count as its own origin.
const staticPolicy = "default-src 'none'; script-src 'self' file:; style-src 'self' file:; img-src 'self' file:; " +
	"form-action 'none'; base-uri 'none'"

func (p *Page) write(w io.Writer, f frame) error {
	var main bytes.Buffer
	if err := p.WriteMain(&main); err != nil {
		return err
	}
	f.Main = markup.HTML(main.String())
	f.Version = strconv.FormatUint(uint64(crc32.ChecksumIEEE(main.Bytes())), 36)
	if p.Static && f.Policy == "" {
		f.Policy = staticPolicy
	}
	return templates().ExecuteTemplate(w, "layout", f)
}

// Problem returns a page that says what went wrong.
func (s Site) Problem(title, message string) *Page {
	p := s.newPage("problem", title, homeRoute())
	p.Body = message
	p.Follow = 0
	return p
}
