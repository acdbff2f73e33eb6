package analyze

import (
	"runtime"

	"github.com/sourcegraph/conc"
)

func workers() int { return runtime.GOMAXPROCS(0) }

// inParallel calls do for each i below n, passing which of the workers runs it.
// A panic reaches the caller.
func inParallel(n, workers int, do func(worker, i int)) {
	var group conc.WaitGroup
	stride := min(workers, n)
	for worker := range stride {
		group.Go(func() {
			for i := worker; i < n; i += stride {
				do(worker, i)
			}
		})
	}
	group.Wait()
}
