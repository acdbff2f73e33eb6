package main

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"path/filepath"
	"time"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/receipt"
)

// keepsakeFlags are run's flags for what outlasts its results folder.
type keepsakeFlags struct {
	Report  string `writes:"" placeholder:"FILE" help:"Also write summary.json to FILE."`
	Receipt string `writes:"" placeholder:"FILE" help:"Write a receipt for the summary to FILE."`
	signingFlags
}

// ready returns the key to sign with, if any. It finds a bad key or a harmful
// path before any trial is paid for; out is the run's other output.
func (f *keepsakeFlags) ready(r *campaignRun, out string) (ed25519.PrivateKey, error) {
	err := cmp.Or(r.checkOutputs(out, f.Report, f.Receipt),
		refuseOverwrite("the signing key", []string{f.keyFile()}, out, f.Report, f.Receipt),
		refuseOverwrite("the campaign's summary", []string{filepath.Join(r.dir, results.SummaryFile)}, f.Receipt))
	if err != nil || f.Receipt == "" {
		return nil, err
	}
	return f.key()
}

// keep writes the report and the receipt that the flags ask for.
func (f *keepsakeFlags) keep(a *app, s *analyze.Summary, key ed25519.PrivateKey) error {
	if f.Report == "" && f.Receipt == "" {
		return nil
	}
	var report bytes.Buffer
	if err := render.Summary(&report, s, render.FormatJSON, render.Style{}); err != nil {
		return err
	}
	if f.Report != "" {
		if err := (outFlag{f.Report}).emitBytes(a, report.Bytes()); err != nil {
			return err
		}
	}
	if f.Receipt == "" {
		return nil
	}
	return issueReceipt(a, outFlag{f.Receipt}, cmp.Or(f.Report, results.SummaryFile), receipt.Digest(report.Bytes()), s.Claims(int(verdictCode(s))), time.Now(), key)
}
