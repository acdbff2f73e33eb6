package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bakeoff/bakeoff/analyze/web"
	"github.com/bakeoff/bakeoff/results"
)

// A large is a campaign of one task that is served as if it had very many trials.
type large struct {
	*fixture
	base string
}

// largeCampaign serves a campaign that has been read and has settled.
func largeCampaign(t *testing.T, sweepInterval, maxLag time.Duration) large {
	t.Helper()
	web.TreatAsLarge(t, sweepInterval, maxLag)
	f := newFixture(filepath.Join(t.TempDir(), "large"), []string{"m"}, []string{"t"}, 3).write(t)
	c := large{f, serve(t, f.dir)}
	web.Settle()
	c.page(t)
	return c
}

// page returns the page of the one task.
func (c large) page(t *testing.T) string {
	t.Helper()
	return get(t, c.base+"/campaign/large/task/t")
}

// slowTrial is marked by a time that no other trial has.
func slowTrial(f *fixture) (trial *results.Trial, mark string) {
	trial = f.trial(0, 0, 0)
	trial.Calibra.WallTimeS = results.Of(47.3)
	return trial, "47.3"
}

func TestALargeCampaignShowsAStoredOrRemovedTrialAtOnce(t *testing.T) {
	c := largeCampaign(t, time.Hour, time.Hour)
	trial, mark := slowTrial(c.fixture)
	c.put(t, trial, &results.Detail{})
	web.Settle()
	mustHold(t, "the page", c.page(t), mark)

	check(t, os.Remove(results.TrialPath(c.dir, trial.Key())))
	web.Settle()
	if strings.Contains(c.page(t), mark) {
		t.Error("the page shows a trial that was removed")
	}
}

func TestALargeCampaignIsNotSweptForEachRequest(t *testing.T) {
	c := largeCampaign(t, time.Hour, time.Hour)
	trial, mark := slowTrial(c.fixture)
	c.overwrite(t, trial)
	if strings.Contains(c.page(t), mark) {
		t.Error("the request checked every file")
	}
}

func TestASweepFindsAFileThatWasEditedInPlace(t *testing.T) {
	c := largeCampaign(t, 0, time.Hour)
	trial, mark := slowTrial(c.fixture)
	c.overwrite(t, trial)
	c.await(t, mark)
}

func (c large) await(t *testing.T, mark string) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !strings.Contains(c.page(t), mark) {
		if time.Now().After(deadline) {
			t.Fatalf("the page never shows %q", mark)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// largeRun is largeCampaign with a run that has been seen, and has since stored a slow trial.
func largeRun(t *testing.T, maxLag time.Duration) (c large, store *results.Store, mark string) {
	t.Helper()
	c = largeCampaign(t, time.Hour, maxLag)
	store = c.open(t)
	c.page(t)
	trial, mark := slowTrial(c.fixture)
	check(t, store.Put(trial, &results.Detail{}))
	return c, store, mark
}

func TestDuringARunALargeCampaignIsReadInTheBackground(t *testing.T) {
	c, store, mark := largeRun(t, time.Hour)
	if strings.Contains(c.page(t), mark) {
		t.Error("the request waited for the campaign to be read")
	}
	c.await(t, mark)
	check(t, store.Close())
}

func TestDuringARunAnOldReadingIsNotShown(t *testing.T) {
	c, store, mark := largeRun(t, 0)
	mustHold(t, "the page", c.page(t), mark)
	check(t, store.Close())
}

func TestALargeRunThatHasEndedIsShownWithItsLastTrial(t *testing.T) {
	c, store, mark := largeRun(t, time.Hour)
	check(t, store.Close())
	mustHold(t, "the page", c.page(t), mark)
}

func TestALargeRunThatHasJustBegunIsNotShownAsTheRunBefore(t *testing.T) {
	c := largeCampaign(t, time.Hour, time.Hour)
	store := c.open(t)
	trial, mark := slowTrial(c.fixture)
	check(t, store.Put(trial, &results.Detail{}))
	mustHold(t, "the page", c.page(t), mark)
	check(t, store.Close())
}

func TestAReloadShowsAFileThatWasEditedInPlace(t *testing.T) {
	c := largeCampaign(t, time.Hour, time.Hour)
	trial, mark := slowTrial(c.fixture)
	c.overwrite(t, trial)
	request(t, http.MethodPost, c.base+"/api/reload")
	mustHold(t, "the page", c.page(t), mark)
}

func TestAReloadShowsAllThatALargeRunHasStored(t *testing.T) {
	c, store, mark := largeRun(t, time.Hour)
	request(t, http.MethodPost, c.base+"/api/reload")
	mustHold(t, "the page", c.page(t), mark)
	check(t, store.Close())
}
