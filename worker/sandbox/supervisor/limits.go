package supervisor

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// checkEvery is the shortest time between two measurements of a cell.
const checkEvery = 50 * time.Millisecond

// enforceLimits kills the cells that go past their limits. Measuring needs no
// privilege, unlike a cgroup, and says whose doing an end was, unlike an rlimit.
// It slows down so as to take a fiftieth of a core, up to a pause of a second.
func (s *server) enforceLimits() {
	for pause := checkEvery; ; {
		time.Sleep(pause)
		start := time.Now()
		s.mu.Lock()
		tenants := slices.Collect(maps.Values(s.cells))
		s.mu.Unlock()
		for _, t := range tenants {
			s.check(t)
		}
		pause = min(max(checkEvery, 50*time.Since(start)), time.Second)
	}
}

func (s *server) check(t *tenant) {
	if !t.mu.TryLock() {
		return
	}
	var limit string
	if t.cell != nil {
		switch processes, memory := t.cell.usage(t.spec.Memory); {
		case processes > t.spec.Processes:
			limit = fmt.Sprintf("more than %d processes", t.spec.Processes)
		case memory > t.spec.Memory:
			limit = memoryLimit(t.spec)
		}
	}
	if limit == "" {
		t.mu.Unlock()
		return
	}
	_ = s.wire.send(message{Op: opBreached, Cell: t.id, Text: limit})
	go func() {
		defer t.mu.Unlock()
		_ = t.cell.kill() // the box's own Kill reports a failure
	}()
}

func memoryLimit(spec CellSpec) string {
	return fmt.Sprintf("more than %d MB of memory", spec.Memory>>20)
}
