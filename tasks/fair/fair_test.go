package fair

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func goTask(prompt, before, after, test string) Task {
	return Task{
		Prompt: prompt,
		Fix:    []File{{Path: "m.go", Before: "package m\n" + before, After: "package m\n" + after}},
		Tests:  []File{{Path: "m_test.go", After: "package m\n\nfunc TestIt(t *testing.T) {\n\t" + test + "\n}\n"}},
	}
}

func pythonTask(prompt, before, after, tests string) Task {
	return Task{Prompt: prompt, Fix: []File{{Path: "m.py", Before: before, After: after}}, Tests: []File{{Path: "test_m.py", After: tests}}}
}

// inBoth returns a task whose fix changes Parse, and gives Format a line.
func inBoth(prompt, line string) Task {
	const functions = "func Parse(a A) B {\n\t%s\n}\n\nfunc Format(b B) A {\n\t%s\n}\n"
	return goTask(prompt, fmt.Sprintf(functions, "", ""), fmt.Sprintf(functions, "days()", line), "Format(Parse(a))")
}

const vague = "Durations must be parsed."

func TestWhatThePromptLacks(t *testing.T) {
	const parse = "func Parse(text string) error {\n\treturn fmt.Errorf(\"unknown unit %q in a duration\", text)\n}\n"
	const oldParse = "func Parse(text string) error {\n\treturn nil\n}\n"
	usage := "const usage = `" + strings.Repeat("Some help.\n", 100)
	for want, task := range map[string]Task{
		"the name Parse":                              goTask(vague, "", parse, `Parse("1x")`),
		"the private name parse":                      goTask(vague, "", "func parse() {}\n", "parse()"),
		`the text "unknown unit %q in a duration"`:    goTask(vague, oldParse, parse, `want(Parse("1x"), "unknown unit \"x\" in a duration")`),
		"the signature func Parse(t string, n int) E": goTask(vague, oldParse, "func Parse(t string, n int) E {\n}\n", `Parse("1", 2)`),
		"the name Strict":                             goTask(vague, "type P struct {\n}\n", "type P struct {\n\tStrict bool\n}\n", "use(P{Strict: true})"),
		"the private name unit":                       goTask(vague, "// A unit.\ntype P struct {\n}\n", "type P struct {\n\tunit int\n}\n", "use(p.unit)"),
		"the name strict":                             pythonTask(vague, "def p(a):\n", "def p(a, strict=False):\n", "p(1, strict=True)\n"),
		"the error KeyError":                          pythonTask(vague, "", "    raise KeyError(a)\n", "with pytest.raises(KeyError):\n"),
		"the name exact":                              pythonTask(vague, "def p(\n):\n", "def p(\n    exact=False,\n):\n", "p(exact=True)\n"),
		"the error FutureWarning":                     pythonTask(vague, "", "    warn(a, FutureWarning)\n", "with pytest.warns(FutureWarning):\n"),
		"the signature def p(a, unit)":                pythonTask(vague, "def p(a):\n", "def p(a, unit):\n", "m.p(1, 2)\n"),
		`the text "%s_set"`:                           pythonTask(vague, "", "    return '%s_set' % a\n", "assert p('book') == 'a book_set'\n"),
		"the private name second":                     goTask(vague, "", "const (\n\tsecond = 1\n)\n", "Got = second"),
		`the text "Other units:"`:                     goTask(vague, usage+"`\n", usage+"Other units:{{range .Units}}\n`\n", `want("\nOther units:\n")`),
		`the text "--ms"`:                             pythonTask("Shorten --ms-only.", "", "    add('--ms-only', '--ms')\n", "run('--ms')\n"),
		"the name _in_ms_":                            pythonTask(vague, "", "    a._in_ms_()\n", "class S:\n    def _in_ms_(self):\n"),
		"a change to Format":                          inBoth("Parse lacks days.", "days() // as Parse"),
		"the text \"1h\n├ 30m\n└ 30m\"":               goTask(vague, "", "func f() {\n}\n", `want("1h\n├ 30m\n└ 30m")`),
		"the name Span": {
			Prompt: "Add a class Span.",
			Fix:    []File{{Path: "units.py", After: "class Span:\n"}},
			Tests:  []File{{Path: "test_a.py", After: "from units import Span\n"}},
		},
		"the name toMs": {
			Prompt: vague,
			Fix:    []File{{Path: "a.ts", After: "export function toMs(\n  text: string,\n): number {\n  return 1;\n}\n"}},
			Tests:  []File{{Path: "a.test.ts", After: "import { toMs } from './a';\n"}},
		},
	} {
		report := Check(task)
		if lacking := report.Lacking(); len(lacking) != 1 || lacking[0].String() != want {
			t.Errorf("lacks %v, want %s", lacking, want)
		}
		task.Prompt = Complete(task.Prompt, report.Needs)
		if again := Check(task); len(again.Lacking())+len(again.GivenAway) > 0 || Complete(task.Prompt, again.Needs) != task.Prompt {
			t.Errorf("%q is not complete: %+v", task.Prompt, again)
		}
	}
}

func TestFairTasksLackNothing(t *testing.T) {
	documented := goTask(vague, "", "func f() {\n\tfail(\"that is no duration\")\n}\n", `want("that is no duration")`)
	documented.Start = fstest.MapFS{"README.md": {Data: []byte("It says: That is no duration.")}}
	for name, task := range map[string]Task{
		"named":               goTask("Add Parse.", "", "func Parse() {}\n", "Parse()"),
		"renamed parameter":   goTask(vague, "func Parse(a int) {\n}\n", "func Parse(b int) {\n}\n", "Parse(1)"),
		"local variable":      goTask(vague, "", "func unit() {}\n", "unit := 1"),
		"in a comment":        goTask(vague, "", "func parse() {}\n", "// parse() is slow"),
		"in a body":           goTask(vague, "func F() {\n}\n", "func F() {\n\tGot = 1\n}\n", "use(Got)"),
		"docstring":           pythonTask(vague, "def p():\n", "def p():\n    \"\"\"Reads the whole text.\"\"\"\n", "p('reads the whole text')\n"),
		"the test's own":      pythonTask(vague, "", "data = read()\n", "def check(data):\n    assert data\n"),
		"optional":            pythonTask(vague, "def p(a):\n", "def p(b, c=1):\n", "m.p(1)\n"),
		"documented":          documented,
		"passes it on":        inBoth("Parse lacks days.", "Parse(days)"),
		"no function named":   inBoth(vague, "days()"),
		"drawn in the prompt": goTask("Show:\n\n    ├ 30m\n    └ 15m\n", "", "func f() {\n}\n", `want("├ 30m\n└ 15m")`),
	} {
		if lacking := Check(task).Lacking(); len(lacking) > 0 {
			t.Errorf("%s: lacks %v", name, lacking)
		}
	}
}

func TestRepair(t *testing.T) {
	const tests = "import m\n\ndef test_inner():\n    assert m._unit('s')\n\ndef test_outer(\n    n,\n):\n    assert m.parse(n)\n"
	task := pythonTask(vague, "", "def _unit(text):\n    pass\n\ndef parse(text):\n    pass\n", tests)
	r := Repair(task, []string{"test_inner", "test_outer[1]"})
	if !slices.Equal(r.Dropped, []string{"test_inner"}) || len(r.MustPass) != 1 || !strings.HasSuffix(r.Prompt, ":\n\n- `def parse(text)` in `m.py`") {
		t.Errorf("%+v", r)
	}
	for want, r := range map[string]Repaired{
		"its tests need a private name": Repair(task, []string{"test_inner"}),
		"its message says nothing":      Repair(goTask("Address review feedback", "", "", ""), nil),
		"its message holds the fix":     Repair(goTask("Halve it: `return (a + b) / 2`", "", "func F() {\n\treturn (a + b) / 2\n}\n", ""), nil),
	} {
		if r.Rejected != want {
			t.Errorf("%+v, want %s", r, want)
		}
	}
}

func TestSaysNothing(t *testing.T) {
	for message, want := range map[string]bool{
		"": true, "wip": true, "Fix #123": true, "fix(cli): fix parser (#12)": true, "Fix bug in parser": true, "Update tests, fix lint": true,
		"add() must add": false, "Add Mul": false, "lexer documentation": true, "[fix] Fixing typed literal regression": true,
		"Improve formatting of type casts (fixes #7).": true, "Fix splitting when a block has no semicolon": false,
		"feat: add `withFragment`": false, "fix: handle empty input": false, "空の入力を処理する": false,
	} {
		if SaysNothing(message) != want {
			t.Errorf("%q: want %v", message, want)
		}
	}
}

const patch = "diff --git a/m.go b/m.go\n--- a/m.go\n+++ b/m.go\n@@ -2,2 +2,2 @@ x\n b\n-c\n+C\n" +
	"diff --git a/n b/n\n--- /dev/null\n+++ \"b/\\303\\251\"\n@@ -0,0 +1 @@\n+new\n"

func TestReadPatch(t *testing.T) {
	got := ReadPatch(patch, fstest.MapFS{"m.go": {Data: []byte("a\nb\nc\nd\n")}})
	want := []File{{Path: "m.go", Before: "a\nb\nc\nd\n", After: "a\nb\nC\nd\n"}, {Path: "é", After: "new\n"}}
	if !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestRejectAfterAnEditedList(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/"+rejectedFile, []byte("\ufeffAB12 vague\r\n\r\ncd34"), 0o644); err != nil {
		t.Fatal(err)
	}
	err := Reject(dir, "ef56", "name")
	if got := Rejected(dir); err != nil || len(got) != 3 || !got["ab12"] || !got["cd34"] || !got["ef56"] {
		t.Error(got, err)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(patch, "func A(a int) {\n\treturn \"a b c\"\n}", "A(`a b c`)")
	f.Add("", "class A:\n    def b(self, c=1):\n        raise KeyError('''x''')", "def test_a():\n    raises(KeyError, a.b(c=2))")
	f.Fuzz(func(_ *testing.T, patch, fix, test string) {
		for _, ext := range []string{".go", ".py", ".ts"} {
			files := append(ReadPatch(patch, nil), File{Path: "m" + ext, Before: patch, After: fix})
			Repair(Task{Prompt: vague + test, Fix: files, Tests: []File{{Path: "t" + ext, After: test}}}, nil)
		}
	})
}
