package fair

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A declaration is a line that brings in a name.
type declaration struct {
	name string
	line int
	// top says that it is no member of a type, and no parameter.
	top bool
	// callable says that a list of parameters follows the name.
	callable bool
}

// The patterns of declarations. The group of each is the name.
var (
	goDeclarations = patterns(
		`^(?:func|type|var|const) (\w+)`, `^func \([^)]*\) (\w+)`, `^\t(\w+)(?:\(.*\) .*[^{\s]$|\s+[\w*\[=<].*|$)`,
	)
	pythonDeclarations = patterns(`^\s*(?:async def|def|class) (\w+)`, `^(?:    )?(\w+)(?:: .+| = .+)`, `^\s*self\.(\w+)(?::.+)? = `)
	otherDeclarations  = patterns(
		`^(?:export |pub )?(?:default )?(?:async |abstract )?(?:function\*?|class|const|let|var|interface|type|enum|fn|struct|trait) (\w+)`,
		`^\s*(?:module\.exports|exports|this|\w+\.prototype)\.(\w+) = `, `^\s+(?:readonly )?(\w+)\??: `, `^\s+pub fn (\w+)`,
		`^\s+(?:(?:public|private|protected|static|async|get|set) )*(\w+)(?:<.*>)?\(.*\)(?:: .*)? \{`,
	)
	pythonParameters = patterns(`[(,]\s*(\w+)(?:: [^=,]+)?\s*=`)
)

func patterns(all ...string) func() []*regexp.Regexp {
	return sync.OnceValue(func() (compiled []*regexp.Regexp) {
		for _, pattern := range all {
			compiled = append(compiled, regexp.MustCompile(pattern))
		}
		return compiled
	})
}

func declarations(file, text string) []declaration {
	forms := otherDeclarations()
	switch path.Ext(file) {
	case ".go":
		forms = goDeclarations()
	case ".py":
		forms = pythonDeclarations()
	}
	var found []declaration
	inGoFunction := false
	inGoGroup := false
	// open counts the brackets that a Python function's header has yet to close.
	open := 0
	for i, line := range strings.Split(strings.ReplaceAll(text, "\r", ""), "\n") {
		if isGo(file) && indent(line) == 0 && line != "" && !strings.HasSuffix(line, ":") && line[0] != ')' {
			inGoFunction = strings.HasPrefix(line, "func ") || strings.HasSuffix(line, "{") && !strings.HasPrefix(line, "type ")
			inGoGroup = line == "const (" || line == "var ("
		}
		if inGoFunction && indent(line) > 0 {
			continue
		}
		inHeader := open > 0
		if inHeader || path.Ext(file) == ".py" && strings.Contains(line, "def ") {
			for _, match := range pythonParameters()[0].FindAllStringSubmatch(","+line, -1) {
				found = append(found, declaration{name: match[1], line: i})
			}
			open = max(0, open+strings.Count(line, "(")-strings.Count(line, ")"))
		}
		for _, form := range forms {
			if match := form.FindStringSubmatch(line); match != nil && !inHeader {
				top := inGoGroup || indent(line) == 0 && !strings.HasPrefix(line, "func (")
				found = append(found, declaration{name: match[1], line: i, top: top, callable: strings.Contains(line, match[1]+"(")})
				break
			}
		}
	}
	return found
}

// nameNeeds finds the names that the fix declares, or declares otherwise, and the tests use.
func (c *change) nameNeeds() []Need {
	uses := c.namesInTests()
	// more counts how many more declarations of a name there are, so that a move is none.
	more := map[string]int{}
	oldShapes := map[string]bool{}
	for _, f := range c.fix {
		lines := strings.Split(f.Before, "\n")
		for _, d := range declarations(f.Path, f.Before) {
			more[d.name]--
			oldShapes[d.name+shapeOf(lines[d.line:])] = true
		}
		for _, d := range declarations(f.Path, f.After) {
			more[d.name]++
		}
	}

	var needs []Need
	for _, f := range c.fix {
		for _, d := range declarations(f.Path, f.After) {
			if !f.added[d.line] {
				continue
			}
			used := meaning(uses[d.name], f, d)
			if len(used) == 0 {
				continue
			}
			n := Need{Kind: Name, Text: d.name, Signature: f.signature(d), File: f.Path, Private: isPrivate(f.Path, d.name), Tests: titles(used)}
			shape := shapeOf(f.lines[d.line:])
			switch {
			case more[d.name] > 0 && c.isNew(f, d):
				n.Stated = (hasWord(c.prompt, d.name) || c.spellsOut(d.name)) && !c.lacksModule(f, used)
			case more[d.name] == 0 && shape != "" && !oldShapes[d.name+shape]:
				n.Kind = Signature
				_, parameters, _ := strings.Cut(n.Signature, d.name)
				n.Stated = strings.Contains(squeeze(c.prompt), squeeze(d.name+parameters))
			default:
				continue
			}
			repeats := func(other Need) bool {
				return other.Text == n.Text && (other.Signature == n.Signature || privateReceiver().MatchString(n.Signature))
			}
			if !slices.ContainsFunc(needs, repeats) {
				needs = append(needs, n)
			}
		}
	}
	return needs
}

// hookNeeds finds the methods that the tests supply and the fix calls, where no starting file has the name.
func (c *change) hookNeeds() []Need {
	var needs []Need
	for _, test := range c.tests {
		for _, d := range declarations(test.Path, test.After) {
			if !test.added[d.line] || d.top || !d.callable {
				continue
			}
			caller := slices.IndexFunc(c.fix, func(f *listing) bool { return f.callsHook(d.name) })
			if caller < 0 || !c.isNew(test, d) || slices.ContainsFunc(needs, func(n Need) bool { return n.Text == d.name }) {
				continue
			}
			n := Need{Kind: Name, Text: d.name, Signature: header(test.lines[d.line:]), File: c.fix[caller].Path}
			n.Stated = hasWord(c.prompt, d.name)
			n.Tests = titles([]use{{file: test, line: d.line}})
			needs = append(needs, n)
		}
	}
	return needs
}

// callsHook reports whether a file newly calls a method that it does not declare.
func (s *listing) callsHook(name string) bool {
	call := "." + name + "("
	if !strings.Contains(s.After, call) || strings.Contains(s.Before, call) {
		return false
	}
	return !slices.ContainsFunc(declarations(s.Path, s.After), func(d declaration) bool { return d.name == name })
}

var privateReceiver = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^func \(\w+ \*?[a-z]`) })

// namesInTests returns the uses of each name on the tests' new lines, but for those that the tests declare.
func (c *change) namesInTests() map[string][]use {
	uses := map[string][]use{}
	for _, f := range c.tests {
		own := map[string]bool{}
		for _, d := range declarations(f.Path, f.After) {
			own[d.name] = own[d.name] || d.top && !strings.Contains(f.lines[d.line], "require(")
		}
		for _, t := range f.addedTokens(false) {
			if !own[t.text] {
				uses[t.text] = append(uses[t.text], use{file: f, line: t.first})
			}
		}
	}
	return uses
}

// meaning returns the uses of a name that can be of the one that a file declares, and not of a local one.
func meaning(uses []use, f *listing, d declaration) []use {
	if len(uses) == 0 {
		return nil
	}
	pattern := func(text string) *regexp.Regexp { return regexp.MustCompile(strings.ReplaceAll(text, "NAME", d.name)) }
	member := pattern(`\.NAME\b|\bNAME(=[^=]|: )`)
	local := pattern(`[\s,]NAME(, \w+)* := |[(,] ?NAME [\w*\[]|\n\t+NAME +[\w*\[]`)
	imported := pattern(`\.NAME\b|import (type )?(\*[^ ]|[({][^)}]*\bNAME\b|.*\bNAME\b)|\bNAME\b[^={]*= (require|await import)\(`)
	inScope := map[*listing]bool{}
	var meant []use
	for _, u := range uses {
		if _, known := inScope[u.file]; !known && isGo(f.Path) {
			visible := !isPrivate(f.Path, d.name) || path.Dir(f.Path) == path.Dir(u.file.Path)
			inScope[u.file] = visible && !local.MatchString(u.file.After)
		} else if !known {
			inScope[u.file] = !d.top || imported.MatchString(u.file.After)
		}
		standsAlone := d.top || isGo(f.Path) && !isPrivate(f.Path, d.name)
		if inScope[u.file] && (standsAlone || member.MatchString(u.file.lines[u.line])) {
			meant = append(meant, u)
		}
	}
	return meant
}

// isNew tells a new name from a member that only overrides or repeats a known one.
func (c *change) isNew(f *listing, d declaration) bool {
	switch {
	case strings.HasPrefix(d.name, "__"), slices.Contains([]string{"String", "Error", "Unwrap", "init", "main", "_"}, d.name):
		return false
	case isGo(f.Path) && !isPrivate(f.Path, d.name):
		return true
	case d.top:
		return !hasWord(f.Before, d.name)
	case isGo(f.Path):
		return !strings.Contains(f.Before, "."+d.name)
	}
	return !c.isKnown(d.name)
}

// spellsOut reports whether the prompt has a name as an option, such as --dry-run for dry_run.
func (c *change) spellsOut(name string) bool {
	return hasWord(c.prompt, "--"+strings.ReplaceAll(name, "_", "-"))
}

// lacksModule reports whether the tests import a new file by a name that the prompt does not give.
func (c *change) lacksModule(f *listing, used []use) bool {
	module := strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
	if f.Before != "" || isGo(f.Path) || hasWord(c.prompt, module) {
		return false
	}
	return slices.ContainsFunc(used, func(u use) bool {
		return slices.ContainsFunc(u.file.lines, func(line string) bool { return isImport(line) && hasWord(line, module) })
	})
}

func isPrivate(file, name string) bool {
	return name[0] == '_' || isGo(file) && unicode.IsLower(rune(name[0]))
}

// header returns the declaration at the start of some lines, on one line and without its body.
func header(lines []string) string {
	const mostLines = 20
	text := ""
	for _, line := range lines[:min(len(lines), mostLines)] {
		line, _, _ = strings.Cut(line, " //")
		line, _, _ = strings.Cut(line, "  #")
		text += " " + line
		if strings.Count(text, "(") <= strings.Count(text, ")") || strings.Contains(lines[0], " = ") && !strings.Contains(lines[0], "function ") {
			break
		}
	}
	text = strings.Join(strings.Fields(text), " ")
	depth := 0
	for i, c := range text {
		rest := text[i:]
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth > 0:
		case strings.HasPrefix(rest, " {"), strings.HasPrefix(rest, " =>"), rest == ":", strings.HasPrefix(rest, " = ") && !takesParameters(rest):
			return tidy.Replace(text[:i])
		}
	}
	return tidy.Replace(text)
}

var tidy = strings.NewReplacer("( ", "(", ", )", ")", " )", ")")

func takesParameters(value string) bool {
	return strings.HasPrefix(value, " = function") || strings.Contains(value, "=>") && strings.HasPrefix(strings.TrimLeft(value, " =async"), "(")
}

// signature returns a declaration, and says of a member what it belongs to.
func (s *listing) signature(d declaration) string {
	text := header(s.lines[d.line:])
	if strings.HasSuffix(text, ",") { // a key with its value, which is part of the fix
		return d.name
	}
	for i := d.line; i >= 0 && indent(s.lines[d.line]) > 0; i-- {
		owner := strings.TrimSpace(s.lines[i])
		if indent(s.lines[i]) > 0 || owner == "" {
			continue
		}
		if hasWord(owner, "class") || hasWord(owner, "type") && !strings.HasSuffix(owner, "(") || hasWord(owner, "interface") {
			return header(s.lines[i:i+1]) + ": " + text
		}
		break
	}
	return text
}

var parameterName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([(,] ?)\w+ `) })

var requiredParameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\w+(:[^=]*)?$`) })

// shapeOf returns what a call must match of the function that some lines start with, or "". In Go that is
// its header without the names of its parameters, and in Python the number of those that have no default.
func shapeOf(lines []string) string {
	switch {
	case strings.HasPrefix(lines[0], "func "):
		return strings.ReplaceAll(parameterName().ReplaceAllString(header(lines), "$1"), "(*", "(")
	case !strings.HasPrefix(strings.TrimSpace(lines[0]), "def "):
		return ""
	}
	_, parameters, _ := strings.Cut(header(lines), "(")
	parameters, _, _ = strings.Cut(parameters, ")")
	shape := "def"
	for parameter := range strings.SplitSeq(parameters, ",") {
		if requiredParameter().MatchString(parameter) {
			shape += " _"
		}
	}
	return shape
}
