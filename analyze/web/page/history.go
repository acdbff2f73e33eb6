package page

import (
	"cmp"
	"slices"

	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/web/markup"
	"github.com/bakeoff/bakeoff/analyze/words"
)

// changesCard shows what the agent did to the workspace.
func (p trialPage) changesCard() markup.HTML {
	changes := p.Detail.Changes
	if len(changes) == 0 {
		return ""
	}
	s := sheet{whole: p.detailHref}
	for i, change := range changes {
		if s.Len() > maxChanges {
			s.Add(`<p class="empty"><a href="{}">The whole record</a> has {}.</p>`, p.detailHref(), words.Count(len(changes)-i, "more file"))
			break
		}
		s.Add(`<div class="call"><h4>{}`, brief(change.Path))
		if change.Deleted {
			s.Add(`{}`, badge("", "deleted"))
		}
		s.Add(`</h4>`)
		if change.Patch != "" {
			s.patch(change.Patch, maxChanges)
		}
		s.Add(`</div>`)
	}
	if p.Detail.NotKept != "" {
		s.Add(`<p class="empty">Not all was kept: {}</p>`, brief(p.Detail.NotKept))
	}
	return section("patch", "Patch", markup.Make(`<small>{}</small>`, words.Count(len(changes), "file")), s.HTML())
}

// maxAttempts is the most bytes that earlier attempts take.
const maxAttempts = 16 << 10

// attemptsCard shows the attempts that were retried and the trials that were
// replaced, the latest first.
func (p trialPage) attemptsCard() markup.HTML {
	s := sheet{whole: p.detailHref}
	for i, a := range slices.Backward(p.Detail.Attempts) {
		if s.Len() > maxAttempts {
			s.Add(`<p class="empty"><a href="{}">The whole record</a> has {}.</p>`, p.detailHref(), words.Count(i+1, "earlier attempt"))
			break
		}
		s.Add(`<div class="call"><h4>Attempt {}{}<small>{} · {}</small></h4>`, i+1, badge("note", a.Class), render.Seconds(a.WallTimeS), render.Dollars(a.CostUSD))
		s.block("output", a.Error, maxEvent)
		s.folded("Grader output", "output", a.GraderOutput, maxEvent)
		if len(a.Transcript) > 0 {
			talk := sheet{pageSize: maxAttempts / 2, whole: p.detailHref}
			talk.conversation(a.Transcript)
			pages := talk.pages()
			s.Add(`<details><summary>Conversation</summary>{}`, pages[0])
			if len(pages) > 1 {
				s.gap(talk.Len() - len(pages[0]))
			}
			s.Add(`</details>`)
		}
		s.Add(`</div>`)
	}
	const mostReplaced = 10
	for _, t := range slices.Backward(p.Superseded[max(len(p.Superseded)-mostReplaced, 0):]) {
		row := t.Row()
		s.Add(`<div class="call"><h4>Replaced trial{}<small>{} · {}</small></h4>`, badge(row.Status, row.Status), render.Seconds(row.WallTimeS), render.Dollars(row.CostUSD))
		s.Add(`{}</div>`, facts(fact{"Ran", t.Timestamp}, fact{cmp.Or(string(row.Class), "Error"), t.Calibra.Error}))
	}
	return section("attempts", "Earlier attempts", "", s.HTML())
}
