package why

import "github.com/bakeoff/bakeoff/results"

// Tokens says where a variant's tokens went.
type Tokens struct {
	// Total is of prompts and output, and OnFailures the share of it in failed trials.
	Total      results.Num `json:"total"`
	OnFailures results.Num `json:"share_on_failures"`
	// The rest are shares of the prompts, estimated from the bytes of the
	// transcripts that have tool calls.
	Instructions results.Num `json:"share_instructions"`
	Files        results.Num `json:"share_files"`
	Commands     results.Num `json:"share_commands"`
	OtherTools   results.Num `json:"share_other_tools"`
	Own          results.Num `json:"share_own_words"`
}

func tokensOf(trials []*Trial) Tokens {
	var instructions, files, commands, otherTools, own float64
	for _, t := range trials {
		// Without its calls, a transcript is only a prompt and an answer, whatever was sent.
		if !t.findings.SawCalls {
			continue
		}
		c := t.findings.Context
		instructions += float64(c.Instructions)
		files += float64(c.Files)
		commands += float64(c.Commands)
		otherTools += float64(c.OtherTools)
		own += float64(c.Own)
	}
	sent := instructions + files + commands + otherTools + own
	tokens := Tokens{
		Instructions: share(instructions, sent),
		Files:        share(files, sent),
		Commands:     share(commands, sent),
		OtherTools:   share(otherTools, sent),
		Own:          share(own, sent),
	}
	if total, onFailures, known := usageOf(trials); known {
		tokens.Total = results.Of(total)
		tokens.OnFailures = share(onFailures, total)
	}
	return tokens
}

// usageOf sums the tokens of some trials, and of those that failed. The sums are not
// known if no trial was metered, or if one that did not error was not.
func usageOf(trials []*Trial) (total, onFailures float64, known bool) {
	for _, t := range trials {
		usage := t.usage
		if usage == nil && t.Status != results.Errored {
			return 0, 0, false
		}
		if usage == nil {
			continue
		}
		known = true
		total += float64(usage.Total())
		if t.Status == results.Failed {
			onFailures += float64(usage.Total())
		}
	}
	return total, onFailures, known
}

// share is unknown if the whole is nothing.
func share(part, whole float64) results.Num { return results.Of(part / whole).Round(4) }
