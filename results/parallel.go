package results

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bakeoff/bakeoff/campaign/crash"
)

// inParallel does some work on each of a list, on every core.
func inParallel[T any](list []T, work func(place int, item T)) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for place, item := range list {
		workers.Go(func() error {
			defer crash.Catch()
			work(place, item)
			return nil
		})
	}
	_ = workers.Wait() // none fails
}

// batches cuts a list into parts of the given size.
func batches[T any](list []T, size int) [][]T { return slices.Collect(slices.Chunk(list, size)) }

// where returns the places of the items that pass a test.
func where[T any](list []T, test func(*T) bool) []int {
	var places []int
	for i := range list {
		if test(&list[i]) {
			places = append(places, i)
		}
	}
	return places
}
