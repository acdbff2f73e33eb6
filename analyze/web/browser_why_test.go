//go:build integration

package web_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestBrowserSearchesAndFiltersFindings(t *testing.T) {
	f := culprits(t)
	site := t.TempDir()
	build(t, f.dir, site)
	served := serve(t, f.dir) + "/campaign/c"
	static := "file://" + site + "/campaign/c"
	b := newTab(t)
	b.do(chromedp.EmulateViewport(360, 800))
	const fits = `document.documentElement.scrollWidth <= innerWidth`
	for base, suffix := range map[string]string{served: "", static: ".html"} {
		b.visit(base + "/search" + suffix)
		b.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "needle (F"+kb.Enter))
		b.await(`[texts("#counts h2"), texts("#matches code"), `+fits+`]`, "Found in 1 of 4 trials,The Needle (f),true")
		b.click("#matches .prose a")
		b.await(`texts(":target").join().includes("The Needle (f)")`, "true")

		b.visit(base + "/task/hard" + suffix)
		b.click("#reasons header a")
		b.await(`[texts("#found .badge.suspect"), texts("#found tbody tr").length, `+fits+`]`, "tests_weakened,1,true")
		b.click("#suspects .finding a")
		b.await(`texts("h1")`, "hard")
		b.click("#findings a")
		b.await(`texts(":target .added").join().trim()`, "+\tt.Skip(\"later\")")
	}
}

func TestBrowserSearchesEveryPack(t *testing.T) {
	f := newFixture(filepath.Join(t.TempDir(), "big"), []string{"a", "b"}, []string{"x", "y"}, 130).write(t)
	for repeat := range 5 {
		f.put(t, f.trial(repeat%2, 1, repeat), fullDetail())
	}
	site := t.TempDir()
	build(t, f.dir, site)
	b := newTab(t)
	b.visit("file://" + site + "/campaign/big/search.html#q=the-old-l.ne&regexp=on")
	b.await(`[texts("#counts h2"), texts("#counts td")]`, "Found in 5 of 520 trials,a,3,260,b,2,260")
	b.click("#matches .prose a")
	b.await(`texts(":target .removed").join().trim()`, "--- the-old-line")
}

func TestBrowserOpensADiffAtItsFirstDifference(t *testing.T) {
	base := serve(t, twins(t).dir)
	b := newTab(t)
	b.do(chromedp.EmulateViewport(360, 400))
	b.visit(base + "/diff?a=c/t/a_none/0&b=c/t/b_none/0")
	b.await(`[document.activeElement.id, scrollY > 0, document.documentElement.scrollWidth <= innerWidth]`, "turn-2,true,true")
	b.await(`texts("#conversations mark")`, "list,,=")
}

func TestBrowserFillsInALargeCampaignsWhyPage(t *testing.T) {
	_, base, release := slowCampaign(t, time.Hour)
	b := newTab(t)
	b.visit(base + "/why")
	b.await(`texts("#pending h2")`, "Reading the trials' "+readingRecords)
	release()
	b.await(`[texts("#suspects h2"), texts("#pending").length]`, "Suspect passes: 1,0")
	b.do(chromedp.SendKeys(chromedp.CSS("#filter"), "no such trial"))
	b.await(`[...document.querySelectorAll("#found tbody tr")].some((row) => row.offsetHeight && row.textContent.includes("hard"))`, "false")
}
