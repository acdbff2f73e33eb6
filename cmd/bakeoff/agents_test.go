package main

import (
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

func init() { scriptCommands["json-has"] = jsonHas }

// jsonHas requires values at gjson paths of a file: json-has FILE PATH VALUE...
// A value is compact JSON, but a string needs no quotation marks.
func jsonHas(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 3 || len(args)%2 == 0 {
		ts.Fatalf("usage: json-has file path value [path value...]")
	}
	document := ts.ReadFile(args[0])
	for i := 1; i < len(args); i += 2 {
		value := gjson.Get(document, args[i])
		got := value.Get("@ugly").Raw
		if value.Type == gjson.String {
			got = value.Str
		}
		if got != args[i+1] {
			ts.Fatalf("%s: %s is %s, want %s", args[0], args[i], got, args[i+1])
		}
	}
}
