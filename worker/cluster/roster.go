package cluster

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
)

// A member is a worker, as its identity in Temporal describes it.
type member struct {
	name, version string
	slots         int
}

const memberFormat = "%s bakeoff %q slots=%d"

// pollLife is a little more than the longest time between a live worker's polls.
// Temporal lists a dead one for longer.
const pollLife = 75 * time.Second

func (c *Cluster) self(slots int) member {
	host, _ := os.Hostname()
	return member{fmt.Sprintf("%d@%s", os.Getpid(), host), c.Version, slots}
}

func (m member) identity() string { return fmt.Sprintf(memberFormat, m.name, m.version, m.slots) }

// A roster lists the workers that have polled lately.
type roster []member

func (c *Cluster) roster(ctx context.Context) (roster, error) {
	queue, err := c.temporal.DescribeTaskQueue(ctx, rosterQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	// Ages are counted from the newest poll, since this clock may not be the server's.
	var newest time.Time
	for _, p := range queue.GetPollers() {
		if seen := p.GetLastAccessTime().AsTime(); seen.After(newest) {
			newest = seen
		}
	}
	var members roster
	for _, p := range queue.GetPollers() {
		var m member
		_, foreign := fmt.Sscanf(p.GetIdentity(), memberFormat, &m.name, &m.version, &m.slots)
		if foreign == nil && newest.Sub(p.GetLastAccessTime().AsTime()) < pollLife {
			members = append(members, m)
		}
	}
	return members, err
}

// slots returns how many trials the workers of a version run at once.
func (r roster) slots(version string) (n int) {
	for _, m := range r {
		if m.version == version {
			n += m.slots
		}
	}
	return n
}

// strangers describes the workers of other versions, or returns "".
func (r roster) strangers(version string) string {
	const most = 3
	var others []string
	for _, m := range r {
		if m.version != version {
			others = append(others, fmt.Sprintf("worker %s has version %s", m.name, m.version))
		}
	}
	if len(others) == 0 {
		return ""
	}
	if slices.Sort(others); len(others) > most {
		others = append(others[:most], fmt.Sprintf("%d more have other versions", len(others)-most))
	}
	return fmt.Sprintf("%s, but this run has version %s", strings.Join(others, ", "), version)
}
