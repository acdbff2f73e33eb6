package cli

import (
	"reflect"
	"strings"
	"testing"

	"github.com/bakeoff/bakeoff/campaign"
)

// Validation accepts an option for a kind on the word of campaign.Kinds, so each
// such option must change how the program is started.
func TestEveryAcceptedOptionIsPassedOn(t *testing.T) {
	options := map[string]campaign.Session{
		"max_output_tokens":    {MaxOutputTokens: 100},
		"max_context_tokens":   {MaxContextTokens: 100},
		"temperature":          {Temperature: new(0.0)},
		"top_p":                {TopP: new(0.5)},
		"reasoning_effort":     {ReasoningEffort: "high"},
		"extra_body":           {ExtraBody: map[string]any{"top_k": 1}},
		"commands":             {Commands: &campaign.Commands{Names: []string{"ls"}}},
		"files":                {Files: campaign.FilesNone},
		"yolo":                 {Yolo: new(false)},
		"read_guard":           {ReadGuard: new(false)},
		"proactive_summaries":  {ProactiveSummaries: new(true)},
		"sandbox":              {Sandbox: "agentfs"},
		"sandbox_session":      {SandboxSession: "s"},
		"sandbox_strict_read":  {SandboxStrictRead: new(true)},
		"sandbox_auto_session": {SandboxAutoSession: new(false)},
	}
	for _, kind := range campaign.Kinds() {
		if kind.Name == campaign.KindBuiltin {
			continue
		}
		launch := func(s campaign.Session) Launch {
			return For(kind.Name).Launch(&Setup{Treatment: campaign.Treatment{Model: "m", Session: s}, URL: "http://127.0.0.1:1", Token: "the-token"})
		}
		plain := launch(campaign.Session{})
		if strings.Contains(strings.Join(plain.Args, " "), "the-token") {
			t.Errorf("%s has its token on the command line", kind.Name)
		}
		for _, name := range kind.Options {
			if reflect.DeepEqual(launch(options[name]), plain) {
				t.Errorf("%s accepts %s and ignores it", kind.Name, name)
			}
		}
	}
}
