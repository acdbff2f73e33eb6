package why

import (
	"cmp"
	"slices"

	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/reason"
)

// A FailingTest is one test of one task, and how often it failed.
type FailingTest struct {
	Task string `json:"task"`
	Test string `json:"test"`
	// NFailed of the task's NScored trials failed it.
	NFailed int `json:"n_failed"`
	NScored int `json:"n_scored"`
	// Message is the first that it gave, in the trial Example.
	Message string      `json:"message,omitempty"`
	Example results.Key `json:"example"`
}

func failingTests(trials []Trial) []FailingTest {
	type key struct{ task, test string }
	places := map[key]int{}
	scored := map[string]int{}
	tests := []FailingTest{}
	for i := range trials {
		t := &trials[i]
		scored[t.Task] += one(t.Status.Scored())
		for _, failed := range t.findings.Failure.Tests {
			k := key{task: t.Task, test: failed.Name}
			if _, listed := places[k]; !listed {
				places[k] = len(tests)
				tests = append(tests, FailingTest{Task: t.Task, Test: failed.Name, Message: failed.Message, Example: t.Key()})
			}
			tests[places[k]].NFailed++
		}
	}
	for i := range tests {
		tests[i].NScored = scored[tests[i].Task]
	}
	slices.SortStableFunc(tests, func(a, b FailingTest) int { return cmp.Compare(b.NFailed, a.NFailed) })
	return tests
}

// A DoubtfulTask is one that no trial passed, and that every variant's real attempts
// fail in one way. The prompt may not say what the test needs, or the test may be wrong.
type DoubtfulTask struct {
	Task string `json:"task"`
	// Test is empty if the grader names none.
	Test    string      `json:"test,omitempty"`
	Message string      `json:"message,omitempty"`
	NTrials int         `json:"n_trials"`
	Example results.Key `json:"example"`
}

func doubtfulTasks(trials []Trial, tasks []results.PlanTask) []DoubtfulTask {
	byTask := groupBy(trials, func(t *Trial) string { return t.Task })
	doubtful := []DoubtfulTask{}
	for _, task := range tasks {
		attempts := attemptsOfAll(byTask[task.Name])
		if attempts == nil {
			continue
		}
		for _, way := range waysOf(attempts[0]) {
			lacksIt := func(t *Trial) bool { return !slices.Contains(waysOf(t), way) }
			if !slices.ContainsFunc(attempts, lacksIt) {
				doubtful = append(doubtful, DoubtfulTask{Task: task.Name, Test: way.Name, Message: way.Message, NTrials: len(attempts),
					Example: attempts[0].Key()})
				break
			}
		}
	}
	return doubtful
}

// attemptsOfAll returns the trials of a task whose work the grader weighed and rejected,
// if none passed and each of two or more variants has one.
func attemptsOfAll(trials []*Trial) []*Trial {
	var attempts []*Trial
	variants := map[string]bool{}
	attempted := map[string]bool{}
	for _, t := range trials {
		if t.Status == results.Passed || t.overruled {
			return nil
		}
		if t.Status == results.Failed {
			variants[t.Variant] = true
		}
		if slices.Contains([]results.Cause{results.CauseBuildBroken, results.CauseBrokeOthers, results.CauseTestsFailed, results.CauseWrong}, t.Cause) {
			attempted[t.Variant] = true
			attempts = append(attempts, t)
		}
	}
	if len(attempted) < max(2, len(variants)) {
		return nil
	}
	return attempts
}

// waysOf lists how a trial failed: by its tests or, without any, by what the grader said.
func waysOf(t *Trial) []reason.FailedTest {
	var ways []reason.FailedTest
	for _, test := range t.findings.Failure.Tests {
		ways = append(ways, reason.FailedTest{Name: test.Name, Message: test.Message})
	}
	if said := quoted(t.Evidence); ways == nil && said != "" {
		ways = append(ways, reason.FailedTest{Message: said})
	}
	return ways
}
