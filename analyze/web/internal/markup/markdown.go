package markup

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/bakeoff/bakeoff/analyze/render"
)

// markdown knows the syntax that gives a text its shape, and no other. It has no
// parser for HTML, links or images, so those stay the text that they were written as.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(starEmphasis{InlineParser: parser.NewEmphasisParser()}, 500),
		),
	)),
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone))),
	goldmark.WithRendererOptions(html.WithHardWraps()),
)

// starEmphasis leaves underscores alone, which in these texts are mostly part of names like __init__.
type starEmphasis struct{ parser.InlineParser }

func (starEmphasis) Trigger() []byte { return []byte{'*'} }

// Markdown renders a user's or a model's text. The result loads nothing and links nowhere.
func Markdown(text string) HTML {
	if strings.TrimSpace(text) == "" { // as are most that come with a tool call
		return ""
	}
	var rendered strings.Builder
	_ = markdown.Convert([]byte(render.SafeText(text)), &rendered) // a Builder takes every write
	// A character reference may have named a control character.
	return Make(`<div class="markdown">{}</div>`, HTML(render.SafeText(rendered.String())))
}
