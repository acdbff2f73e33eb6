package render

import (
	"io"

	"github.com/bakeoff/bakeoff/analyze"
)

// Drift writes what a fresh run, whose summary is s, showed against its baseline.
func Drift(w io.Writer, drift *analyze.Drift, s *analyze.Summary, format string, style Style) error {
	if format == FormatJSON {
		return JSON(w, drift)
	}
	return prose(w, format, style, func(d *Document) {
		if d.Markdown {
			d.Title("Drift: " + drift.Campaign)
		}
		d.Paragraph(Plain, drift.Answer)
		newSummaryView(d, s).gates()
		d.changes(drift.Comparison)
	})
}
