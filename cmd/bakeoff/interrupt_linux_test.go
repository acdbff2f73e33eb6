package main

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestInterruptOfACheckIsNamed(t *testing.T) {
	t.Parallel()
	stuck := sleeper()
	p := newProject(t, 1, []string{"good"}, []string{"FILE=main.txt WANT=hello"})
	p.write("tasks/t0/verify.sh", "#!/bin/sh\n"+stuck+"\n")
	cmd, stderr := p.startCommand("check", "c.toml")
	if !until(time.Minute, func() bool { return alive(stuck) }) {
		t.Fatal("the verifier never started")
	}
	p.check(cmd.Process.Signal(os.Interrupt))
	if said := p.wait(cmd, stderr, 130); !strings.HasSuffix(said, "bakeoff: interrupted\n") {
		t.Errorf("it said: %s", said)
	}
	p.checkNothingLeft(stuck)
}
