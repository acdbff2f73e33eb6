package main

import (
	"fmt"
	"slices"
	"time"
)

func readRows() []row {
	gate := func(name string, c func(*lab, store) command) row {
		return row{name: name, size: 50_000, unit: "trials", target: target{wall: time.Second}, run: onStore(c)}
	}
	return []row{
		{name: "analyze-first", size: 50_000, unit: "trials", target: target{faster: 10, leaner: 2}, run: analyzeFirst},
		{name: "analyze-again", size: 50_000, unit: "trials", target: target{faster: 20}, run: analyzeAgain},
		{name: "analyze-wide", size: 500, unit: "tasks", target: target{wall: 2 * time.Second}, run: analyzeWide},
		{name: "compare", size: 10_000, unit: "trials", target: target{faster: 10}, run: compare},
		{name: "show-campaign", size: 50_000, unit: "trials", run: onStore(func(l *lab, s store) command {
			return l.bakeoff("show", s.dir).saying("m009")
		})},
		{name: "why-first", size: 10_000, unit: "trials", target: target{wall: 3 * time.Second}, run: whyFirst},
		{name: "why-again", size: 10_000, unit: "trials", target: target{wall: 500 * time.Millisecond}, run: whyAgain},
		{name: "why-grep", size: 10_000, unit: "trials", run: onStore(func(l *lab, s store) command {
			return l.bakeoff("why", s.dir, "--grep", `main\.txt`).saying("m009")
		})},
		{name: "show-trial", size: 1, unit: "trial", run: showTrial},
		gate("status", func(l *lab, s store) command { return l.bakeoff("status", "--output", s.root).saying("bench") }),
		gate("explain", func(l *lab, s store) command { return l.bakeoff("explain", s.dir).saying("pass") }),
		gate("report", func(l *lab, s store) command { return l.bakeoff("report", s.dir).saying("m009") }),
		gate("report-gates", func(l *lab, s store) command {
			l.write("gates.toml", "[[gate]]\nname = 'quick'\nmetric = 'wall_time_s'\nmax = 1000\n")
			return l.bakeoff("report", s.dir, "--gates", "gates.toml", "-v").saying("quick")
		}),
		gate("report-junit", func(l *lab, s store) command {
			return l.bakeoff("report", s.dir, "--format", "junit").saying("<testcase")
		}),
		gate("report-json", func(l *lab, s store) command {
			return l.bakeoff("report", s.dir, "--format", "json").saying(`"trials"`)
		}),
		gate("baseline-update", func(l *lab, s store) command {
			return l.bakeoff("baseline", "update", "--from", s.dir, "--to", "baseline.json").
				between(nil, func() { expect("the baseline's size", l.size("baseline.json"), l.size(s.summary())) })
		}),
		gate("certify-issue", issue),
		gate("certify-verify", func(l *lab, s store) command {
			l.once(issue(l, s))
			return l.bakeoff("certify", "verify", "--receipt", "receipt.json", "--report", s.summary(), "--public-key", l.read("key.pub"))
		}),
	}
}

// onStore times a command that reads a finished campaign.
func onStore(c func(*lab, store) command) func(*lab, int) result {
	return func(l *lab, n int) result {
		s := l.stored(l.Bakeoff, designFor(n, ""))
		return result{ours: l.time(c(l, s)), floor: l.readFloor(s.summary())}
	}
}

// analysis returns the command that writes a store's summary anew.
func analysis(l *lab, program string, s store, n int) command {
	return command{program: program, args: []string{"analyze", s.dir}}.between(l.remover(s.summary()), l.summarizes(s.summary(), n))
}

func analyzeFirst(l *lab, n int) result {
	ours := l.stored(l.Bakeoff, designFor(n, ""))
	peer := l.stored(l.Calibra, designFor(n, ""))
	first := func(s store) command {
		c := l.bakeoff("analyze", s.dir, "--output", "out")
		return c.between(func() {
			l.remover("out")()
			l.remover(s.dir + "/.bakeoff/index")()
		}, l.summarizes("out/summary.json", n))
	}
	r := l.beside(first(ours), analysis(l, l.Calibra, peer, n))
	r.floor = l.readFloor(ours.dir)
	r.note = fmt.Sprintf("%.1f KB a trial", float64(l.size(ours.trial(0)))/1000)
	if l.Calibra != "" {
		r.note += fmt.Sprintf("; %s on the peer's files of %.1f KB", short(l.time(first(peer)).Wall), float64(l.size(peer.trial(0)))/1000)
	}
	return r
}

func analyzeAgain(l *lab, n int) result {
	ours := l.stored(l.Bakeoff, designFor(n, ""))
	peer := l.stored(l.Calibra, designFor(n, ""))
	r := l.beside(analysis(l, l.Bakeoff, ours, n), analysis(l, l.Calibra, peer, n))
	r.floor = l.statFloor(ours.dir)
	return r
}

func analyzeWide(l *lab, tasks int) result {
	d := design{variants: 200, tasks: tasks, repeat: 1}
	s := l.stored(l.Bakeoff, d)
	return result{ours: l.time(analysis(l, l.Bakeoff, s, d.trials())), floor: l.statFloor(s.dir), note: "200 variants"}
}

func whyFirst(l *lab, n int) result {
	s := l.stored(l.Bakeoff, designFor(n, ""))
	forget := func() {
		l.remover(s.dir + "/.bakeoff/index")()
		l.remover(s.dir + "/.bakeoff/findings")()
	}
	return result{ours: l.time(l.bakeoff("why", s.dir).between(forget, func() { l.holds("output", "m009") })), floor: l.readFloor(s.dir)}
}

func whyAgain(l *lab, n int) result {
	s := l.stored(l.Bakeoff, designFor(n, ""))
	l.once(l.bakeoff("why", s.dir))
	return result{ours: l.time(l.bakeoff("why", s.dir).saying("m009")), floor: l.statFloor(s.dir)}
}

func compare(l *lab, n int) result {
	comparison := func(program string) (command, []string) {
		a, b := designFor(n, ""), designFor(n, "")
		b.twin = true
		dirs := []string{l.stored(program, a).dir, l.stored(program, b).dir}
		c := command{program: program, args: slices.Concat([]string{"compare", "--output", "."}, dirs)}
		return c.between(l.remover("comparison.md"), func() { l.holds("comparison.md", "m009") }), dirs
	}
	ours, dirs := comparison(l.Bakeoff)
	peer, _ := comparison(l.Calibra)
	r := l.beside(ours, peer)
	r.floor = l.statFloor(dirs...)
	r.note = "on each side"
	return r
}

func showTrial(l *lab, _ int) result {
	d := design{variants: 2, tasks: 1, repeat: 1}
	return result{
		ours:  l.time(l.bakeoff("show", l.stored(l.Bakeoff, d).trial(0)).saying("read_file")),
		peer:  l.time(l.calibra("show", l.stored(l.Calibra, d).trial(0)).saying("read_file")),
		floor: l.spawnFloor(1, 1),
	}
}

func issue(l *lab, s store) command {
	l.once(l.bakeoff("certify", "keygen", "--out", "key"))
	return l.bakeoff("certify", "issue", "--report", s.summary(), "--out", "receipt.json", "--signing-key-file", "key").
		between(l.remover("receipt.json"), func() { expect("signatures", l.json("receipt.json", "signatures.#").Int(), 1) })
}
