package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["conforms"] = conforms }

// conforms requires that the JSON or TOML files that match a pattern satisfy a
// JSON Schema, or with ! that none does: conforms SCHEMA PATTERN
func conforms(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: conforms schema pattern")
	}
	var schema jsonschema.Schema
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &schema))
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	ts.Check(err)
	files, _ := filepath.Glob(ts.MkAbs(args[1]))
	if len(files) == 0 {
		ts.Fatalf("no file matches %s", args[1])
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		ts.Check(err)
		var document any
		if strings.HasSuffix(file, ".toml") {
			ts.Check(toml.Unmarshal(data, &document))
		} else {
			ts.Check(json.Unmarshal(data, &document))
		}
		if err := resolved.Validate(document); (err != nil) != neg {
			ts.Fatalf("%s: validation gave %v", file, err)
		}
	}
}
