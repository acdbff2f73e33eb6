package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bakeoff/bakeoff/analyze/web"
	"github.com/bakeoff/bakeoff/results"
)

// largeCampaign serves a campaign that has been read and has settled. The function
// that it returns gives the page of its one task.
func largeCampaign(t *testing.T, sweepInterval, maxLag time.Duration) (*fixture, func() string) {
	t.Helper()
	web.TreatAsLarge(t, sweepInterval, maxLag)
	f := newFixture(filepath.Join(t.TempDir(), "large"), []string{"m"}, []string{"t"}, 3).write(t)
	url := serve(t, f.dir) + "/campaign/large/task/t"
	web.Settle()
	get(t, url)
	return f, func() string { return get(t, url) }
}

// slowTrial is marked by a time that no other trial has.
func slowTrial(f *fixture) (trial *results.Trial, mark string) {
	trial = f.trial(0, 0, 0)
	trial.Calibra.WallTimeS = results.Of(47.3)
	return trial, "47.3"
}

func TestALargeCampaignShowsAStoredOrRemovedTrialAtOnce(t *testing.T) {
	f, page := largeCampaign(t, time.Hour, time.Hour)
	trial, mark := slowTrial(f)
	f.put(t, trial, &results.Detail{})
	web.Settle()
	mustHold(t, "the page", page(), mark)

	check(t, os.Remove(results.TrialPath(f.dir, trial.Key())))
	web.Settle()
	if strings.Contains(page(), mark) {
		t.Error("the page shows a trial that was removed")
	}
}

func TestALargeCampaignIsNotSweptForEachRequest(t *testing.T) {
	f, page := largeCampaign(t, time.Hour, time.Hour)
	trial, mark := slowTrial(f)
	f.overwrite(t, trial)
	if strings.Contains(page(), mark) {
		t.Error("the request checked every file")
	}
}

func TestASweepFindsAFileThatWasEditedInPlace(t *testing.T) {
	f, page := largeCampaign(t, 0, time.Hour)
	trial, mark := slowTrial(f)
	f.overwrite(t, trial)
	awaitMark(t, page, mark)
}

func awaitMark(t *testing.T, page func() string, mark string) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !strings.Contains(page(), mark) {
		if time.Now().After(deadline) {
			t.Fatalf("the page never shows %q", mark)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// largeRun is largeCampaign with a run that has been seen, and has since stored a slow trial.
func largeRun(t *testing.T, maxLag time.Duration) (store *results.Store, page func() string, mark string) {
	t.Helper()
	f, page := largeCampaign(t, time.Hour, maxLag)
	store = f.open(t)
	page()
	trial, mark := slowTrial(f)
	check(t, store.Put(trial, &results.Detail{}))
	return store, page, mark
}

func TestDuringARunALargeCampaignIsReadInTheBackground(t *testing.T) {
	store, page, mark := largeRun(t, time.Hour)
	if strings.Contains(page(), mark) {
		t.Error("the request waited for the campaign to be read")
	}
	awaitMark(t, page, mark)
	check(t, store.Close())
}

func TestDuringARunAnOldReadingIsNotShown(t *testing.T) {
	store, page, mark := largeRun(t, 0)
	mustHold(t, "the page", page(), mark)
	check(t, store.Close())
}

func TestALargeRunThatHasEndedIsShownWithItsLastTrial(t *testing.T) {
	store, page, mark := largeRun(t, time.Hour)
	check(t, store.Close())
	mustHold(t, "the page", page(), mark)
}

func TestALargeRunThatHasJustBegunIsNotShownAsTheRunBefore(t *testing.T) {
	f, page := largeCampaign(t, time.Hour, time.Hour)
	store := f.open(t)
	trial, mark := slowTrial(f)
	check(t, store.Put(trial, &results.Detail{}))
	mustHold(t, "the page", page(), mark)
	check(t, store.Close())
}
