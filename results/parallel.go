package results

import (
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/bakeoff/bakeoff/campaign/crash"
)

// inParallel does n jobs on all cores.
func inParallel(n int, job func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			defer crash.Catch()
			job(i)
			return nil
		})
	}
	_ = group.Wait() // none fails
}
