package gateway

// Stalled reports whether a call on the route would have to wait now, because
// its provider is down or throttled.
func (m *Meter) Stalled(route Route) bool {
	a, h := m.lookup(route)
	h.mu.Lock()
	down := h.recovered != nil
	h.mu.Unlock()
	a.throttle.mu.Lock()
	defer a.throttle.mu.Unlock()
	return down || len(a.throttle.queue) > 0 || !a.throttle.pausedUntil.IsZero()
}
