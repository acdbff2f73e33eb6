package render

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/explain"
	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/results"
)

func storeText(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "summary.json")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestAnOverviewReadsAsTheWholeSummary(t *testing.T) {
	folder := sample("", 4)
	folder.Plan.Limits.TimeoutS = 300
	folder.Rows[0].Ended = results.OutOfTime
	folder.Rows[1].VerifierTimedOut = true
	text := rendered(t, analyze.Summarize(folder, analyze.Options{}), FormatJSON)
	whole, err := analyze.ReadSummary(storeText(t, text))
	must(t, err)
	layouts := map[string]string{
		"as written": text,
		"CRLF":       strings.ReplaceAll(text, "\n", "\r\n"),
		"BOM":        "\ufeff" + text,
		"one line":   strings.ReplaceAll(text, "\n", ""),
	}
	for name, layout := range layouts {
		overview, err := analyze.ReadOverview(storeText(t, layout))
		must(t, err)
		if name == "as written" && len(overview.Trials) > 0 {
			t.Error("the overview holds the trials")
		}
		for _, format := range []string{"text", "markdown", FormatCSV, FormatCI, FormatJSON, FormatJUnit} {
			got := rendered(t, overview, format)
			want := rendered(t, whole, format)
			if got != want {
				t.Errorf("%s, in %s: got\n%s\nwant\n%s", name, format, got, want)
			}
		}
		if !reflect.DeepEqual(explain.Summary(overview), explain.Summary(whole)) || overview.AgentLimit() != "timeout_s = 300" {
			t.Errorf("%s: it is explained otherwise", name)
		}
	}
}

func TestAnOverviewIsJudgedAsTheWholeSummary(t *testing.T) {
	folder := sample("s", 6)
	folder.Rows[0].Discarded = 1
	folder.Rows[2].Suspect = true
	folder.Rows[5].OthersCostUSD = 3
	var gates []campaign.Gate
	for _, metric := range []string{analyze.PassRate, "turns", "cost_usd", "trial_cost_usd", "s", "absent"} {
		gates = append(gates,
			campaign.Gate{Name: "least " + metric, Metric: metric, Min: new(0.5)},
			campaign.Gate{Name: "paired " + metric, Metric: metric, NotWorseThan: "model=s0"},
			campaign.Gate{Name: "kept " + metric, Metric: metric, NoRegression: true})
	}
	for _, o := range []analyze.Options{{}, {ErrorsFail: true}} {
		text := rendered(t, analyze.Summarize(folder, o), FormatJSON)
		whole, err := analyze.ReadSummary(storeText(t, text))
		must(t, err)
		overview, err := analyze.ReadOverview(storeText(t, text), gates...)
		must(t, err)
		whole.Judge(gates, []byte(text))
		overview.Judge(gates, []byte(text))
		got := rendered(t, overview, FormatJSON)
		if want := rendered(t, whole, FormatJSON); got != want || len(overview.Trials) > 0 {
			t.Errorf("%+v, with %d trials held: got\n%s\nwant\n%s", o, len(overview.Trials), got, want)
		}
	}
}

func TestAnOverviewRefusesWhatTheWholeSummaryDoes(t *testing.T) {
	text := rendered(t, analyze.Summarize(sample("", 4), analyze.Options{}), FormatJSON)
	damaged := []string{
		text[:len(text)-200],
		text[:len(text)-3],
		strings.Replace(text, `"status":"failed"`, `"status":"passed"`, 1),
		strings.Replace(text, `"repeat":0,`, `"repeat":"x",`, 1),
		strings.Replace(text, "}\n  ]\n}", "},\n  ]\n}", 1),
	}
	for i, text := range damaged {
		path := storeText(t, text)
		_, want := analyze.ReadSummary(path)
		_, got := analyze.ReadOverview(path)
		if got == nil || want == nil || got.Error() != want.Error() {
			t.Errorf("case %d: got %v, want %v", i, got, want)
		}
	}
}

func TestSummariesCompareAlikeWhetherMadeOrRead(t *testing.T) {
	read := func(s *analyze.Summary) *analyze.Summary {
		stored, err := analyze.ParseSummary([]byte(rendered(t, s, FormatJSON)))
		must(t, err)
		return stored
	}
	compared := func(a, b *analyze.Summary) string {
		c, err := analyze.Compare(a, b, analyze.CompareOptions{})
		must(t, err)
		var text strings.Builder
		must(t, JSON(&text, c))
		return text.String()
	}
	a := analyze.Summarize(sample("s", 6), analyze.Options{})
	for _, tasks := range []int{4, 6, 9} {
		b := analyze.Summarize(sample("s", tasks), analyze.Options{})
		got := compared(a, b)
		if want := compared(read(a), read(b)); got != want {
			t.Errorf("6 tasks against %d: got\n%s\nwant\n%s", tasks, got, want)
		}
	}
}
