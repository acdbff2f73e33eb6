package worker

import (
	"context"
	"sync"

	"github.com/panjf2000/ants/v2"
)

// Each calls do with 0 to n-1 on a pool of workers, and waits for them. After
// the first error, which it returns, or the end of ctx, no more calls start.
func Each(ctx context.Context, workers, n int, do func(i int) error) error {
	pool, err := ants.NewPool(workers)
	if err != nil {
		return err
	}
	defer pool.Release()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var wg sync.WaitGroup
	for i := 0; i < n && ctx.Err() == nil; i++ {
		wg.Add(1)
		if err := pool.Submit(func() {
			defer wg.Done()
			if err := Guarded(func() error { return do(i) }); err != nil {
				fail(err)
			}
		}); err != nil {
			wg.Done()
			fail(err)
		}
	}
	wg.Wait()
	return context.Cause(ctx)
}
