package fair

import (
	"slices"
	"strings"
)

// A function is one that the starting files have, and whose body the fix changes.
type function struct {
	declaration
	file *listing
	// end is the line after its body.
	end int
}

// uses reports whether the function's code has a name.
func (fn function) uses(name string) bool {
	return slices.ContainsFunc(fn.file.tokens, func(t token) bool {
		return !t.isString && t.text == name && fn.line < t.first && t.first < fn.end
	})
}

// changedFunctions returns the functions that keep their header and get new lines.
func (s *listing) changedFunctions() []function {
	var changed []function
	for _, d := range declarations(s.Path, s.After) {
		if s.added[d.line] || !d.callable {
			continue
		}
		end := s.blockEnd(d.line)
		if slices.Contains(s.added[d.line:end], true) {
			changed = append(changed, function{declaration: d, file: s, end: end})
		}
	}
	return changed
}

// blockEnd returns the line after the last that is indented under a header.
func (s *listing) blockEnd(header int) int {
	end := header + 1
	for i := end; i < len(s.lines); i++ {
		text := strings.TrimSpace(s.lines[i])
		if text == "" {
			continue
		}
		if indent(s.lines[i]) <= indent(s.lines[header]) && text[0] != ')' {
			break
		}
		end = i + 1
	}
	return end
}

// changeNeeds finds where a prompt asks for less than the tests do: it names one function that the
// fix changes, and the tests also call another. One that calls the first, or is called by it, is part of the same work.
func (c *change) changeNeeds() []Need {
	var changed, named []function
	for _, f := range c.fix {
		changed = append(changed, f.changedFunctions()...)
	}
	for _, fn := range changed {
		if hasWord(c.prompt, fn.name) {
			named = append(named, fn)
		}
	}
	if len(named) == 0 {
		return nil
	}

	uses := c.namesInTests()
	var needs []Need
	for _, fn := range changed {
		related := slices.ContainsFunc(named, func(other function) bool {
			return other.name == fn.name || other.uses(fn.name) || fn.uses(other.name)
		})
		if related || slices.ContainsFunc(needs, func(n Need) bool { return n.Text == fn.name }) {
			continue
		}
		used := meaning(uses[fn.name], fn.file, fn.declaration)
		if len(used) > 0 && !strings.HasPrefix(fn.name, "__") {
			needs = append(needs, Need{Kind: Change, Text: fn.name, File: fn.file.Path, Tests: titles(used)})
		}
	}
	return needs
}
