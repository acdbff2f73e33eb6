package cluster

import "sync"

// A memo keeps the first value that is made for each key without an error. It is
// safe for concurrent use.
type memo[V any] struct{ entries sync.Map }

type memoEntry[V any] struct {
	mu    sync.Mutex
	made  bool
	value V
}

func (m *memo[V]) get(key string, build func() (V, error)) (_ V, err error) {
	found, _ := m.entries.LoadOrStore(key, &memoEntry[V]{})
	e := found.(*memoEntry[V])
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.made {
		e.value, err = build()
		e.made = err == nil
	}
	return e.value, err
}
