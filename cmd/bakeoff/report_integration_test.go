//go:build integration

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestReportsInOtherPrograms(t *testing.T) { runScripts(t, "testdata/integration/report") }

func TestDocumentedWorkflowIsValid(t *testing.T) {
	page, err := os.ReadFile("../../docs/ci.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	workflow, _, _ := strings.Cut(rest, "```")
	lint := exec.Command("actionlint", "-")
	lint.Stdin = strings.NewReader(workflow)
	if said, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, said)
	}
}
