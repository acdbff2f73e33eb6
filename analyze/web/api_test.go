package web_test

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bakeoff/bakeoff/analyze"
)

type object = map[string]any

func TestAPI(t *testing.T) {
	root, before := sample(t)
	base := serve(t, root)
	same := func(got, want object) {
		t.Helper()
		for key, value := range want {
			if diff := cmp.Diff(value, got[key]); diff != "" {
				t.Errorf("%s (-want +got):\n%s", key, diff)
			}
		}
	}

	// The errored trial is counted, and is in no rate.
	campaigns := getJSON[[]object](t, base+"/api/campaigns")
	same(campaigns[0], object{
		"name": "after", "n_variants": 3.0, "n_tasks": 3.0, "n_trials": 18.0, "pass_rate": 0.6471, "latest": "2026-05-04T03:02:01.000000+00:00",
	})
	cells := getJSON[[]object](t, base+"/api/campaign/after/heatmap")
	same(cells[5], object{"task": "hard", "variant": "medium_none", "n": 2.0, "passes": 1.0, "n_errored": 1.0, "pass_rate": 1.0})

	odd := base + "/api/campaign/" + url.PathEscape(campaigns[2]["name"].(string))
	s, err := analyze.ParseSummary([]byte(get(t, odd)))
	check(t, err)
	get(t, odd+"/trial/"+url.PathEscape(hostile)+"/"+url.PathEscape(s.Variants[1].Label)+"/0", `"variant":"a/b_none"`)

	stored, err := os.ReadFile(before.overwrite(t, before.trial(1, 1, 1)))
	check(t, err)
	if got := get(t, base+"/api/campaign/before/trial/fair/medium_none/1"); got != string(stored) {
		t.Errorf("the trial is %s", got)
	}
	compared := getJSON[object](t, base+"/api/compare?a=before&b=after")
	same(compared, object{"name_a": "before", "name_b": "after"})
	same(compared["variants"].([]any)[0].(object), object{"variant": "large_none", "delta_pass": 0.0, "effect_magnitude": "negligible"})

	if got := request(t, http.MethodPost, base+"/api/reload"); strings.Join(strings.Fields(got.body), "") != `{"status":"ok","campaigns":3}` {
		t.Errorf("reload answers %s", got.body)
	}
	for path, want := range map[string]int{
		"/api/campaign/nope": http.StatusNotFound, "/api/campaign/after/trial/easy/large_none/2": http.StatusNotFound,
		"/api/campaign/after/trial/easy/large_none/x": http.StatusNotFound, "/api/nope": http.StatusNotFound,
		"/api/compare?a=after&b=nope": http.StatusNotFound, "/api/compare?a=after": http.StatusBadRequest,
	} {
		if got := request(t, http.MethodGet, base+path); got.status != want || !strings.Contains(got.body, `"detail"`) {
			t.Errorf("%s: status %d, body %s", path, got.status, got.body)
		}
	}
}
