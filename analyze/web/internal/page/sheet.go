package page

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/web/internal/markup"
	"github.com/bakeoff/bakeoff/results"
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
	// verbatim keeps every text whole and as it was written, on one page.
	verbatim bool
	// anchored gives each message the id of its place in the transcript.
	anchored bool
}

// full reports whether the page that is being written should end.
func (s *sheet) full() bool {
	start := 0
	if n := len(s.breaks); n > 0 {
		start = s.breaks[n-1]
	}
	return !s.verbatim && s.pageSize > 0 && s.Len()-start > s.pageSize
}

// endBlock marks a place where a page may end.
func (s *sheet) endBlock() {
	if s.full() {
		s.breaks = append(s.breaks, s.Len())
	}
}

// pages returns at least one page.
func (s *sheet) pages() (pages []markup.HTML) {
	all := s.HTML()
	start := 0
	for _, end := range s.breaks {
		pages = append(pages, all[start:end])
		start = end
	}
	if start < len(all) || pages == nil {
		pages = append(pages, all[start:])
	}
	return pages
}

// text adds a user's or a model's text, without its middle if it is too long.
func (s *sheet) text(text string, limit int) {
	text = render.WithoutColours(text)
	head, tail, clipped := markup.Clip(text, limit)
	s.Add(`{}`, markup.Text(head))
	if !clipped {
		return
	}
	anchor := fmt.Sprintf("text-%x", crc32.ChecksumIEEE([]byte(text)))
	middle := text[len(head) : len(text)-len(tail)]
	if s.verbatim {
		s.Add(`<span id="{}">{}</span>`, anchor, markup.Text(middle))
	} else {
		s.gap(len(middle), anchor)
	}
	s.Add(`{}`, markup.Text(tail))
}

// past reports whether the sheet is to take no more, since it has limit bytes.
func (s *sheet) past(limit int) bool { return !s.verbatim && s.Len() > limit }

// gap stands for what is left out, which is at an anchor of the whole.
func (s *sheet) gap(bytes int, anchor string) {
	s.Add(`<span class="gap">{} bytes left out`, count(bytes))
	if s.whole != nil {
		s.Add(`; <a href="{}#{}">see them</a>`, s.whole(), anchor)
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

// markdown adds a prompt or an answer, rendered unless it is too long to show whole.
func (s *sheet) markdown(text string) {
	if s.verbatim || len(text) > maxText {
		s.block("prose", text, maxText)
		return
	}
	s.Add(`{}`, markup.Markdown(text))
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
	all, isObject := argumentsOf(text)
	if !isObject || len(all) > maxArguments {
		s.block("output", text, maxText)
		return
	}
	slices.SortStableFunc(all, func(a, b argument) int {
		return cmp.Or(len(a.value.Raw)-len(b.value.Raw), cmp.Compare(a.name.Str, b.name.Str))
	})
	s.Add(`<dl class="arguments">`)
	for _, a := range all {
		shown := a.value.Raw
		if a.value.Type == gjson.String {
			shown = a.value.Str
		}
		s.Add(`<dt>{}</dt><dd>`, brief(a.name.Str))
		s.text(shown, maxText/len(all))
		s.Add(`</dd>`)
	}
	s.Add(`</dl>`)
}

type argument struct{ name, value gjson.Result }

// argumentsOf returns the members of a JSON object, and whether the text is one.
func argumentsOf(text string) (all []argument, isObject bool) {
	object := gjson.Parse(text)
	if !object.IsObject() || !json.Valid([]byte(text)) {
		return nil, false
	}
	for name, value := range object.ForEach {
		all = append(all, argument{name: name, value: value})
	}
	return all, true
}

// patch adds the lines of a file's unified diff until the sheet has limit bytes.
func (s *sheet) patch(change *results.Change, limit int) {
	s.Add("<pre class=\"patch\">\n<span>")
	rest := len(change.Patch)
	hunk := 0
	for line := range strings.Lines(change.Patch) {
		if s.past(limit) {
			s.gap(rest, "patch")
			break
		}
		rest -= len(line)
		class := ""
		switch {
		case strings.HasPrefix(line, "@@"):
			class = "hunk"
			hunk++
			s.Add(`</span><span id="{}" class="hunk-lines">`, anchorOf(results.Place{File: change.Path, Hunk: hunk}))
		case hunk == 0 && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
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
	s.Add(`</span></pre>`)
}

// conversation adds a transcript, with each tool's result under its call.
func (s *sheet) conversation(messages []results.Message) {
	for e := range exchanges(messages) {
		// A message's place holds its calls too, and each result has its own within that.
		s.openPlace(e.place)
		if e.message != nil {
			s.message(e.message, e.title())
		}
		for i, call := range e.calls {
			if i > 0 && s.full() {
				s.Add(`</div>`)
				s.endBlock()
				s.openPlace(0)
			}
			s.call(call)
		}
		s.Add(`</div>`)
		s.endBlock()
	}
}

// openPlace opens the element of a transcript's entry. Place 0 is none.
func (s *sheet) openPlace(place int) {
	if s.anchored && place > 0 {
		s.Add(`<div id="{}">`, anchorOf(results.Place{Message: place}))
	} else {
		s.Add(`<div>`)
	}
}

func (s *sheet) message(m *results.Message, note string) {
	s.Add(`<div class="message {}"><h3>{}<small>{}</small></h3>`, roleClass(m.Role), brief(m.Role), note)
	s.folded("Thinking", "prose", m.Thinking, maxText)
	if m.Role == results.RoleSystem {
		s.folded("System prompt", "prose", m.Text, maxText)
	} else {
		s.markdown(m.Text)
	}
	s.Add(`</div>`)
}

func roleClass(role string) string {
	if role == results.RoleUser || role == results.RoleAssistant {
		return role
	}
	return results.RoleSystem
}

func (s *sheet) call(call answeredCall) {
	s.Add(`<div class="call"><h4><span>{}</span>`, cmp.Or(brief(call.Name), "tool result"))
	if call.reply == nil {
		s.Add(`{}`, markup.Badge("", "no result"))
	} else if call.reply.IsError {
		s.Add(`{}`, markup.Badge("failed", "failed"))
	}
	s.Add(`</h4>`)
	s.arguments(call.Arguments)
	if call.reply != nil {
		s.openPlace(call.replyPlace)
		s.block("output", call.reply.Text, maxText)
		s.Add(`</div>`)
	}
	s.Add(`</div>`)
}
