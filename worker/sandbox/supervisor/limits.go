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
// With many processes it slows down, so as to take about a fiftieth of a core.
func (s *server) enforceLimits() {
	for pause := checkEvery; ; {
		time.Sleep(pause)
		s.mu.Lock()
		tenants := slices.Collect(maps.Values(s.cells))
		s.mu.Unlock()
		work := len(tenants)
		for _, t := range tenants {
			work += s.check(t)
		}
		pause = min(max(checkEvery, time.Duration(work)*time.Millisecond), time.Second)
	}
}

// check measures one cell, unless it is busy, and returns its number of processes.
func (s *server) check(t *tenant) (processes int) {
	if !t.mu.TryLock() {
		return 0
	}
	var memory int64
	if t.cell != nil {
		processes, memory = t.cell.usage(t.spec.Memory)
	}
	var limit string
	switch {
	case processes > t.spec.Processes:
		limit = fmt.Sprintf("more than %d processes", t.spec.Processes)
	case memory > t.spec.Memory:
		limit = memoryLimit(t.spec)
	default:
		t.mu.Unlock()
		return processes
	}
	s.answer(message{Op: opBreached, Cell: t.id, Text: limit}, nil)
	go func() {
		defer t.mu.Unlock()
		_ = t.cell.kill() // the box's own Kill reports a failure
	}()
	return 0
}

func memoryLimit(spec CellSpec) string {
	return fmt.Sprintf("more than %d MB of memory", spec.Memory>>20)
}
