package main_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/example"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/tasks"
	"github.com/bakeoff/bakeoff/worker"
	"github.com/bakeoff/bakeoff/worker/gateway"
)

// This runs one task of the quickstart on the simulated model and analyses it,
// with the packages alone.
func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder

	// Load the campaign, its tasks and its variants.
	c := must(campaign.Load(must(must(example.Lookup("quickstart")).Write(dir)), campaign.Overrides{}))
	set := must(tasks.Load(c))
	experiment := &worker.Experiment{Campaign: c, Tasks: set.Tasks, TasksDigest: set.Digest, Variants: must(matrix.Expand(c))}

	// Compare the plan with what is stored, to see what is left to do.
	store := must(results.Open(filepath.Join(dir, "results", c.Name)))
	defer store.Close()
	machine := experiment.Machine(store.Dir())
	defer machine.Close()
	stored := must(results.LoadAgainst(store.Dir(), experiment.Plan(ctx, machine.Identify, nil)))
	agenda := must(worker.NewAgenda(experiment, stored, worker.Selection{Tasks: []string{"fizzbuzz"}}, worker.Resume))

	// Do it, on four workers.
	meter := gateway.NewMeter(gateway.Config{Prices: c.Prices, Budget: c.Budget, Ledger: store.Ledger()})
	defer meter.Close()
	if err := worker.Run(ctx, agenda, worker.Options{Store: store, Executor: &worker.Runner{Machine: machine, Meter: meter}, Workers: 4}); err != nil {
		log.Panic(err)
	}

	summary := analyze.Summarize(must(results.Load(store.Dir())), analyze.Options{})
	fmt.Println(len(summary.Variants), "variants,", summary.Totals.Scored(), "trials scored, verdict:", summary.Verdict)
	// Output: 6 variants, 18 trials scored, verdict: informational
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return v
}
