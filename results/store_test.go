package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testPlan(variants, tasks, repeat int) *Plan {
	p := &Plan{Name: "c", Repeat: repeat, Seed: 1}
	for i := variants; i > 0; i-- { // against the order of the file names
		p.Variants = append(p.Variants, PlanVariant{Label: fmt.Sprint("v", i), Digest: fmt.Sprint("dv", i)})
	}
	for i := range tasks {
		p.Tasks = append(p.Tasks, PlanTask{Name: fmt.Sprint("t", i), Digest: fmt.Sprint("dt", i), GraderDigest: "g"})
	}
	return p
}

func testTrial(p *Plan, v, task, repeat int, passed bool) *Trial {
	return &Trial{
		Result:  &Result{Outcome: OutcomeSuccess},
		Calibra: Identity{Task: p.Tasks[task].Name, Variant: p.Variants[v].Label, Repeat: repeat, Verified: &passed},
		Bakeoff: &Extension{
			Status:      Evidence{Verified: &passed}.Status(),
			Fingerprint: p.Fingerprint(&p.Variants[v], &p.Tasks[task]),
		},
	}
}

func openStore(t *testing.T, p *Plan) *Store {
	t.Helper()
	s := must(Open(t.TempDir()))
	t.Cleanup(func() { _ = s.Close() })
	check(t, s.PutPlan(p, nil))
	return s
}

func TestReplacedTrialIsKept(t *testing.T) {
	p := testPlan(1, 1, 1)
	s := openStore(t, p)
	check(t, s.Put(testTrial(p, 0, 0, 0, true), &Detail{GraderOutput: "first"}))
	check(t, s.Put(testTrial(p, 0, 0, 0, false), &Detail{GraderOutput: "second"}))

	rows := must(Load(s.Dir())).Rows
	if len(rows) != 1 || rows[0].Status != Failed {
		t.Fatalf("rows = %+v, want the second trial alone", rows)
	}
	history := Superseded(s.Dir(), rows[0].Key)
	if len(history) != 1 || must(ReadDetail(s.Dir(), history[0])).GraderOutput != "first" {
		t.Fatalf("history = %+v, want the first trial with its detail", history)
	}
	check(t, filepath.WalkDir(s.path(stateDir), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".json") {
			t.Errorf("%s would be taken for a trial", path)
		}
		return err
	}))
}

func TestSecondWriterIsRefused(t *testing.T) {
	s := must(Open(t.TempDir()))
	if _, err := Open(s.Dir()); !errors.Is(err, ErrLocked) || !Running(s.Dir()) {
		t.Fatalf("second Open: %v; Running: %v", err, Running(s.Dir()))
	}
	check(t, s.Close())
	if Running(s.Dir()) {
		t.Fatal("still running after Close")
	}
	check(t, must(Open(s.Dir())).Close())
}

func TestLedgerSurvivesReopening(t *testing.T) {
	s := must(Open(t.TempDir()))
	check(t, s.Ledger().Add(Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4}, Of(0.5)))
	check(t, s.Ledger().Add(Usage{Input: 5}, Num{}))
	want := Spend{Tokens: 15, CostUSD: 0.5, Unpriced: 5}
	if got := must(ReadSpend(s.Dir())); got != want {
		t.Fatalf("before Close: %+v, want %+v", got, want)
	}
	check(t, s.Close())
	s = must(Open(s.Dir()))
	defer s.Close()
	if got := s.Ledger().Total(); got != want {
		t.Fatalf("reopened: %+v, want %+v", got, want)
	}
	check(t, s.Ledger().Restart())
	if s.Ledger().Total() != (Spend{}) || must(ReadSpend(s.Dir())) != want {
		t.Fatal("Restart must clear the budget and keep the lifetime total")
	}
}

func TestModelTextCannotLoseATrial(t *testing.T) {
	p := testPlan(1, 1, 1)
	s := openStore(t, p)
	trial := testTrial(p, 0, 0, 0, true)
	for _, args := range []string{`{"a":`, "\"\xff\"", strings.Repeat("[", 20000) + strings.Repeat("]", 20000)} {
		trial.Timeline = append(trial.Timeline, Event{Type: EventToolCall, Arguments: json.RawMessage(args)})
	}
	check(t, s.Put(trial, nil))
	if got := must(ReadTrialIn(s.Dir(), trial.Key())); len(got.Timeline) != 3 || len(must(Load(s.Dir())).Rows) != 1 {
		t.Fatalf("read back %+v", got)
	}
}

func TestLoadSetsAsideWhatDoesNotCount(t *testing.T) {
	p := testPlan(1, 2, 2)
	s := openStore(t, p)
	for i := range 4 {
		check(t, s.Put(testTrial(p, 0, i/2, i%2, true), nil))
	}
	first := must(os.ReadFile(s.path("t0/v1_0.json")))
	check(t, os.WriteFile(s.path("t0/v1_0 copy.json"), first, 0o666))
	check(t, os.WriteFile(s.path("t0/v1_1.json"), first[:len(first)/2], 0o666))
	check(t, os.Symlink("v1_0.json", s.path("t0/link_0.json")))
	p.Tasks[1].Digest = "edited"
	check(t, s.PutPlan(p, nil))

	c := must(Load(s.Dir()))
	var bad []string
	for _, problem := range c.Unreadable {
		bad = append(bad, problem.Path)
	}
	if want := []string{"t0/link_0.json", "t0/v1_1.json", "t0/v1_0 copy.json"}; len(c.Rows) != 1 || len(c.Stale) != 2 || !cmp.Equal(bad, want) {
		t.Fatalf("%d rows, %d stale, unreadable %q", len(c.Rows), len(c.Stale), bad)
	}
}

// The index is a cache: with it, without it or with a damaged one, Load gives
// the rows that the trials themselves give, in the plan's order.
func TestIndexChangesNothing(t *testing.T) {
	p := testPlan(3, 20, 10)
	s := openStore(t, p)
	s.writer.sync = false
	defer func() { s.writer.sync = true }()
	random := rand.New(rand.NewPCG(1, 2))
	var want []Row
	for i := range 600 {
		trial := testTrial(p, i/200, i/10%20, i%10, random.IntN(2) == 0)
		if random.IntN(2) == 0 {
			trial.Timeline = []Event{{Turn: 1, Type: EventToolCall, Name: fmt.Sprint("tool", random.IntN(3))}}
			trial.Stats = Tally(trial.Timeline)
			trial.Bakeoff.Usage = &Usage{Input: random.Int64N(2)}
			trial.Bakeoff.CostUSD = Of(random.IntN(2))
			trial.Bakeoff.Scores = map[string]float64{"s": float64(random.IntN(2))}
		}
		check(t, s.Put(trial, nil))
		want = append(want, trial.Row())
	}
	expect := func(when string) {
		t.Helper()
		if diff := cmp.Diff(want, must(Load(s.Dir())).Rows, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Row{}, "Stamp")); diff != "" {
			t.Fatalf("%s:\n%s", when, diff)
		}
	}
	expect("without an index")
	index := must(os.ReadFile(s.path(indexFile)))
	expect("with an index")

	flipped := testTrial(p, 0, 0, 0, want[0].Status != Passed)
	check(t, s.Put(flipped, nil))
	want[0] = flipped.Row()
	expect("after a trial was replaced")
	check(t, os.WriteFile(s.path(indexFile), index[:len(index)/2], 0o666))
	expect("with a truncated index")
	for range 20 {
		damaged := slices.Clone(index)
		damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
		check(t, os.WriteFile(s.path(indexFile), damaged, 0o666))
		expect("with one bit of the index changed")
	}
}

func TestTasksOfAKilledImportAreProposed(t *testing.T) {
	s := openStore(t, &Plan{Source: "langfuse"})
	trial := testTrial(testPlan(1, 1, 1), 0, 0, 0, true)
	trial.Bakeoff.Source = "langfuse:1"
	check(t, s.Put(trial, nil))
	if tasks := must(Load(s.Dir())).Plan.Tasks; len(tasks) != 1 || !tasks[0].Proposed {
		t.Errorf("tasks = %+v", tasks)
	}
}

func TestCalibraStatuses(t *testing.T) {
	const success, timeout = `"result":{"outcome":"success"},`, `,"failure_class":"timeout"`
	dir := t.TempDir()
	cases := []struct {
		task, report, calibra string
		want                  Status
	}{
		{"graded", success, `,"verified":true`, Passed},
		{"graded", success, `,"verified":false`, Failed},
		{"graded", "", timeout, Failed},
		{"graded", "", `,"failure_class":"task"`, Errored},
		{"graded", success, "", Errored},
		{"only-timeouts", "", timeout, Failed},
		{"ungraded", success, "", Ungraded},
		{"ungraded", "", timeout, Ungraded},
		{"ungraded", "", `,"failure_class":"provider"`, Errored},
	}
	write := func(task string, repeat int, hash, report, calibra string) {
		check(t, WriteFile(TrialPath(dir, Key{task, "a_b_c_d_e", repeat}), fmt.Appendf(nil,
			`{%s"calibra":{"config_hash":%q,"task":%q,"variant":"a_b_c_d_e","repeat":%d%s}}`, report, hash, task, repeat, calibra)))
	}
	for i, c := range cases {
		write(c.task, i, "new", `"timestamp":"2026-02-01T00:00:00+00:00",`+c.report, c.calibra)
	}
	write("graded", 99, "old", `"timestamp":"2026-01-01T00:00:00+00:00",`+success, `,"verified":true`)

	got := must(Load(dir))
	for i, c := range cases {
		if got.Rows[i].Status != c.want {
			t.Errorf("%+v: status %s", c, got.Rows[i].Status)
		}
	}
	if len(got.Stale) != 1 || got.Plan.Variants[0].Dimensions["skills"] != "c" {
		t.Errorf("stale %d, plan %+v", len(got.Stale), got.Plan)
	}
}

func FuzzFileName(f *testing.F) {
	f.Add("../x", "%2E./x")
	f.Add("", "%")
	f.Add(strings.Repeat("é", 200)+"a", strings.Repeat("é", 200)+"b")
	f.Fuzz(func(t *testing.T, a, b string) {
		name := FileName(a)
		if !filepath.IsLocal(name) || strings.Contains(name, "/") || name[0] == '.' || len(name) > maxName {
			t.Fatalf("FileName(%q) = %q", a, name)
		}
		if a != b && name == FileName(b) {
			t.Fatalf("%q and %q share %q", a, b, name)
		}
	})
}

func FuzzDecodeRow(f *testing.F) {
	f.Add(must(json.Marshal(testTrial(testPlan(1, 1, 1), 0, 0, 0, true))))
	f.Add([]byte(`{"stats":{"turns":1,"tool_calls_by_name":{"a":{"failed":1}}},` +
		`"timeline":[{"type":"llm_call","prompt_tokens_est":3}],"calibra":{"task":"t\u00e9","variant":"v"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		row, _, err := newRowReader().decode(data)
		var whole Trial
		if err != nil || json.Unmarshal(data, &whole) != nil || !utf8.Valid(data) {
			return
		}
		if want := whole.Row(); row.Repeat != want.Repeat || row.Figures != want.Figures {
			t.Fatalf("the quick decoder read %+v, the whole one %+v", row, want)
		}
	})
}
