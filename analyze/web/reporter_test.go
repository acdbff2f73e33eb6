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
// called.
func slowCampaign(t *testing.T, turn time.Duration) (f *fixture, base string, release func()) {
	t.Helper()
	web.AwaitNoReport(t, turn)
	f = culprits(t)
	base = serve(t, f.dir) + "/campaign/c"
	get(t, base)
	return f, base, stall(t, f, "hard")
}

// stall makes the detail of b's trial of a task a pipe, which blocks its reader until release is called.
func stall(t *testing.T, f *fixture, task string) (release func()) {
	t.Helper()
	trial, err := results.ReadTrialIn(f.dir, results.Key{Task: task, Variant: "b_none"})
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
	return release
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

const (
	readingRecords = "records: 0 of 4"
	changedNothing = "b changed nothing in 1 of 2 trials"
)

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
	get(t, base+"/why", changedNothing)
}

// outdatedReport serves a running campaign whose Why page has been seen, and which has since
// stored a trial. No report with that trial can be finished before release is called.
func outdatedReport(t *testing.T, turn time.Duration) (store *results.Store, whyPage string, release func()) {
	t.Helper()
	web.AwaitNoReport(t, turn)
	f := culprits(t)
	store = f.open(t)
	base := serve(t, f.dir) + "/campaign/c"
	await(t, base+"/why", "Suspect passes: 1")
	check(t, store.Put(f.trial(1, 0, 0), &results.Detail{}))
	get(t, base)
	return store, base + "/why", stall(t, f, "easy")
}

func TestDuringARunTheWhyPageKeepsItsReportUntilTheNextIsMade(t *testing.T) {
	store, whyPage, release := outdatedReport(t, time.Hour)
	for range 2 {
		if strings.Contains(get(t, whyPage, "Suspect passes: 1"), changedNothing) {
			t.Fatal("the page shows a trial that cannot have been read")
		}
	}
	release()
	await(t, whyPage, changedNothing)
	check(t, store.Close())
}

func TestAnOutdatedReportIsNotShownOnceTheRunHasEnded(t *testing.T) {
	store, whyPage, _ := outdatedReport(t, time.Hour)
	get(t, whyPage, "Suspect passes: 1")
	check(t, store.Close())
	mustBePending(t, whyPage)
}

func TestAnOutdatedReportThatNobodyFollowedIsNotShown(t *testing.T) {
	store, whyPage, _ := outdatedReport(t, 0)
	mustBePending(t, whyPage)
	check(t, store.Close())
}

func mustBePending(t *testing.T, url string) {
	t.Helper()
	if got := request(t, http.MethodGet, url); got.status != http.StatusAccepted {
		t.Errorf("%s has status %d, not that of progress", url, got.status)
	}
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
