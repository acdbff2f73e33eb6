package main

import (
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["fetch"] = fetchPage }

// fetchPage waits for a server's address to be written to a file, and prints the
// status and the body of one of its pages:
//
//	fetch FILE PATH
func fetchPage(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: fetch file path")
	}
	var printed []byte
	for deadline := time.Now().Add(time.Minute); !strings.HasSuffix(string(printed), "/\n"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("%s holds no address: %q", args[0], printed)
		}
		printed, _ = os.ReadFile(ts.MkAbs(args[0]))
	}
	base := strings.TrimSuffix(string(printed), "/\n")
	ts.Setenv("PORT", base[strings.LastIndex(base, ":")+1:])
	response, err := http.Get(base + args[1])
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), io.MultiReader(strings.NewReader(response.Status+"\n"), response.Body))
	ts.Check(err)
}
