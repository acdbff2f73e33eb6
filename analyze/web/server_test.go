package web_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/results"
)

func TestEveryRequestSeesTheFilesAsTheyAre(t *testing.T) {
	root := t.TempDir()
	base := serve(t, root)
	get(t, base+"/", "no results here yet")
	f := newFixture(filepath.Join(root, "c"), []string{"m"}, []string{"t"}, 3)
	expect := func(passed, failed, missing int) {
		t.Helper()
		if got := getJSON[analyze.Summary](t, base+"/api/campaign/c").Totals; got.NPassed != passed || got.NFailed != failed || got.NMissing != missing {
			t.Errorf("totals are %+v, want %d passed, %d failed and %d missing", got, passed, failed, missing)
		}
	}

	store := f.open(t)
	expect(0, 0, 3)
	check(t, store.Put(f.trial(0, 0, 0), nil))
	check(t, store.Ledger().Add(results.Usage{Input: 10}, results.Of(12.5)))
	expect(1, 0, 2)
	get(t, base+"/", "badge running", "1 of 3", "$12.50")
	check(t, store.Close())
	get(t, base+"/", "incomplete")

	rejected := f.trial(0, 0, 0)
	rejected.Bakeoff.Status, rejected.Calibra.Class = results.Failed, results.ClassTask
	path := f.overwrite(t, rejected)
	expect(0, 1, 2)
	f.plan.Repeat = 5
	check(t, f.open(t).Close())
	expect(0, 1, 4)
	check(t, os.Remove(path))
	expect(0, 0, 5)
	check(t, os.RemoveAll(f.dir))
	if got := request(t, http.MethodGet, base+"/campaign/c"); got.status != http.StatusNotFound {
		t.Errorf("a deleted campaign has status %d", got.status)
	}
}

func TestReadersDuringARun(t *testing.T) {
	f := newFixture(filepath.Join(t.TempDir(), "c"), []string{"a", "b"}, []string{"t"}, 10)
	store := f.open(t)
	base := serve(t, f.dir)
	var readers sync.WaitGroup
	for repeat := range f.plan.Repeat {
		check(t, store.Put(f.trial(0, 0, repeat), nil))
		readers.Go(func() {
			if got := getJSON[analyze.Summary](t, base+"/api/campaign/c").Totals.NTrials; got <= repeat {
				t.Errorf("saw %d trials after %d were stored", got, repeat+1)
			}
			get(t, base+"/campaign/c")
		})
	}
	readers.Wait()
	check(t, store.Close())
}

func TestOneBrokenCampaignHidesNoOther(t *testing.T) {
	root, before := sample(t)
	check(t, os.WriteFile(filepath.Join(before.dir, ".bakeoff", "plan"), []byte("{"), 0o666))
	base := serve(t, root)
	get(t, base+"/", "unreadable", `href="/campaign/after"`)
	get(t, base+"/compare")
	if got := request(t, http.MethodGet, base+"/campaign/before"); got.status != http.StatusInternalServerError || !strings.Contains(got.body, "plan:1") {
		t.Errorf("status %d, body %s", got.status, got.body)
	}
}

func TestReadsNothingOutsideTheResults(t *testing.T) {
	root, before := sample(t)
	outside := newFixture(filepath.Join(t.TempDir(), "before"), []string{"large"}, []string{"easy", "fair"}, 2).write(t)
	var secret string
	for task := range 2 {
		trial := outside.trial(0, task, 1)
		trial.Prompt = "the-secret"
		secret = outside.overwrite(t, trial)
	}
	base := serve(t, root)
	get(t, base+"/campaign/after") // the links appear after the campaigns were read
	get(t, base+"/campaign/before")
	details, _ := filepath.Glob(filepath.Join(before.dir, ".bakeoff", "details", "*"))
	check(t, os.WriteFile(filepath.Join(outside.dir, "detail"), []byte(`{"grader_output":"the-secret"}`), 0o666))
	for link, target := range map[string]string{
		filepath.Join(root, "linked"):                          outside.dir,
		filepath.Join(root, "after"):                           outside.dir,
		filepath.Join(before.dir, "fair"):                      filepath.Join(outside.dir, "fair"),
		filepath.Join(before.dir, "easy", "large_none_1.json"): filepath.Join(outside.dir, "easy", "large_none_1.json"),
		details[0]: filepath.Join(outside.dir, "detail"),
	} {
		check(t, os.RemoveAll(link))
		check(t, os.Symlink(target, link))
	}
	escape := url.PathEscape("../../" + filepath.Base(filepath.Dir(outside.dir)) + "/before/fair")
	for _, path := range []string{
		"/api/campaign/linked/trial/easy/large_none/1", "/api/campaign/after/trial/easy/large_none/1",
		"/api/campaign/before/trial/easy/large_none/1", "/api/campaign/before/trial/fair/large_none/1",
		"/api/campaign/before/trial/" + escape + "/large_none/1", "/campaign/before/trial/easy/large_none/0/detail.json",
		"/diff?a=" + url.QueryEscape(secret) + "&b=" + url.QueryEscape(secret),
	} {
		if got := request(t, http.MethodGet, base+path); got.status == http.StatusOK || strings.Contains(got.body, "the-secret") {
			t.Errorf("%s: status %d, body %.200s", path, got.status, got.body)
		}
	}
	get(t, base+"/campaign/before/trial/easy/large_none/0", "the transcript and the patch cannot be read")
}

func TestLoopbackAnswersOnlyToItsOwnNames(t *testing.T) {
	base := serve(t, t.TempDir())
	for host, want := range map[string]int{
		"localhost:1": http.StatusOK, "LOCALHOST": http.StatusOK, "[::1]:8118": http.StatusOK, "127.0.0.1": http.StatusOK,
		"rebound.example:8118": http.StatusForbidden, "localhost.example": http.StatusForbidden, "127.0.0.1.example": http.StatusForbidden,
	} {
		got := request(t, http.MethodGet, base+"/api/campaigns", "Host", host)
		if got.status != want {
			t.Errorf("Host %s: status %d, want %d", host, got.status, want)
		}
		if policy := got.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy is %q", policy)
		}
	}
	if got := request(t, http.MethodPost, base+"/api/reload", "Sec-Fetch-Site", "cross-site"); got.status != http.StatusForbidden {
		t.Errorf("a post from another site has status %d", got.status)
	}
}

func TestOtherHostsNeedTheToken(t *testing.T) {
	printed, err := url.Parse(listen(t, "0.0.0.0", open(t, t.TempDir()).Handler()))
	check(t, err)
	base, token := "http://127.0.0.1:"+printed.Port(), printed.Query().Get("token")
	for _, path := range []string{"/", "/?token=", "/?token=" + token[1:], "/api/campaigns", "/assets/app.js"} {
		if got := request(t, http.MethodGet, base+path); got.status != http.StatusUnauthorized {
			t.Errorf("%s: status %d", path, got.status)
		}
	}
	first := request(t, http.MethodGet, base+printed.RequestURI(), "Host", "lab.example")
	cookie, err := http.ParseSetCookie(first.header.Get("Set-Cookie"))
	check(t, err)
	if first.status != http.StatusOK || !cookie.HttpOnly || strings.Contains(first.body, token) {
		t.Errorf("the printed address gives status %d and cookie %v", first.status, cookie)
	}
	for name, value := range map[string]string{"Cookie": cookie.Name + "=" + cookie.Value, "Authorization": "Bearer " + token} {
		right, wrong := request(t, http.MethodGet, base+"/", name, value), request(t, http.MethodGet, base+"/", name, value+"x")
		if right.status != http.StatusOK || wrong.status != http.StatusUnauthorized {
			t.Errorf("%s: status %d with the token and %d with another", name, right.status, wrong.status)
		}
	}
}
