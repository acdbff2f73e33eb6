package worker

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/agent/llm"
	"github.com/bakeoff/bakeoff/worker/gateway"
	"github.com/bakeoff/bakeoff/worker/grade"
)

// judgeTimeout bounds a judge's own time for one trial.
const judgeTimeout = 10 * time.Minute

// score applies the campaign's metrics and judges. Attempts that failed get
// them too, or their means would cover only the better ones.
func (a *attempt) score(ctx context.Context) error {
	for i := range a.job.Metrics {
		if err := a.measure(ctx, &a.job.Metrics[i]); err != nil {
			return err
		}
	}
	for i := range a.job.Judges {
		j := &a.job.Judges[i]
		// A judge sees nothing that another grader changes, so it is paid once.
		g, known := a.detail.Grade(results.ByJudge, j.Name, j.Digest)
		if !known {
			var err error
			if g, err = a.runner.Judge(ctx, j, &results.Record{Trial: a.trial, Detail: a.detail}); err != nil {
				a.detail.SetGrade(results.Grade{By: results.ByJudge, Name: j.Name, Note: g.Note}) // the reply, with no digest
				return err
			}
			a.detail.SetGrade(g)
		}
		a.trial.Bakeoff.Scores[j.Name] = g.Value
	}
	return nil
}

func (a *attempt) measure(ctx context.Context, m *campaign.Metric) error {
	if m.Digest == "" {
		return nil // it only declares one of the verifier's scores
	}
	delete(a.trial.Bakeoff.Scores, m.Name)
	g, known := a.detail.Grade(results.ByMetric, m.Name, m.Digest)
	if a.stage != nil || !grade.NeedsBox(m) {
		s, answer := cmp.Or(a.stage, &stage{}), cmp.Or(a.trial.Result.Answer, new(""))
		value, note, err := grade.Measure(ctx, s.box, m, *answer, s.env, a.job.Task.VerifyTimeout)
		if err != nil {
			return err
		}
		g, known = results.Grade{By: results.ByMetric, Name: m.Name, Digest: m.Digest, Value: value, Note: note}, true
		a.detail.SetGrade(g)
	}
	if known {
		a.trial.Bakeoff.Scores[m.Name] = g.Value
	}
	return nil
}

// Judge has a judge grade a trial, through the meter: 1 is a pass and 0 a fail.
// The grade's Note is the judge's reply, even one that could not be read.
func (r *Runner) Judge(ctx context.Context, j *campaign.Judge, record *results.Record) (results.Grade, error) {
	g := results.Grade{By: results.ByJudge, Name: j.Name, Digest: j.Digest}
	route, err := r.Machine.JudgeRoute(ctx, j)
	if err != nil {
		return g, err
	}
	session := r.Meter.Open(ctx, route, results.NewRecorder(), gateway.Limits{Timeout: judgeTimeout})
	client := llm.New(session, llm.Config{Provider: j.Provider, Model: route.Model, Session: j.Session})
	g.Note, err = client.Ask(session.Context(), grade.JudgeSystem, grade.JudgeQuestion(j.RubricText, record))
	session.Close()
	if err = cmp.Or(session.Err(), err); err == nil {
		g.Passed, err = grade.ReadJudgement(g.Note)
	}
	if err != nil {
		return g, fmt.Errorf("the judge %s: %w", j.Name, err)
	}
	if g.Passed {
		g.Value = 1
	}
	return g, nil
}

// JudgeRoute returns where a judge's calls go, or why they cannot be made.
func (m *Machine) JudgeRoute(ctx context.Context, j *campaign.Judge) (gateway.Route, error) {
	found, _ := m.judges.LoadOrStore(j.Name, sync.OnceValues(func() (gateway.Route, error) {
		return m.Resolve(ctx, j.Provider, j.Model, j.Session)
	}))
	route, err := found.(func() (gateway.Route, error))()
	if err != nil {
		return route, fmt.Errorf("the judge %s: %w", j.Name, err)
	}
	return route, nil
}

// judgeRoutes returns the routes of the judges that have been resolved.
func (m *Machine) judgeRoutes() (routes []gateway.Route) {
	for _, found := range m.judges.Range {
		if route, err := found.(func() (gateway.Route, error))(); err == nil {
			routes = append(routes, route)
		}
	}
	return routes
}
