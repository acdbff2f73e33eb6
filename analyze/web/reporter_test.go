package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/bakeoff/bakeoff/analyze/web"
	"github.com/bakeoff/bakeoff/results"
)

// slowCampaign serves a campaign of which no report can be finished before release is
// called, as one of its details is a pipe until then.
func slowCampaign(t *testing.T, turn time.Duration) (f *fixture, base string, release func()) {
	t.Helper()
	web.AwaitNoReport(t, turn)
	f = culprits(t)
	base = serve(t, f.dir) + "/campaign/c"
	get(t, base)

	trial, err := results.ReadTrialIn(f.dir, results.Key{Task: "hard", Variant: "b_none"})
	check(t, err)
	detail := filepath.Join(f.dir, ".bakeoff", "details", trial.Bakeoff.Detail)
	content, err := os.ReadFile(detail)
	check(t, err)
	check(t, os.Rename(detail, detail+".real"))
	check(t, syscall.Mkfifo(detail, 0o600))
	pipe, err := os.OpenFile(detail, os.O_RDWR, 0)
	check(t, err)
	release = sync.OnceFunc(func() {
		check(t, os.Rename(detail+".real", detail))
		_, err := pipe.Write(content)
		check(t, err)
		check(t, pipe.Close())
	})
	t.Cleanup(release)
	return f, base, release
}

// await asks for a page until it holds a text, and returns its status then.
func await(t *testing.T, url, text string) int {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		got := request(t, http.MethodGet, url)
		if strings.Contains(got.body, text) {
			return got.status
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s never holds %q:\n%s", url, text, got.body)
		}
	}
}

const readingRecords = "records: 0 of 4"

func TestALargeCampaignsWhyPageShowsProgressAndThenStaysCurrent(t *testing.T) {
	f, base, release := slowCampaign(t, time.Hour)
	if status := await(t, base+"/why", readingRecords); status != http.StatusAccepted {
		t.Errorf("the page of progress has status %d", status)
	}
	get(t, base+"/tasks", "hard") // which does not wait for the report
	release()
	if status := await(t, base+"/why", "Suspect passes: 1"); status != http.StatusOK {
		t.Errorf("the report has status %d", status)
	}
	f.put(t, f.trial(1, 0, 0), &results.Detail{})
	get(t, base+"/why", "b changed nothing in 1 of 2 trials")
}

func TestASearchWaitsItsTurn(t *testing.T) {
	_, base, release := slowCampaign(t, time.Hour)
	await(t, base+"/search?q=needle", readingRecords)
	await(t, base+"/search?q=limit", "Going through the trials")
	await(t, base+"/search?q=needle", readingRecords)
	release()
	await(t, base+"/search?q=needle", "Found in 1 of 4 trials")
	await(t, base+"/search?q=limit", "Found in 2 of 4 trials")
}

func TestASearchReplacesOneThatWasAbandoned(t *testing.T) {
	_, base, _ := slowCampaign(t, 0)
	await(t, base+"/search?q=needle", readingRecords)
	await(t, base+"/search?q=limit", readingRecords)
}
