package example

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, name string) string {
	t.Helper()
	e, err := Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	path, err := e.Write(filepath.Join(t.TempDir(), "new"))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestVerifiersTellRightFromWrong(t *testing.T) {
	tasks := filepath.Join(filepath.Dir(write(t, "quickstart")), "tasks")
	if entries, _ := os.ReadDir(tasks); len(entries) != len(lessons()) {
		t.Fatalf("%d tasks, but %d lessons", len(entries), len(lessons()))
	}
	for i, s := range Solutions() {
		task := filepath.Join(tasks, lessons()[i].task)
		succeeds := func(args ...string) bool {
			command := exec.Command(args[0], args[1:]...)
			command.Dir = filepath.Join(task, "env")
			return command.Run() == nil
		}
		accepts := func(content string) bool {
			if err := os.WriteFile(filepath.Join(task, "env", s.File), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
			return succeeds(task + "/verify.sh")
		}
		for claim, holds := range map[string]bool{
			"the starting files fail":        !succeeds(task + "/verify.sh"),
			"solution.sh passes":             succeeds(task+"/solution.sh") && succeeds(task+"/verify.sh"),
			"the model's wrong answer fails": !accepts(s.Wrong),
			"its right answer passes":        accepts(s.Right),
			"its trial run works":            succeeds("sh", "-c", s.Try),
		} {
			if !holds {
				t.Errorf("%s: not so: %s", lessons()[i].task, claim)
			}
		}
	}
}

func TestAdviceMatchesTheCampaignFile(t *testing.T) {
	for _, e := range all() {
		text, err := os.ReadFile(write(t, e.Name))
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range append(e.RealModel, e.KeyVariable) {
			if !strings.Contains(string(text), want) {
				t.Errorf("%s does not mention %s", e.Name, want)
			}
		}
	}
}

func TestWriteKeepsAnEditedExample(t *testing.T) {
	path := write(t, "quickstart")
	if err := os.WriteFile(path, []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := all()[0].Write(filepath.Dir(path))
	if text, _ := os.ReadFile(path); err == nil || string(text) != "mine" {
		t.Errorf("a second Write gave %v and left %q", err, text)
	}
}
