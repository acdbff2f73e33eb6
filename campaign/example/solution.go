package example

import "strings"

// A Solution is how the simulated model attempts a task: it reads File, writes
// Right or Wrong to it, and runs Try.
type Solution struct {
	// Prompt is the first line of the task's prompt.
	Prompt                  string
	File, Right, Wrong, Try string
	// Difficulty is 1 for an average task.
	Difficulty float64
	// Hint is the text in the instructions that makes the task easier.
	Hint string
}

// A lesson adds to a task's solution.sh the slip that a model might make.
type lesson struct {
	task, try   string
	right, slip string
	difficulty  float64
}

func lessons() []lesson {
	return []lesson{
		{"fizzbuzz", "sh fizzbuzz.sh 5", "-le", "-lt", 0.5},
		{"leap-year", "sh leap.sh 1900", " || $1 % 400 == 0", "", 0.7},
		{"largest-number", "sh max.sh -5 -2", "max=$1", "max=-999", 0.8},
		{"ordinal", "sh ordinal.sh 11", "*1[123]", "1[123]", 0.9},
		{"join-words", "sh join.sh , a b", `"$@"`, "$@", 1},
		{"file-extension", "sh extension.sh a.tar.gz", "${1##*/}", "$1", 1.2},
		{"trim-spaces", "sh trim.sh ' a '", `n' "$text"`, `n' $text`, 1.3},
		{"read-setting", "sh setting.sh port <app.conf", "${line#*=}", "${line##*=}", 1.4},
		{"count-lines", "printf 'a\\nb' | sh lines.sh", "IFS= ", "", 1.7},
		{"retry-command", "sh retry.sh 3 echo once", `exit "$status"`, "exit 1", 1.8},
		{"clock-seconds", "sh seconds.sh 08:30:00", "${3#0}", "$3", 2},
		{"compare-versions", "sh newer.sh 1.9 1.10", `] || [ -n "$b"`, `] && [ -n "$b"`, 2.5},
	}
}

// Solutions returns a solution for each of the examples' tasks.
func Solutions() []Solution {
	var solutions []Solution
	for _, l := range lessons() {
		read := func(name string) string {
			data, _ := files.ReadFile("files/tasks/" + l.task + "/" + name) // embedded, and tested
			return string(data)
		}
		s := Solution{Try: l.try, Difficulty: l.difficulty, Hint: "Think through the edge cases"}
		s.Prompt, _, _ = strings.Cut(read("task.md"), "\n")
		// Each solution.sh writes one file from a here-document.
		script := strings.TrimSuffix(strings.TrimPrefix(read("solution.sh"), "#!/bin/sh\ncat >"), "EOF\n")
		s.File, s.Right, _ = strings.Cut(script, " <<'EOF'\n")
		s.Wrong = strings.Replace(s.Right, l.right, l.slip, 1)
		solutions = append(solutions, s)
	}
	return solutions
}
