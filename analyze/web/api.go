package web

import (
	"bytes"
	"net/http"
	"time"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/web/internal/page"
	"github.com/bakeoff/bakeoff/results"
)

// An apiHandler writes a JSON body, or fails. The bodies have Calibra's fields.
type apiHandler func(body *bytes.Buffer, r *http.Request) error

func (h apiHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body bytes.Buffer
	status := http.StatusOK
	if err := h(&body, r); err != nil {
		detail := err.Error()
		status = statusOf(err)
		if status == http.StatusNotFound {
			detail = "Not found"
		}
		body.Reset()
		_ = render.JSON(&body, map[string]string{"detail": detail}) // strings always encode
	}
	reply(w, status, "application/json", body.Bytes())
}

// apiPlaces is the number of decimal places in Calibra's rates.
const apiPlaces = 4

type apiCampaign struct {
	Name      string `json:"name"`
	NVariants int    `json:"n_variants"`
	NTasks    int    `json:"n_tasks"`
	analyze.Counts
	// PassRate is over the scored trials of all variants.
	PassRate results.Num     `json:"pass_rate"`
	Latest   *string         `json:"latest"`
	Running  bool            `json:"running"`
	Leader   string          `json:"leader,omitempty"`
	Verdict  analyze.Outcome `json:"verdict,omitempty"`
	CostUSD  results.Num     `json:"cost_usd"`
	// Error is set if the campaign cannot be read.
	Error string `json:"error,omitempty"`
}

func (l *Library) apiCampaigns(body *bytes.Buffer, _ *http.Request) error {
	campaigns, err := l.all()
	if err != nil {
		return err
	}
	list := make([]apiCampaign, len(campaigns))
	for i, c := range campaigns {
		if c.Err != nil {
			list[i] = apiCampaign{Name: c.Name, Error: c.Err.Error()}
			continue
		}
		list[i] = apiCampaign{
			Name: c.Name, NVariants: len(c.Variants), NTasks: len(c.Tasks), Counts: c.Totals.Counts,
			PassRate: page.Rate(c.Totals.Counts).Round(apiPlaces),
			Running:  c.Running, Leader: c.Answer.Leader, Verdict: c.Verdict, CostUSD: c.Totals.CostUSD,
		}
		if !c.Latest.IsZero() {
			list[i].Latest = new(c.Latest.In(time.UTC).Format("2006-01-02T15:04:05.000000-07:00"))
		}
	}
	return render.JSON(body, list)
}

func (l *Library) apiCampaign(body *bytes.Buffer, r *http.Request) error {
	c, err := l.find(r.PathValue("campaign"))
	if err != nil {
		return err
	}
	return render.Summary(body, c.Summary, render.FormatJSON, render.Style{})
}

// An apiCell has N trials, of which those that passed or failed give its rate.
type apiCell struct {
	Task      string      `json:"task"`
	Variant   string      `json:"variant"`
	N         int         `json:"n"`
	Passes    int         `json:"passes"`
	PassRate  results.Num `json:"pass_rate"`
	NFailed   int         `json:"n_failed"`
	NErrored  int         `json:"n_errored"`
	NUngraded int         `json:"n_ungraded"`
}

func (l *Library) apiHeatmap(body *bytes.Buffer, r *http.Request) error {
	c, err := l.find(r.PathValue("campaign"))
	if err != nil {
		return err
	}
	cells := []apiCell{}
	for v := range c.Variants {
		for t := range c.Tasks {
			if n := c.Cell(v, t); n.NTrials > 0 {
				cells = append(cells, apiCell{
					Task: c.Tasks[t].Name, Variant: c.Variants[v].Label, N: n.NTrials, Passes: n.NPassed,
					PassRate: page.Rate(n).Round(apiPlaces), NFailed: n.NFailed, NErrored: n.NErrored, NUngraded: n.NUngraded,
				})
			}
		}
	}
	return render.JSON(body, cells)
}

func (l *Library) apiTrial(body *bytes.Buffer, r *http.Request) error {
	c, i, err := l.requestedTrial(r)
	if err != nil {
		return err
	}
	report, err := readReport(c, i)
	if report.Raw == nil {
		return err
	}
	body.Write(report.Raw)
	return nil
}

func (l *Library) apiDetail(body *bytes.Buffer, r *http.Request) error {
	c, i, err := l.requestedTrial(r)
	if err != nil {
		return err
	}
	e := readEvidence(c, i)
	if e.Err != nil {
		return e.Err
	}
	return render.JSON(body, e.Detail)
}

func (l *Library) apiCompare(body *bytes.Buffer, r *http.Request) error {
	a, b, c, err := l.comparison(r)
	if err != nil {
		return err
	}
	c.NameA, c.NameB = a.Name, b.Name
	return render.JSON(body, c)
}

// apiReload makes the next request for each campaign see its files as they are, however large it is.
func (l *Library) apiReload(body *bytes.Buffer, _ *http.Request) error {
	shelves, _, err := l.list()
	if err != nil {
		return err
	}
	for _, s := range shelves {
		s.expire()
	}
	return render.JSON(body, struct {
		Status    string `json:"status"`
		Campaigns int    `json:"campaigns"`
	}{"ok", len(shelves)})
}
