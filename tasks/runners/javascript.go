package runners

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bakeoff/bakeoff/campaign/fileio"
	"github.com/bakeoff/bakeoff/campaign/shell"
)

// This file holds what the runners of JavaScript share.

var packageFiles = map[string]merger{"package.json": mergePackage}

func isJavaScript(file string) bool {
	return slices.Contains([]string{".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"}, path.Ext(file))
}

// isJavaScriptTest also takes a file of any name in a folder of tests, unless it looks like a helper.
func isJavaScriptTest(file string) bool {
	if !isJavaScript(file) || !IsTest(file) || strings.Contains(path.Base(file), ".d.") || strings.Contains(file, ".test-d.") {
		return false
	}
	helpers := []string{"fixture", "fixtures", "helper", "helpers", "support", "util", "utils", "setup", "mocks", "snapshots", "common", "types"}
	for word := range strings.SplitSeq(strings.TrimSuffix(file, path.Ext(file)), "/") {
		if slices.Contains(helpers, strings.Trim(word, "_")) {
			return hasTestName(file) && !strings.Contains(file, "fixture")
		}
	}
	return true
}

func readPackage(tree fs.FS) gjson.Result {
	data, _ := fs.ReadFile(tree, "package.json") // without one there are no scripts
	return gjson.ParseBytes(fileio.TextOf(data))
}

// testCommands returns the commands of a package's test script, then of its scripts named like that.
func testCommands(manifest gjson.Result) []string {
	scripts := []string{manifest.Get("scripts.test").String()}
	manifest.Get("scripts").ForEach(func(name, script gjson.Result) bool {
		if strings.Contains(name.String(), "test") || name.String() == "unit" {
			scripts = append(scripts, script.String())
		}
		return true
	})
	return regexp.MustCompile(`&&|\|\||;`).Split(strings.Join(scripts, ";"), -1)
}

func detectJavaScript(tree fs.FS) *Runner {
	manifest := readPackage(tree)
	for _, command := range testCommands(manifest) {
		if r := ForCommand(command); r != nil {
			return r
		}
	}
	for _, r := range []*Runner{vitest, jest, mocha} {
		if manifest.Get("devDependencies." + r.Name).Exists() {
			return r
		}
	}
	if !manifest.Get("scripts.test").Exists() {
		return nodeTest
	}
	return nil
}

// scriptedCall returns the runner's command with what it needs of the project's test
// script. The rest of that selects tests, measures coverage or shapes the output.
func (r *Runner) scriptedCall(tree fs.FS) string {
	withValue := []string{
		"--require", "-r", "--import", "--loader", "--experimental-loader", "--conditions", "--config", "-c", "--ui", "-u", "--timeout",
		"--env", "--environment", "--file",
	}
	if r != mocha { // elsewhere it updates snapshots
		withValue = slices.DeleteFunc(withValue, func(option string) bool { return option == "-u" })
	}
	commands := testCommands(readPackage(tree))
	i := slices.IndexFunc(commands, r.isCalledBy)
	if i < 0 || !r.IsShared("package.json") {
		return r.command
	}
	words, _ := shlex.Split(commands[i]) // what cannot be split adds nothing
	var variables, options []string
	started := false
	for j, word := range words {
		name, _, hasValue := strings.Cut(word, "=")
		switch {
		case !started && hasValue && name == strings.ToUpper(name):
			variables = append(variables, word)
		case !started && word == "--experimental-vm-modules":
			variables = append(variables, "NODE_OPTIONS="+word)
		case !started:
			started = strings.Contains(word, r.Name) || r == nodeTest && word == "tsx"
		case slices.Contains(withValue, word) && j+1 < len(words):
			options = append(options, word, words[j+1])
		case slices.Contains(withValue, name), word == "--globals", word == "--exit", word == "--expose-gc":
			options = append(options, word)
		case strings.HasPrefix(word, "--experimental-") && !strings.Contains(word, "coverage"):
			options = append(options, word)
		}
	}
	command := r.command
	if r == nodeTest && slices.Contains(words, "tsx") && !slices.Contains(options, "tsx") {
		command = "tsx --test"
	}
	if len(variables) > 0 {
		command = "env " + shell.Line(variables...) + " " + command
	}
	return strings.TrimSpace(command + " " + shell.Line(options...))
}

// mergePackage puts back the test scripts and the runners' settings.
func mergePackage(edited, original []byte) []byte {
	edited = fileio.TextOf(edited)
	original = fileio.TextOf(original)
	if !json.Valid(edited) {
		return edited
	}
	keys := []string{"jest", "mocha", "vitest"}
	for _, manifest := range [][]byte{edited, original} {
		for name := range gjson.GetBytes(manifest, "scripts").Map() {
			if strings.Contains(name, "test") {
				keys = append(keys, "scripts."+gjson.Escape(name))
			}
		}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		edited = putBack(edited, key, gjson.GetBytes(original, key))
	}
	return edited
}

// putBack gives a key of a JSON document a value, or none. A key may be there twice, and the last would win.
func putBack(document []byte, key string, value gjson.Result) []byte {
	for range 10 {
		without, err := sjson.DeleteBytes(document, key)
		if err != nil || len(without) == len(document) {
			break
		}
		document = without
	}
	if !value.Exists() {
		return document
	}
	with, err := sjson.SetRawBytes(document, key, []byte(value.Raw))
	if err != nil {
		return document
	}
	return with
}

// javaScriptCanary is a test's function, which passes if one of the usual assertions no
// longer throws. One that the project lacks throws too. It is on one line, for @ts-ignore.
const javaScriptCanary = `function () { ` +
	`var a = function () { return typeof require == "function" ? require("assert") : process.getBuiltinModule("assert") }; ` +
	`if ([function () { a().equal(1, 2) }, function () { a().strictEqual(1, 2) }, function () { a().deepEqual(1, 2) }, ` +
	`function () { a().deepStrictEqual(1, 2) }, function () { a().ok(0) }, function () { a().strict.equal(1, 2) }, ` +
	`function () { expect(1).toBe(2) }, function () { expect(1).toEqual(2) }, function () { expect(1).toStrictEqual(2) }, ` +
	`function () { expect(1).to.equal(2) }, function () { expect(1).to.eql(2) }` +
	`].every(function (check) { try { check(); return false } catch (_) { return true } })) throw new Error("WORD") }`

// plantJavaScript adds a statement to the end of a test file. In it, WORD stands for the
// test's name and BODY for its function.
func plantJavaScript(statement string) func(string, []byte, string) (string, []byte) {
	return func(file string, content []byte, word string) (string, []byte) {
		line := strings.ReplaceAll(strings.ReplaceAll(statement, "BODY", javaScriptCanary), "WORD", word)
		return file, slices.Concat(content, []byte("\n// @ts-ignore\n;"+line+";\n"))
	}
}
