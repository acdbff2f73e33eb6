package fair

import (
	"slices"
	"strings"
)

// isStroke reports whether a character is one with which text draws boxes, trees or tall brackets.
func isStroke(r rune) bool { return '─' <= r && r <= '╿' || '⎛' <= r && r <= '⎳' }

// drawingNeeds finds the new drawings in the tests, such as a table or a tree. The fix need not hold
// one as a string, and yet only the same layout, to the last space, will pass.
func (c *change) drawingNeeds() []Need {
	var needs []Need
	for _, f := range c.tests {
		for _, t := range f.addedTokens(true) {
			text := strings.ReplaceAll(strings.ReplaceAll(t.text, "\\\n", ""), `\n`, "\n")
			strokes := drawnLines(text)
			if len(strokes) < 2 || len(text) > maxText || slices.ContainsFunc(needs, func(n Need) bool { return n.Text == text }) {
				continue
			}
			isNew := slices.ContainsFunc(strokes, func(line string) bool { return !c.isKnown(line) })
			lacking := slices.ContainsFunc(strokes, func(line string) bool { return !strings.Contains(c.prompt, line) })
			if isNew {
				needs = append(needs, Need{Kind: String, Text: text, File: f.Path, Stated: !lacking, Tests: titles([]use{{file: f, line: t.first}})})
			}
		}
	}
	return needs
}

// drawnLines returns the lines of a text that have strokes, without the space around them.
func drawnLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if strings.ContainsFunc(line, isStroke) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
