package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && helpers[os.Args[1]] != nil {
		main()
	}
	os.Exit(m.Run())
}

func TestSmoke(t *testing.T) {
	rows := []string{"run-one", "compare", "diff", "import-traces", "validate"}
	o := options{Rows: regexp.MustCompile("^(" + strings.Join(rows, "|") + ")$"), Sizes: []string{"small"}, Runs: 1}
	var out strings.Builder
	if err := o.run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	for _, name := range rows {
		if !regexp.MustCompile(`(?m)^` + name + ` .*\d m?s .* MB .*\d m?s`).MatchString(out.String()) {
			t.Errorf("no figures for %s in:\n%s", name, &out)
		}
	}
}

func TestAProgramThatDoesNothingIsNotTimed(t *testing.T) {
	idle := t.TempDir() + "/idle"
	if err := os.WriteFile(idle, []byte("#!/bin/sh\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	o := options{Bakeoff: idle, Sizes: []string{"small"}, Rows: regexp.MustCompile("^(run-one|validate)$")}
	err := o.run(t.Context(), &strings.Builder{})
	for _, want := range []string{"trials that passed: got 0, want 1", `did not print "250 trials"`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
