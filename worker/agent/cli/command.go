package cli

import (
	"encoding/json"
	"strconv"

	"github.com/bakeoff/bakeoff/campaign"
)

const mcpFile = ".bakeoff/mcp.json"

// command tells a program of the user's own all that it needs in variables.
func command(s *Setup) Launch {
	l := Launch{Env: map[string]string{
		"BAKEOFF_MODEL":     s.Model,
		"BAKEOFF_SEED":      strconv.FormatUint(uint64(s.Seed), 10),
		"BAKEOFF_MAX_TURNS": strconv.Itoa(s.MaxTurns),
	}}
	switch {
	case s.URL == "":
	case s.Protocol == campaign.Messages:
		l.Env["ANTHROPIC_BASE_URL"], l.Env["ANTHROPIC_API_KEY"] = s.URL, s.Token
	case s.Protocol == campaign.Gemini:
		l.Env["GOOGLE_GEMINI_BASE_URL"], l.Env["GEMINI_API_KEY"] = s.URL, s.Token
	default:
		l.Env["OPENAI_BASE_URL"], l.Env["OPENAI_API_KEY"] = s.URL+"/v1", s.Token
	}
	options := s.Session
	options.BaseURL = "" // the gateway's to know
	// The campaign's loader has encoded these options already, for their digest.
	if data, _ := json.Marshal(options); string(data) != "{}" {
		l.Env["BAKEOFF_SESSION"] = string(data)
	}
	if len(s.Skills) > 0 {
		l.Env["BAKEOFF_SKILLS_DIR"] = s.Home + "/" + sharedSkills
	}
	if len(s.MCP) > 0 {
		l.Env["BAKEOFF_MCP_CONFIG"] = s.Home + "/" + mcpFile
		l.Files = object{mcpFile: object{"mcpServers": servers(s, commonServer)}}
	}
	return l
}
