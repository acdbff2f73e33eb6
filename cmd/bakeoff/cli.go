package main

import (
	"cmp"
	"runtime/debug"
	"slices"

	"github.com/alecthomas/kong"
)

// release is set by the linker in a release build.
var release string

// version names this build.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(release, "dev")
}

type globalFlags struct {
	Verbose bool             `short:"v" help:"Show more."`
	Version kong.VersionFlag `help:"Print the version."`
}

// A group is a section of the help page.
type group string

const (
	groupPrepare  group = "Prepare"
	groupRun      group = "Run"
	groupRead     group = "Read"
	groupGate     group = "Gate"
	groupExchange group = "Exchange"
)

var groupOrder = []group{groupPrepare, groupRun, groupRead, groupGate, groupExchange}

// A command is one top-level command. Each registers itself in its own file.
type command struct {
	group group
	name  string
	help  string
	// options points to a kong struct with a Run(context.Context, *app) method
	// and a Help method that gives an example.
	options any
	// tags are further kong tags, such as aliases.
	tags []string
}

var commands []command

func register(g group, name, help string, options any, tags ...string) {
	commands = append(commands, command{g, name, help, options, tags})
}

func newParser(flags *globalFlags) *kong.Kong {
	options := []kong.Option{
		kong.Name("bakeoff"),
		kong.Description("Run coding agents on your tasks and learn which variant wins, by how much, at what cost and how surely."),
		kong.Vars{"version": "bakeoff " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	}
	slices.SortStableFunc(commands, func(a, b command) int {
		return slices.Index(groupOrder, a.group) - slices.Index(groupOrder, b.group)
	})
	for _, c := range commands {
		options = append(options, kong.DynamicCommand(c.name, c.help, string(c.group), c.options, c.tags...))
	}
	return kong.Must(flags, options...)
}
