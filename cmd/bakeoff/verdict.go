package main

import (
	"errors"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/results"
)

// verdictFlags are the flags of a command that turns a summary into an exit code.
type verdictFlags struct {
	Format string `enum:"text,markdown,md,json,csv" default:"text" help:"The document's format: text, markdown, json or csv."`
	outFlag
	NoFail bool `help:"Exit 0 in place of 1 (failed) and 2 (undecided)."`
}

// spare applies --no-fail to a command's error. Its message is still printed.
func (f *verdictFlags) spare(err error) error {
	if code := codeOf(err); f.NoFail && (code == exitFailed || code == exitUndecided) {
		return withExit(exitOK, errors.Unwrap(err))
	}
	return err
}

// verdictCode returns the exit code of the run that a summary describes.
func verdictCode(s *analyze.Summary) exitCode {
	switch stopped, total := s.Campaign.Stopped, s.Totals; {
	case stopped == results.StopInterrupted:
		return exitInterrupted
	case stopped == results.StopParked || stopped == results.StopMachine:
		return exitEnvironment
	case s.Verdict == analyze.OutcomeFail:
		return exitFailed
	case stopped == results.StopBudget:
		return exitUndecided
	case total.NErrored > 0 && total.NErrored == total.NTrials:
		return exitEnvironment
	case total.Scored() > 0 && total.NPassed == 0:
		return exitFailed
	case s.Verdict == analyze.OutcomeInconclusive:
		return exitUndecided
	}
	return exitOK
}
