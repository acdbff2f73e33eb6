package convert

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/results/convert/record"
)

var cleanTable = []string{
	"alpha login 1 passed total=12345 cost=0.125 turns=7 s=31.5",
	"alpha parse, dates 1 failed total=1200300 cost=1.5 turns=12 s=1250.25",
	"béta login 1 errored",
	"béta parse, dates 1 ungraded total=900 cost=0.02 turns=3 s=8",
}

// TestTableAsSaved saves one table in random mixtures of spreadsheets' habits.
func TestTableAsSaved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 200 {
		rows, _ := csv.NewReader(strings.NewReader(fixture(t, "table.csv"))).ReadAll()
		rows[0] = strings.Split(pick("variant,task,repeat,passed,cost,tokens,turns,seconds",
			"Variant, TASK ,Repeat,Passed?,Cost ($),Total tokens,Turns,Time (s)"), ",")
		rows[1][3] = pick("1", "TRUE", "Yes", "WAHR", "100%", "pass")
		rows[2][3] = pick("0", "False", "no", "FALSCH", "0%", "FAIL")
		rows[1][4] = pick("0.125", "$0.125", "1.25E-01")
		rows[1][5] = pick("12345", "12,345", "12 345", "12345.00")
		rows[2][5] = pick("1200300", "1,200,300", "12,00,300")
		rows[2][7] = pick("1250.25", "1,250.25", "0:20:50.25", "1'250.25")
		rows[3][4] = pick("", "N/A", "-", "null")
		if random.IntN(2) == 0 && rows[2][5] != "12,00,300" {
			for _, row := range rows[1:] {
				for i := 4; i < len(row); i++ {
					row[i] = strings.NewReplacer(".", ",", ",", ".").Replace(row[i])
				}
			}
		}
		if random.IntN(2) == 0 {
			rows = slices.Insert(rows, 3, rows[0], make([]string, 8))
			rows = slices.Insert(rows, 0, []string{`Results; "final", March`}, nil)
		}
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma = rune(pick(",", ";", "\t", "|")[0])
		_ = w.WriteAll(rows)
		saved := strings.ReplaceAll(text.String(), "\n", pick("\n", "\r\n", "\r"))
		saved = pick("", "\ufeff") + saved
		if saved[0] != 0xef && random.IntN(2) == 0 {
			saved, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)
		}
		c := load(t, "table.csv", saved)
		expect(t, lines(c), cleanTable...)
		if t.Failed() || len(c.Unreadable) > 0 {
			t.Fatalf("%v in\n%s", c.Unreadable, text.String())
		}
	}
}

func TestTableInDoubt(t *testing.T) {
	for text, want := range map[string]string{
		"variant;task;passed;cost\na;t;1;1.250\n":            `t.csv:2: cost "1.250" can be read with a decimal point or a decimal comma`,
		"variant,task,passed,cost\na,t,1,\"1,250\"\n":        `t.csv:2: cost "1,250" can be read with`,
		"variant,task,passed,x\na,t,1,\"open\na,u,0,x\n":     "t.csv:2: a quote opens here",
		"variant,task,passed,Passed\na,t,1,0\n":              `t.csv:1: two columns are named "passed"`,
		"Scores\nmodel;task;ok\na;t;1\n":                     `t.csv:2: no column "variant" or "passed" among model, task, ok`,
		"variant,task,passed\nb\xe9ta,t,1\n":                 "is not UTF-8 text",
		"variant,task,passed\n":                              "no trial was found",
		"variant,task,passed\n" + strings.Repeat(",", 1<<20): "past a limit",
	} {
		_, err := Load(t.Context(), write(t, t.TempDir(), "t.csv", text))
		expectError(t, err, want)
	}
}

func TestTableRows(t *testing.T) {
	got := mustImport(t, record.Options{}, write(t, t.TempDir(), "t.csv",
		`variant,task,repeat,passed,status,cost,input_tokens,output_tokens,cache_read_tokens,tokens
a,5" disk,1,1,done,,100,10,40,110
a,t,1,0,error,,100,10,40,150
a,t,1,1
a,t,2,maybe
a,t,3,0.5
a,t,4,1,,-2
a,t,1.5,1
A,t,5,1
,t,6,1
a,t,7,1,,0,5,1,1,1,1
`))
	expect(t, lines(got.Folder), `a 5" disk 1 passed usage={60 10 40 0}`, "a t 1 errored usage={100 10 40 0}", "a t 4 passed")
	expect(t, got.rejections(),
		"4: repeats the variant, task and repeat of line 3",
		`5: passed "maybe" is not a verdict; use 1 or 0, true or false, yes or no, pass or fail, error, or leave it empty`,
		`6: passed "0.5" is neither 0 nor 1; give the least value that passes with --pass-at`,
		"8: repeat is 1.5; use a whole number up to 2147483647",
		`9: the variant "A" differs from "a" only in case; spell them alike or further apart`,
		"10: names no variant",
		"11: has 11 cells under a header of 10; put quotes around a value with ',' in it")
}

func TestCostInCents(t *testing.T) {
	expect(t, lines(load(t, "t.csv", "variant,task,passed,Cost (cents)\na,t,1,12.5\n")), "a t 0 passed cost=0.125")
}

func TestJSONTable(t *testing.T) {
	const first, second = `{"variant":"a","task":7,"result":{"score":0.8},"cost":NaN}`, `{"task":"u","variant":"a","result":{"score":0.2},"cost":1.250}`
	o := record.Options{Columns: map[string]string{"passed": "result.score"}, PassAt: new(0.5)}
	for name, text := range map[string]string{"t.jsonl": first + "\n\n{\"variant\":\n" + second, "t.json": "[\n" + first + ",\n3,\n" + second + "]"} {
		got := mustImport(t, o, write(t, t.TempDir(), name, text))
		expect(t, lines(got.Folder), "a 7 0 passed", "a u 0 failed cost=1.25")
		if r := got.report; r.Rejected != 1 || r.Rejections[0].Line != 3 {
			t.Errorf("%s: %v", name, r.Rejections)
		}
	}
}

func TestParquetFooterThatClaimsTwoBillionColumns(t *testing.T) {
	const footer = "\x15\x02\x19\xfc\xff\xff\xff\xff\x07\x00"
	_, err := Load(t.Context(), write(t, t.TempDir(), "t.parquet", "PAR1"+footer+"\x0a\x00\x00\x00PAR1"))
	expectError(t, err, "not a Parquet file")
}

func TestParquetPageThatClaimsTwoGigabytes(t *testing.T) {
	var file strings.Builder
	if err := WriteTable(&file, load(t, "t.csv", "variant,task,passed\na,t,1\n"), Parquet); err != nil {
		t.Fatal(err)
	}
	// A dictionary page, with its two sizes, over the start of the first column.
	const header = "PAR1\x15\x04\x15\xfe\xff\xff\xff\x0f\x15\x02\x00"
	_, err := Load(t.Context(), write(t, t.TempDir(), "t.parquet", header+file.String()[len(header):]))
	expectError(t, err, "unpacks to more than 256 MiB")
}

// roundTrip exports a campaign as a table and requires the same trials back.
func roundTrip(t *testing.T, c *results.Folder, format string) *results.Folder {
	t.Helper()
	var exported strings.Builder
	if err := WriteTable(&exported, c, format); err != nil {
		t.Fatal(err)
	}
	back := load(t, "test."+format, exported.String())
	if diff := cmp.Diff(c.Rows, back.Rows, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(results.Row{}, "Stamp")); diff != "" {
		t.Errorf("%s: %v\n%s", format, back.Unreadable, diff)
	}
	return back
}

func TestRoundTrip(t *testing.T) {
	odd := write(t, t.TempDir(), "odd.csv", "variant,task,passed,turns\n=1+1,'quoted,1,2.5\n-x,\"two\nlines\",0,\n@x,007,1,\nN/A,../up,1,\n")
	c := mustImport(t, record.Options{}, "testdata", odd).Folder
	for _, format := range []string{CSV, JSONLines, JSON, Parquet} {
		back := roundTrip(t, c, format)
		back.Plan.Format = c.Plan.Format
		if diff := cmp.Diff(c.Plan, back.Plan, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", format, diff)
		}
	}

	dir := t.TempDir()
	if err := WriteTrajectories(t.Context(), dir, c); err != nil {
		t.Fatal(err)
	}
	back := mustImport(t, record.Options{}, dir)
	byKey := cmpopts.SortSlices(func(a, b results.Row) bool { return results.TrialPath("", a.Key) < results.TrialPath("", b.Key) })
	if diff := cmp.Diff(c.Rows, back.Rows, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(results.Row{}, "Stamp"), byKey); diff != "" {
		t.Errorf("ATIF: %s", diff)
	}
	if _, err := os.Stat(filepath.Join(dir, "%2E.%2Fup", "N%2FA_0.atif.json")); err != nil {
		t.Error(err)
	}
}
