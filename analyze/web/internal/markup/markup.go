// Package markup writes the parts of a page that repeat by the thousand: table
// rows, interval bars and trial events. It escapes as a template does, at a
// small fraction of the cost.
package markup

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bakeoff/bakeoff/analyze/render"
)

// HTML is markup that is safe to put on a page as it is.
type HTML = template.HTML

// Text is a string that stands between tags, where quotes need no escaping.
type Text string

// A pattern is markup with {} for each value. As the type is not exported, a
// caller can only pass a constant, and so never a user's or a model's text.
type pattern string

// A Builder collects markup. The zero Builder is ready to use, and one in use
// must not be copied.
type Builder struct{ buf strings.Builder }

// Add appends p with a value in place of each {}. A string is escaped for use
// between tags or in a double-quoted attribute.
func (b *Builder) Add(p pattern, values ...any) {
	rest := string(p)
	for _, value := range values {
		at := strings.IndexByte(rest, '{')
		b.buf.WriteString(rest[:at])
		rest = rest[at+len("{}"):]
		switch v := value.(type) {
		case HTML:
			b.buf.WriteString(string(v))
		case Text:
			b.escape(string(v), false)
		case string:
			b.escape(v, true)
		case int:
			b.buf.WriteString(strconv.Itoa(v))
		default:
			panic(fmt.Sprintf("markup: a value for %q is not HTML, Text, string or int", p))
		}
	}
	b.buf.WriteString(rest)
}

// Grow makes room for n more bytes.
func (b *Builder) Grow(n int) { b.buf.Grow(n) }

// Len returns the number of bytes so far.
func (b *Builder) Len() int { return b.buf.Len() }

// HTML returns what was added.
func (b *Builder) HTML() HTML { return HTML(b.buf.String()) }

// Make is Add for a fragment of its own.
func Make(p pattern, values ...any) HTML {
	var b Builder
	b.Grow(len(p) + 32*len(values))
	b.Add(p, values...)
	return b.HTML()
}

// escape appends s as text. Characters that could hide or reorder what is
// around them are spelled out, as they are in the terminal.
func (b *Builder) escape(s string, quotes bool) {
	checked := false
	from := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if widths[c] == 1 && (!quotes || c != '"') {
			continue
		}
		var entity string
		switch {
		case c == '<':
			entity = "&lt;"
		case c == '&':
			entity = "&amp;"
		case c == '"':
			entity = "&#34;"
		case !checked:
			b.buf.WriteString(s[from:i])
			s = render.SafeText(s[i:])
			checked = true
			from = 0
			i = -1
			continue
		default:
			continue
		}
		b.buf.WriteString(s[from:i])
		b.buf.WriteString(entity)
		from = i + 1
	}
	b.buf.WriteString(s[from:])
}

// maxGrowth is the most bytes that escaping makes of one.
const maxGrowth = 5

// widths has the most bytes that each byte takes between tags. It is 1 for those that stand for themselves.
var widths = func() (widths [256]uint8) {
	for c := range widths {
		switch {
		case c == '<' || c == '&' || c == 0x7f || c < ' ' && c != '\n' && c != '\t':
			widths[c] = maxGrowth
		case c >= utf8.RuneSelf:
			widths[c] = 2 // at worst part of a character that is spelled out
		default:
			widths[c] = 1
		}
	}
	return widths
}()

// Clip returns the start and the end of s, which as Text take about limit bytes
// at most. If all of s fits, it is the head.
func Clip(s string, limit int) (head, tail string, clipped bool) {
	if len(s)*maxGrowth <= limit || fit(s, limit, false) == len(s) {
		return s, "", false
	}
	end := fit(s, limit*2/3, false)
	start := len(s) - fit(s, limit/3, true)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[:end], s[start:], true
}

// fit returns how many bytes from one end of s fit in limit once escaped.
func fit(s string, limit int, fromEnd bool) int {
	for n := range len(s) {
		c := s[n]
		if fromEnd {
			c = s[len(s)-1-n]
		}
		limit -= int(widths[c])
		if limit < 0 {
			return n
		}
	}
	return len(s)
}
