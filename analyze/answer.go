package analyze

import (
	"fmt"
	"math"
	"strings"

	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/analyze/words"
)

// namesInSentence is how many variants a sentence names before it counts the rest.
const namesInSentence = 3

// answer says who leads, who cannot be told from the leader, and what would
// settle that.
func (a *analysis) answer() {
	empty := Standing{Beaten: []string{}, Equivalent: []string{}, Open: []string{}}
	a.Answer = Answer{Text: a.noLeader(), TheseTasks: empty, TasksLikeThese: empty}
	if a.Answer.Text != "" {
		return
	}
	leader := &a.Variants[a.ranking[0]]
	a.Answer.Leader = leader.Label
	rivals, c := a.Against(leader.Label), newComparer(a.family)
	var runnerUp *Variant
	for _, v := range a.ranking[1:] {
		rival := &a.Variants[v]
		pair := rivals[rival.Label]
		if !pair.Delta.Known {
			continue
		}
		if runnerUp == nil {
			runnerUp = rival
		}
		openHere := a.Answer.TheseTasks.place(rival.Label, pair.TheseTasks.Verdict, rival.Dropped)
		openElsewhere := a.Answer.TasksLikeThese.place(rival.Label, pair.TasksLikeThese.Verdict, false)
		if openHere || openElsewhere {
			a.plan(c.paired(a.arms[a.ranking[0]], a.arms[v]), leader, openHere, openElsewhere)
		}
	}
	a.Answer.Text = a.lead(leader, runnerUp, rivals)
	if runnerUp != nil {
		a.Answer.Text += " " + a.standings()
	}
}

// noLeader says why no variant leads, or returns "" if one does.
func (a *analysis) noLeader() string {
	switch t := a.Totals; {
	case t.NTrials == 0:
		return "No trial has finished, so there is nothing to rank."
	case t.NErrored == t.NTrials:
		return "Every trial errored, so there is nothing to rank."
	case t.Scored() == 0:
		return fmt.Sprintf("No trial was scored (%d ungraded, %d errored), so there is no pass rate to rank by.", t.NUngraded, t.NErrored)
	case t.NPassed == 0:
		return fmt.Sprintf("No variant leads: nothing passed in %s.", words.Count(t.Scored(), "scored trial"))
	default:
		return ""
	}
}

// place files a rival by its verdict against the leader, and reports whether
// the question is still open.
func (s *Standing) place(label string, verdict Verdict, dropped bool) (open bool) {
	list := &s.Open
	switch {
	case verdict == Worse:
		list = &s.Beaten
	case verdict == Better:
		list = &s.Ahead
	case verdict == Equivalent:
		list = &s.Equivalent
	case dropped:
		list = &s.Dropped
	}
	*list = append(*list, label)
	return list == &s.Open
}

// plan raises the answer's estimates to what would settle one open comparison.
func (a *analysis) plan(d stats.Difference, leader *Variant, repeats, tasks bool) {
	if repeats {
		have := math.Max(1, math.Round(float64(leader.Scored())/float64(leader.NTasks)))
		need := have * d.TheseTasks.Growth(d.Delta, a.Method.Margin, a.family)
		a.Answer.MoreRepeats = max(a.Answer.MoreRepeats, about(need-have))
	}
	if tasks {
		need := float64(d.Tasks) * d.TasksLikeThese.Growth(d.Delta, a.Method.Margin, a.family)
		a.Answer.MoreTasks = max(a.Answer.MoreTasks, about(max(need, float64(stats.FewestTasks(a.family)))-float64(d.Tasks)))
	}
}

// about rounds an estimate up to two digits, and to at least 1.
func about(n float64) int {
	unit := math.Pow10(max(0, int(math.Log10(max(n, 1)))-1))
	return int(math.Ceil(max(n, 1)/unit) * unit)
}

// lead is the answer's first sentence.
func (a *analysis) lead(leader, runnerUp *Variant, rivals map[string]Comparison) string {
	text := fmt.Sprintf("%s leads with a pass rate of %s", leader.Name, words.Percent(leader.PassRate.Value))
	if runnerUp == nil {
		ci := leader.PassRateCI.TasksLikeThese
		text = fmt.Sprintf("%s has a pass rate of %s (%s to %s on tasks like these)",
			leader.Name, words.Percent(leader.PassRate.Value), words.Percent(ci.Low()), words.Percent(ci.High()))
	} else {
		pair := rivals[runnerUp.Label]
		switch delta := pair.Delta.Value; {
		case delta < 0:
			text += fmt.Sprintf(", %s ahead of %s", words.Points(delta), runnerUp.Name)
		case delta > 0:
			text += fmt.Sprintf(", but is %s behind %s", words.Points(delta), runnerUp.Name)
		default:
			text += ", level with " + runnerUp.Name
		}
		if pair.NTasks < max(leader.NTasks, runnerUp.NTasks) || runnerUp.Dropped {
			text += " where both ran"
		}
	}
	if cost := leader.CostPerPassUSD; cost.Known {
		text += fmt.Sprintf(", at %s for each solved task", words.Dollars(cost.Value))
	}
	return text + "."
}

// standings is the answer's second sentence.
func (a *analysis) standings() string {
	these, like := a.Answer.TheseTasks, a.Answer.TasksLikeThese
	here, elsewhere := a.standing(these), a.standing(like)
	repeats, tasks := words.Count(a.Answer.MoreRepeats, "more repeat"), words.Count(a.Answer.MoreTasks, "more task")
	if here == elsewhere && len(these.Open) == len(like.Open) {
		text := "On these tasks and on tasks like these it " + here
		if len(these.Open) > 0 {
			text += fmt.Sprintf("; about %s would settle the first, and about %s the second", repeats, tasks)
		}
		return text + "."
	}
	if len(these.Open) > 0 {
		here += fmt.Sprintf(" (about %s would settle that)", repeats)
	}
	if len(like.Open) > 0 {
		elsewhere += fmt.Sprintf(" (about %s would settle that)", tasks)
	}
	return fmt.Sprintf("On these tasks it %s; on tasks like these it %s.", here, elsewhere)
}

func (a *analysis) standing(s Standing) string {
	var parts []string
	say := func(phrase string, labels []string, conjunction string) {
		if len(labels) > 0 {
			parts = append(parts, phrase+" "+a.list(labels, conjunction))
		}
	}
	say("beats", s.Beaten, "and")
	say("outlasted", s.Dropped, "and")
	say(fmt.Sprintf("is within %.3g points of", 100*a.Method.Margin), s.Equivalent, "and")
	say("loses to", s.Ahead, "and")
	say("cannot be told from", s.Open, "or")
	if last := len(parts) - 1; last > 0 && len(s.Open) > 0 {
		parts[last] = "but " + parts[last]
	} else if last > 0 {
		parts[last] = "and " + parts[last]
	}
	return strings.Join(parts, ", ")
}

// list names variants in a sentence.
func (s *Summary) list(labels []string, conjunction string) string {
	byLabel, names := s.ByLabel(), make([]string, len(labels))
	for i, label := range labels {
		names[i] = byLabel[label].Name
	}
	return words.List(names, conjunction, namesInSentence)
}
