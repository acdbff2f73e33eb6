package markup

import (
	"slices"
	"strconv"

	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/results"
)

// A Cell is its Text, linked if it has an Href, and then its HTML.
type Cell struct {
	Text, Href string
	HTML       HTML
	// Title is shown on hover.
	Title string
	Class string
	// Order is what the cell sorts by, if not by its text.
	Order results.Num
}

// Plain returns a cell of text.
func Plain(text string) Cell { return Cell{Text: text} }

// Count returns a cell that shows n, or nothing for zero.
func Count(n int) Cell {
	if n == 0 {
		return Cell{}
	}
	return Cell{Text: strconv.Itoa(n), Order: results.Of(n)}
}

// Figure returns a cell that shows n in a format and sorts by its value.
func Figure(n results.Num, format func(results.Num) string) Cell {
	return Cell{Text: format(n), Order: n}
}

func (c *Cell) blank() bool { return c.HTML == "" && (c.Text == "" || c.Text == render.Unknown) }

// A Column heads a table's cells.
type Column struct {
	render.Column
	// Axis is drawn in place of the title, above a column of plots.
	Axis HTML
}

// A Table is built row by row.
type Table struct {
	Columns []Column
	// Sortable lets the reader sort by any column, and filter the rows.
	Sortable bool
	rows     [][]Cell
	groups   map[int]string
}

// NewTable names the columns as render.NewTable does: ">Title" is aligned right,
// and "Title?" is left out if it has nothing to show.
func NewTable(titles ...string) *Table {
	t := &Table{Columns: make([]Column, len(titles))}
	for i, c := range render.NewTable(titles...).Columns {
		t.Columns[i].Column = c
	}
	return t
}

// Row adds a row, which has a cell for each column.
func (t *Table) Row(cells ...Cell) { t.rows = append(t.rows, cells) }

// Group starts a group of rows that a link can point to by id.
func (t *Table) Group(id string) {
	if t.groups == nil {
		t.groups = map[int]string{}
	}
	t.groups[len(t.rows)] = id
}

// HTML returns the table, or nothing if it has no rows.
func (t *Table) HTML() HTML {
	if len(t.rows) == 0 {
		return ""
	}
	var shown []int
	for i, c := range t.Columns {
		if !c.Optional || slices.ContainsFunc(t.rows, func(row []Cell) bool { return !row[i].blank() }) {
			shown = append(shown, i)
		}
	}
	var b Builder
	b.Grow(40 * len(shown) * (len(t.rows) + 2))
	b.Add(`<div class="scroll"><table`)
	if t.Sortable {
		b.Add(` data-sortable`)
	}
	b.Add(`><thead><tr>`)
	for _, i := range shown {
		t.head(&b, &t.Columns[i])
	}
	b.Add(`</tr></thead>`)
	for r, row := range t.rows {
		if id, ok := t.groups[r]; ok {
			b.Add(`<tbody id="{}">`, id)
		}
		b.Add("\n<tr>")
		for _, i := range shown {
			t.cell(&b, &row[i], t.Columns[i].Right)
		}
	}
	b.Add(`</table></div>`)
	return b.HTML()
}

func (t *Table) head(b *Builder, c *Column) {
	class := ""
	if c.Right {
		class = "n"
	}
	switch {
	case c.Axis != "":
		b.Add(`<th class="plot" aria-label="{}">{}</th>`, c.Title, c.Axis)
	case t.Sortable:
		b.Add(`<th class="{}"><button type="button">{}</button></th>`, class, c.Title)
	default:
		b.Add(`<th class="{}">{}</th>`, class, c.Title)
	}
}

func (t *Table) cell(b *Builder, c *Cell, right bool) {
	switch {
	case right && c.Class == "":
		b.Add(`<td class="n"`)
	case right:
		b.Add(`<td class="n {}"`, c.Class)
	case c.Class != "":
		b.Add(`<td class="{}"`, c.Class)
	default:
		b.Add(`<td`)
	}
	if c.Title != "" {
		b.Add(` title="{}"`, c.Title)
	}
	if t.Sortable && c.Order.Known {
		b.Add(` data-order="{}"`, strconv.FormatFloat(c.Order.Value, 'g', 12, 64))
	}
	if c.Href != "" {
		b.Add(`><a href="{}">{}</a>{}`, c.Href, c.Text, c.HTML)
	} else {
		b.Add(`>{}{}`, c.Text, c.HTML)
	}
}
