package render

import (
	"slices"
	"strings"
)

// Unknown stands in a table for a figure that is not known.
const Unknown = "-"

// A Table is rows of text under a header.
type Table struct {
	Columns []Column
	// Narrow keeps the table to the width of a page even outside a terminal.
	Narrow bool
	rows   [][]Cell
}

// A Column is a table's column.
type Column struct {
	Title string
	Right bool
	// An Optional column is left out if it has nothing known in it, and from the
	// right if the table is wider than the terminal.
	Optional bool
	// Legend, if set, follows the table in a Section when the column is shown.
	Legend string
}

// A Cell is one entry of a table.
type Cell struct {
	Text string
	Tone Tone
}

// NewTable starts a table. A title that begins with ">" is of a column that is
// aligned right, and one that ends with "?" is of an Optional column.
func NewTable(titles ...string) *Table {
	t := &Table{Columns: make([]Column, len(titles))}
	for i, title := range titles {
		c := &t.Columns[i]
		title, c.Right = strings.CutPrefix(title, ">")
		c.Title, c.Optional = strings.CutSuffix(title, "?")
	}
	return t
}

// Row adds a row of plain cells.
func (t *Table) Row(texts ...string) {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	t.Cells(cells...)
}

// Cells adds a row. Cells that it lacks are empty.
func (t *Table) Cells(cells ...Cell) {
	row := make([]Cell, len(t.Columns))
	copy(row, cells)
	t.rows = append(t.rows, row)
}

// Tone colours one cell of the last row.
func (t *Table) Tone(column int, tone Tone) { t.rows[len(t.rows)-1][column].Tone = tone }

// Table writes a table, unless it has no rows.
func (d *Document) Table(t *Table) {
	if len(t.rows) > 0 {
		d.table(t)
	}
}

// table returns the legend of the columns that it showed.
func (d *Document) table(t *Table) (legend string) {
	d.block()
	safe := Safe
	if d.Markdown {
		safe = safeMarkdown
	}
	header, widths := make([]Cell, len(t.Columns)), make([]int, len(t.Columns))
	var shown []int
	for i, c := range t.Columns {
		header[i], widths[i] = Cell{c.Title, Faint}, textWidth(safe(c.Title))
		for _, row := range t.rows {
			widths[i] = max(widths[i], textWidth(safe(row[i].Text)))
		}
		if !c.Optional || t.known(i) {
			shown = append(shown, i)
		}
	}
	if d.brief() && (d.Width > 0 || t.Narrow) {
		shown = t.fit(shown, widths, d.width())
	}

	cells := make([]string, len(shown))
	write := func(row []Cell) {
		for at, i := range shown {
			text := safe(row[i].Text)
			cells[at] = strings.Replace(pad(text, widths[i], t.Columns[i].Right), text, d.Paint(row[i].Tone, text), 1)
		}
		if d.Markdown {
			d.line("| ", strings.Join(cells, " | "), " |")
		} else {
			d.line(indent, strings.TrimRight(strings.Join(cells, indent), " "))
		}
	}
	write(header)
	if d.Markdown {
		for at, i := range shown {
			cells[at] = strings.Repeat("-", widths[i]+1) + "-"
			if t.Columns[i].Right {
				cells[at] = cells[at][1:] + ":"
			}
		}
		d.line("|", strings.Join(cells, "|"), "|")
	}
	for _, row := range t.rows {
		write(row)
	}
	var legends []string
	for _, i := range shown {
		if text := t.Columns[i].Legend; text != "" {
			legends = append(legends, text)
		}
	}
	return strings.Join(slices.Compact(legends), " ")
}

// fit leaves out optional columns, from the right, until the rest fit in limit.
func (t *Table) fit(shown, widths []int, limit int) []int {
	total := 0
	for _, i := range shown {
		total += len(indent) + widths[i]
	}
	for at := len(shown) - 1; at >= 0 && total > limit; at-- {
		if i := shown[at]; t.Columns[i].Optional {
			shown, total = slices.Delete(shown, at, at+1), total-len(indent)-widths[i]
		}
	}
	return shown
}

// informative reports whether any optional column has something known in it.
func (t *Table) informative() bool {
	for i, c := range t.Columns {
		if c.Optional && t.known(i) {
			return true
		}
	}
	return false
}

func (t *Table) known(column int) bool {
	return slices.ContainsFunc(t.rows, func(row []Cell) bool { return row[column].Text != "" && row[column].Text != Unknown })
}
