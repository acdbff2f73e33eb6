package main

import (
	"fmt"
	"strconv"
	"time"
)

func mineRows() []row {
	return []row{
		{name: "setup-mine", size: 20, unit: "tasks", run: setupMine},
		{name: "tasks-review", size: 20, unit: "tasks", run: tasksReview},
	}
}

// history makes a repository of 200 files, and then n commits that each mend one of them and add its test.
func (l *lab) history(n int) {
	git := func(args ...string) {
		own := []string{"-C", "project", "-c", "user.name=bench", "-c", "user.email=bench@localhost"}
		l.once(command{program: "git", args: append(own, args...)})
	}
	commit := func(message string) {
		git("add", ".")
		git("commit", "-m", message)
	}
	for i := range max(n, 200) {
		l.write(fmt.Sprintf("project/lib/part%d.sh", i), "echo 0\n")
	}
	git("init")
	commit("Start")
	for i := range n {
		l.write(fmt.Sprintf("project/lib/part%d.sh", i), "echo 1\n")
		l.write(fmt.Sprintf("project/tests/test_part%d.sh", i), fmt.Sprintf("test \"$(sh lib/part%d.sh)\" = 1\n", i))
		commit(fmt.Sprintf("Have part%d print one in place of zero", i))
	}
}

// mining returns the command that mines all n tasks of the lab's history, with an empty cache.
func mining(l *lab, n int) command {
	c := l.bakeoff("setup", "--root", "project", "--from-git", strconv.Itoa(n), "--test-command", "sh {tests}")
	forget := func() {
		for _, name := range []string{"project/.bakeoff", "project/bakeoff.toml", "home/.cache"} {
			l.remover(name)()
		}
	}
	return c.between(forget, func() { expect("mined tasks", len(l.glob("project/.bakeoff/tasks/*/task.md")), n) })
}

// setupMine has a floor of four runs of each commit's test, each in a copy of the files.
func setupMine(l *lab, n int) result {
	l.history(n)
	floor := l.spawnFloor(4*n, 2) + time.Duration(4*n)*l.copyFloor("project/lib")/2
	return result{ours: l.time(mining(l, n)), floor: floor}
}

func tasksReview(l *lab, n int) result {
	l.history(n)
	l.once(mining(l, n))
	c := l.bakeoff("tasks", "review", "project/bakeoff.toml", "--format", "json").saying("print one in place of zero")
	return result{ours: l.time(c), floor: l.readFloor("project/.bakeoff/tasks")}
}
