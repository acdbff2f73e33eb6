package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/rs/zerolog"
)

// newLogger returns the structured log that BAKEOFF_LOG asks for: JSON lines
// at the given level, or none when it is blank.
func newLogger(w io.Writer, level string) (zerolog.Logger, error) {
	level = strings.TrimSpace(level)
	if level == "" {
		return zerolog.Nop(), nil
	}
	parsed, err := zerolog.ParseLevel(level)
	if err != nil {
		return zerolog.Nop(), fmt.Errorf("BAKEOFF_LOG is %q; use trace, debug, info, warn or error", level)
	}
	return zerolog.New(zerolog.SyncWriter(w)).Level(parsed).With().Timestamp().Logger(), nil
}
