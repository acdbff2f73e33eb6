package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	json "github.com/goccy/go-json"

	"github.com/bakeoff/bakeoff/analyze/web/markup"
)

// maxText is the most bytes of a page that one text takes.
const maxText = 12 << 10

// A sheet collects a trial's evidence, and breaks it into pages.
type sheet struct {
	markup.Builder
	// pageSize is the length after which a page ends; 0 means never.
	pageSize int
	breaks   []int
	// whole returns the address of what a clipped text was cut from, if it has one.
	whole func() string
}

// endBlock marks a place where a page may end.
func (s *sheet) endBlock() {
	start := 0
	if n := len(s.breaks); n > 0 {
		start = s.breaks[n-1]
	}
	if s.pageSize > 0 && s.Len()-start > s.pageSize {
		s.breaks = append(s.breaks, s.Len())
	}
}

// pages returns at least one page.
func (s *sheet) pages() (pages []markup.HTML) {
	all, start := s.HTML(), 0
	for _, end := range s.breaks {
		pages, start = append(pages, all[start:end]), end
	}
	if start < len(all) || pages == nil {
		pages = append(pages, all[start:])
	}
	return pages
}

// text adds a user's or a model's text, without its middle if it is too long.
func (s *sheet) text(text string, limit int) {
	head, tail, clipped := markup.Clip(text, limit)
	s.Add(`{}`, markup.Text(head))
	if clipped {
		s.gap(len(text) - len(head) - len(tail))
		s.Add(`{}`, markup.Text(tail))
	}
}

func (s *sheet) gap(bytes int) {
	s.Add(`<span class="gap">{} bytes left out`, count(bytes))
	if s.whole != nil {
		s.Add(`; <a href="{}">see the whole record</a>`, s.whole())
	}
	s.Add(`</span>`)
}

// block adds a text with its spacing kept, if there is any.
func (s *sheet) block(class, text string, limit int) {
	if strings.TrimSpace(text) != "" {
		s.Add("<pre class=\"{}\">\n", class) // a browser drops this line feed, and so not the text's
		s.text(text, limit)
		s.Add(`</pre>`)
	}
}

// folded adds a text that is hidden until it is asked for.
func (s *sheet) folded(title, class, text string, limit int) {
	if strings.TrimSpace(text) != "" {
		s.Add(`<details><summary>{}</summary>`, title)
		s.block(class, text, limit)
		s.Add(`</details>`)
	}
}

// maxArguments is the most arguments of a call that are listed by name.
const maxArguments = 12

// arguments adds a call's arguments by name, the short ones first, with strings
// as the tool saw them. What is not a JSON object is shown as it was written.
func (s *sheet) arguments(text string) {
	var byName map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &byName) != nil || len(byName) > maxArguments {
		s.block("output", text, maxText)
		return
	}
	s.Add(`<dl class="arguments">`)
	for _, name := range slices.SortedFunc(maps.Keys(byName), func(a, b string) int {
		return cmp.Or(len(byName[a])-len(byName[b]), cmp.Compare(a, b))
	}) {
		value := string(byName[name])
		_ = json.Unmarshal(byName[name], &value) // any other kind of value stays JSON
		s.Add(`<dt>{}</dt><dd>`, brief(name))
		s.text(value, maxText/len(byName))
		s.Add(`</dd>`)
	}
	s.Add(`</dl>`)
}

// patch adds the lines of a unified diff until the sheet has limit bytes.
func (s *sheet) patch(patch string, limit int) {
	s.Add("<pre class=\"patch\">\n")
	rest, inHunk := len(patch), false
	for line := range strings.Lines(patch) {
		if s.Len() > limit {
			s.gap(rest)
			break
		}
		rest -= len(line)
		class := ""
		switch {
		case strings.HasPrefix(line, "@@"):
			class, inHunk = "hunk", true
		case !inHunk && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue // the heading names the file
		case line[0] == '+':
			class = "added"
		case line[0] == '-':
			class = "removed"
		}
		s.Add(`<span class="{}">`, class)
		s.text(line, maxText/4)
		s.Add(`</span>`)
	}
	s.Add(`</pre>`)
}
