package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/worker"

	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/cluster/parcel"
)

// A Service says how a machine works for a cluster.
type Service struct {
	// Slots is the most trials that run at once.
	Slots  int
	Policy Policy
	// Notify receives what the operator should know, and Finished each trial that
	// is stored. They are called from many goroutines.
	Notify   func(message string)
	Finished func(*results.Trial)
}

// A node is a worker at work.
type node struct {
	*Cluster
	Service
	self                    member
	agentFiles, graderFiles *parcel.Cache

	retiring sync.Mutex
	mu       sync.Mutex
	sessions map[string]*session // by setup
}

// checkSlots is the most checks that a worker answers at once.
const checkSlots = 16

// Serve runs trials for the cluster's campaigns. When ctx ends it takes no more,
// and returns once those that are running are stored.
func (c *Cluster) Serve(ctx context.Context, service Service) (err error) {
	dir, remove, err := newCacheDir()
	if err != nil {
		return fmt.Errorf("make a folder for the tasks: %w", err)
	}
	defer func() { err = errors.Join(err, remove()) }()
	n := &node{
		Cluster: c, Service: service, self: c.self(service.Slots), sessions: map[string]*session{},
		agentFiles:  &parcel.Cache{Dir: filepath.Join(dir, "agent"), Fetch: c.store.openParcel},
		graderFiles: &parcel.Cache{Dir: filepath.Join(dir, "grader"), Fetch: c.store.openParcel},
	}
	if err := errors.Join(os.Mkdir(n.agentFiles.Dir, 0o755), os.Mkdir(n.graderFiles.Dir, 0o755)); err != nil {
		return err
	}
	defer n.retireAll()
	return n.poll(ctx)
}

func (n *node) poll(ctx context.Context) error {
	broken := make(chan error, 1)
	var pollers []sdk.Worker
	defer func() {
		var stopping sync.WaitGroup
		for _, p := range pollers {
			stopping.Go(p.Stop)
		}
		stopping.Wait()
	}()
	for queue, slots := range map[string]int{trialQueue(n.Version): n.Slots, checkQueue(n.Version): checkSlots} {
		p := sdk.New(n.temporal, queue, sdk.Options{
			Identity: n.self.identity(), DisableWorkflowWorker: true, WorkerStopTimeout: noLimit,
			// Each open poll of a machine that has vanished would cost a trial a timeout.
			MaxConcurrentActivityExecutionSize: slots, MaxConcurrentActivityTaskPollers: 1,
			OnFatalError: func(err error) {
				select {
				case broken <- err:
				default:
				}
			},
		})
		p.RegisterActivityWithOptions(n.perform, activity.RegisterOptions{Name: activityName})
		if err := p.Start(); err != nil {
			return fmt.Errorf("poll Temporal at %s: %w", n.Address, err)
		}
		pollers = append(pollers, p)
	}
	present, absent := context.WithCancel(ctx)
	defer absent()
	go n.attend(present, n.self)
	n.Notify(fmt.Sprintf("Worker %s is ready at %s: version %s, trials at once: %d.", n.self.name, n.Address, n.Version, n.Slots))
	select {
	case err := <-broken:
		return fmt.Errorf("poll Temporal at %s: %w", n.Address, err)
	case <-ctx.Done():
		n.Notify("Draining: the running trials finish first. A second signal ends them at once.")
		return nil
	}
}

func (n *node) retireAll() {
	n.mu.Lock()
	names := slices.Collect(maps.Keys(n.sessions))
	n.mu.Unlock()
	for _, name := range append(names, "") { // the last waits for one that is under way
		n.retire(name)
	}
}

// newCacheDir makes a temporary folder that is locked while this process lives,
// and removes those that killed workers left.
func newCacheDir() (dir string, remove func() error, err error) {
	const pattern, lockName = "bakeoff-worker-*", "lock"
	left, _ := filepath.Glob(filepath.Join(os.TempDir(), pattern, lockName))
	for _, path := range left {
		lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); free {
			_ = os.RemoveAll(filepath.Dir(path)) // the next worker tries again
		}
		_ = lock.Close()
	}
	if dir, err = os.MkdirTemp("", pattern); err == nil {
		dir, err = filepath.Abs(source.Real(dir))
	}
	if err != nil {
		return "", nil, err
	}
	// Others see the lock only once it is held.
	lock := flock.New(filepath.Join(dir, "new"))
	if err = lock.Lock(); err == nil {
		err = os.Rename(lock.Path(), filepath.Join(dir, lockName))
	}
	return dir, func() error { return errors.Join(os.RemoveAll(dir), lock.Close()) }, err
}
