package cluster

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
)

// A member is a worker, as its identity in Temporal describes it.
type member struct {
	name, version string
	slots         int
}

const memberFormat = "%s bakeoff %q slots=%d"

const (
	// rosterPoll is the shortest long poll of which Temporal does not warn.
	rosterPoll = 11 * time.Second
	// pollLife outlasts the time between a live worker's polls. Temporal lists a
	// dead one for minutes.
	pollLife = rosterPoll + 4*time.Second
)

// rosterQueue never holds a task. Workers of every version poll it, so that
// Temporal can list them. It is sticky because a normal queue has partitions, and
// describing one lists only some of its pollers.
func rosterQueue() *taskqueue.TaskQueue {
	return &taskqueue.TaskQueue{Name: "bakeoff-roster", Kind: enums.TASK_QUEUE_KIND_STICKY, NormalName: "bakeoff-workers"}
}

// attend keeps a worker on the roster until ctx ends.
func (c *Cluster) attend(ctx context.Context, m member) {
	for ctx.Err() == nil {
		poll, cancel := context.WithTimeout(ctx, rosterPoll)
		_, _ = c.temporal.WorkflowService().PollWorkflowTaskQueue(poll, &workflowservice.PollWorkflowTaskQueueRequest{
			Namespace: c.Namespace, TaskQueue: rosterQueue(), Identity: m.identity(),
		}) // the polls for trials tell of a failure that lasts
		cancel()
		pause(ctx, 500*time.Millisecond)
	}
}

func (c *Cluster) self(slots int) member {
	host, _ := os.Hostname()
	return member{fmt.Sprintf("%d@%s", os.Getpid(), host), c.Version, slots}
}

func (m member) identity() string { return fmt.Sprintf(memberFormat, m.name, m.version, m.slots) }

// A roster lists the workers that have polled lately.
type roster []member

func (c *Cluster) roster(ctx context.Context) (roster, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	queue, err := c.temporal.WorkflowService().DescribeTaskQueue(ctx, &workflowservice.DescribeTaskQueueRequest{
		Namespace: c.Namespace, TaskQueue: rosterQueue(), TaskQueueType: enums.TASK_QUEUE_TYPE_WORKFLOW,
	})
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
