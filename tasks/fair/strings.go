package fair

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// phraseWords is how many words in a row two strings must share for one to be from the other.
	phraseWords = 3
	// maxText is the length past which a string is a document and no message.
	maxText = 1000
)

// placeholder matches the parts of a string that are filled in, and its escapes.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%(\(\w+\))?[-+#\d.\[\]]*[a-zA-Z]|\$?\{[^{}]*\}|\\[ntr]`)
})

var braces = strings.NewReplacer("{", " ", "}", " ")

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) })
}

// phrases returns each run of n words in the fixed parts of a string.
func phrases(text string, n int) []string {
	var all []string
	parts := placeholder().Split(text, -1)
	if n == phraseWords { // braces may be meant as they are, and so many words do not meet by chance
		parts = append(parts, placeholder().Split(braces.Replace(text), -1)...)
	}
	for _, part := range parts {
		list := words(part)
		for i := 0; i+n <= len(list); i++ {
			all = append(all, strings.Join(list[i:i+n], " "))
		}
	}
	return all
}

// keys returns what a test's string must hold to be from a string of the fix: one of its
// phrases or, if it is too short for that, all of it.
func keys(text string) []string {
	for n := phraseWords; n > 1; n-- {
		if all := phrases(text, n); len(all) > 0 {
			return all
		}
	}
	const shortest = 4
	return slices.DeleteFunc(phrases(text, 1), func(word string) bool { return len(word) < shortest })
}

// pieces returns the fixed parts of a string, without spaces, that are too long to meet by chance.
func pieces(text string) []string {
	const shortest = 4
	var all []string
	for _, part := range placeholder().Split(text, -1) {
		if piece := squeeze(part); len(piece) >= shortest {
			all = append(all, piece)
		}
	}
	return all
}

// A quoted is a string on the tests' new lines, without spaces.
type quoted struct {
	use
	text string
}

// A stringFinder tells which strings of the fix the tests repeat.
type stringFinder struct {
	*change
	inTests  []quoted
	byPhrase map[string][]use
	// The prompt and the starting code, as their words and without spaces.
	promptWords, promptText     string
	startingWords, startingText func() string
}

func (c *change) newStringFinder() *stringFinder {
	s := &stringFinder{
		change:        c,
		byPhrase:      map[string][]use{},
		promptWords:   strings.Join(words(c.prompt), " "),
		promptText:    strings.ToLower(squeeze(c.prompt)),
		startingWords: sync.OnceValue(func() string { return strings.Join(words(strings.Join(c.starting(), "\n")), " ") }),
		startingText:  sync.OnceValue(func() string { return squeeze(strings.Join(c.starting(), "\n")) }),
	}
	for _, f := range c.tests {
		for _, t := range f.addedTokens(true) {
			at := use{file: f, line: t.first}
			s.inTests = append(s.inTests, quoted{use: at, text: squeeze(t.text)})
			found := slices.Concat(phrases(t.text, phraseWords), phrases(t.text, phraseWords-1))
			if len(words(t.text)) == 1 {
				found = words(t.text)
			}
			for _, phrase := range found {
				s.byPhrase[phrase] = append(s.byPhrase[phrase], at)
			}
		}
	}
	return s
}

// find returns where the tests repeat what is new in a string, and whether the prompt has that.
func (s *stringFinder) find(text string) (used []use, stated bool) {
	if option().MatchString(text) {
		return s.asOption(text)
	}
	used, stated = s.byWords(text)
	if len(used) == 0 && len(phrases(text, phraseWords)) == 0 {
		return s.byPieces(text)
	}
	return used, stated
}

// byWords compares a sentence by its runs of words.
func (s *stringFinder) byWords(text string) (used []use, stated bool) {
	stated = true
	for _, key := range keys(text) {
		if len(s.byPhrase[key]) > 0 && !hasWord(s.startingWords(), key) {
			used = append(used, s.byPhrase[key]...)
			stated = stated && strings.Contains(s.promptWords, key)
		}
	}
	return used, stated
}

// byPieces compares what is no sentence, such as markup or the ending of a name.
func (s *stringFinder) byPieces(text string) (used []use, stated bool) {
	stated = true
	for _, piece := range pieces(text) {
		var holders []use
		for _, q := range s.inTests {
			if strings.Contains(q.text, piece) {
				holders = append(holders, q.use)
			}
		}
		if len(holders) > 0 && !strings.Contains(s.startingText(), piece) {
			used = append(used, holders...)
			stated = stated && strings.Contains(s.promptText, strings.ToLower(piece))
		}
	}
	return used, stated
}

var option = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^--[a-z][a-z\d-]*$`) })

// asOption compares a command's option, which counts however short it is, and only as a whole.
func (s *stringFinder) asOption(name string) (used []use, stated bool) {
	whole := regexp.MustCompile(name + `($|[^\w-])`)
	for _, q := range s.inTests {
		if whole.MatchString(q.text) && !slices.ContainsFunc(s.starting(), whole.MatchString) {
			used = append(used, q.use)
		}
	}
	return used, whole.MatchString(s.prompt)
}

// newTexts returns the strings that a change brings in. Of a document, such as a template, it
// returns the fixed parts of the new lines.
func (s *listing) newTexts() []string {
	var texts []string
	for _, t := range s.addedTokens(true) {
		if isImport(s.lines[t.first]) {
			continue
		}
		if len(t.text) <= maxText {
			texts = append(texts, t.text)
			continue
		}
		for i := t.first + 1; i < t.last; i++ {
			if !s.added[i] {
				continue
			}
			for _, part := range placeholder().Split(s.lines[i], -1) {
				texts = append(texts, strings.Trim(part, " \t\r{}"))
			}
		}
	}
	return texts
}

// stringNeeds finds the strings that the fix brings in and the tests repeat.
func (c *change) stringNeeds() []Need {
	finder := c.newStringFinder()
	var needs []Need
	for _, f := range c.fix {
		for _, text := range f.newTexts() {
			if slices.ContainsFunc(needs, func(n Need) bool { return n.Text == text }) {
				continue
			}
			used, stated := finder.find(text)
			if len(used) > 0 {
				needs = append(needs, Need{Kind: String, Text: text, File: f.Path, Stated: stated, Tests: titles(used)})
			}
		}
	}
	return needs
}

var importLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(import|from)\b|\brequire\(|\bfrom ["']|^\t(\w+ )?"[\w./-]+"\s*$`)
})

func isImport(line string) bool { return importLine().MatchString(line) }
