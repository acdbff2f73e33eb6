package render

import "github.com/bakeoff/bakeoff/analyze"

// Drift writes what a fresh run, whose summary is s, showed against its baseline.
func (d *Document) Drift(drift *analyze.Drift, s *analyze.Summary) {
	if d.Markdown {
		d.Title("Drift: " + drift.Campaign)
	}
	d.Lead(drift.Answer)
	newSummaryView(d, s).gates()
	d.changes(drift.Comparison)
}
