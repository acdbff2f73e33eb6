package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bakeoff/bakeoff/worker/simmodel"
)

func runRows() []row {
	return []row{
		{name: "run-one", size: 1, unit: "trial", target: target{faster: 20}, run: runOn(1)},
		{name: "run-2-workers", size: 200, unit: "trials", target: target{faster: 10, leaner: 4}, run: runOn(2)},
		{name: "run-16-workers", size: 200, unit: "trials", target: target{faster: 10, leaner: 4}, run: runOn(16)},
		{name: "run-slow-model", size: 256, unit: "trials", target: target{floors: 1.5}, run: runSlowModel},
		{name: "run-big-env", size: 2000, unit: "files", target: target{floors: 1.2, words: "off the clock"}, run: runBigEnv},
		{name: "run-shell-agent", size: 1000, unit: "trials", target: target{faster: 3}, run: runShellAgent},
		{name: "run-throttled", size: 100, unit: "trials", target: target{words: "90% busy"}, run: runThrottled(1)},
		{name: "run-shared-cap", size: 100, unit: "trials", target: target{words: "90% busy"}, run: runThrottled(10)},
		{name: "run-startup", size: 100, unit: "trials", target: target{wall: 50 * time.Millisecond}, run: runStartup},
		{name: "run-gateway", size: 100, unit: "KB a call", target: target{words: "adds under 1ms"}, run: runGateway},
		{name: "run-many", size: 100_000, unit: "trials", target: target{mb: 150}, slow: true, run: runMany},
		{name: "run-resume", size: 50_000, unit: "trials", target: target{faster: 10}, run: runResume},
		{name: "run-race", size: 2000, unit: "trials", run: runRace},
		{name: "run-pilot", size: 2000, unit: "trials", run: runPilot},
		{name: "regrade", size: 200, unit: "trials", target: target{words: "adds under 10ms"}, run: regrade},
		{name: "watch", size: 200, unit: "trials", run: watch},
	}
}

func runOn(workers int) func(*lab, int) result {
	return func(l *lab, n int) result {
		l.campaign(designFor(n, "good"))
		r := l.beside(l.fresh(l.Bakeoff, n, workers), l.fresh(l.Calibra, n, workers))
		r.floor = l.trialFloor(n, workers)
		return r
	}
}

func runSlowModel(l *lab, n int) result {
	const workers = 128
	l.campaign(designFor(n, "l200"))
	client := newClient()
	floor := l.floor(3*workers*((n+workers-1)/workers), workers, func(int) error { return ask(client, l.model.URL+"/v1", "dummy", "l200", prompt) })
	r := l.beside(l.fresh(l.Bakeoff, n, workers), l.fresh(l.Calibra, n, workers))
	r.floor = floor
	r.note = "128 workers, 200 ms a call"
	return r
}

// runBigEnv measures what a large env/ adds to each trial.
func runBigEnv(l *lab, files int) result {
	const trials = 10
	l.campaign(design{variants: 1, tasks: 1, repeat: trials, model: "good"})
	ours := l.fresh(l.Bakeoff, trials, 1)
	peer := l.fresh(l.Calibra, trials, 1)
	oursBare := l.time(ours)
	peerBare := l.time(peer)
	env := "tasks/" + taskName(0) + "/env"
	for i := range files {
		l.write(fmt.Sprintf("%s/pkg%d/file%d.txt", env, i/50, i), strings.Repeat("a line of source code\n", 100))
	}
	extra := func(c command, bare usage) usage {
		u := l.time(c)
		return usage{Wall: u.Wall - bare.Wall, CPU: u.CPU - bare.CPU, Memory: u.Memory}.each(trials)
	}
	r := result{peer: extra(peer, peerBare), ours: extra(ours, oursBare), floor: l.copyFloor(env)}
	clock := time.Duration(l.json("results/bench/summary.json", "variants.0.wall_time_s.median").Float() * float64(time.Second))
	r.note = "extra for each trial, whose own clock shows " + short(clock)
	r.missed = clock > r.floor/4
	return r
}

const shellLine = "echo hello > main.txt; echo hello"

func runShellAgent(l *lab, n int) result {
	const workers = 8
	l.campaign(design{variants: 1, tasks: 10, repeat: n / 10, more: l.shellAgent(shellLine)})
	l.write("promptfoo.yaml", "prompts: ['{{n}}']\nproviders: ['exec: ./agent.sh']\ndefaultTest: {assert: [{type: contains, value: hello}]}\n"+
		"tests:\n"+strings.Repeat("- vars: {n: task}\n", n))
	promptfoo := command{
		program: l.Promptfoo,
		args:    []string{"eval", "-c", "promptfoo.yaml", "-j", strconv.Itoa(workers), "--no-cache", "--no-table", "--no-progress-bar", "-o", "out.json"},
	}
	promptfoo.after = func() { expect("tests that passed", int(l.json("out.json", "results.stats.successes").Int()), n) }
	r := l.beside(l.fresh(l.Bakeoff, n, workers), promptfoo)
	r.floor = l.spawnFloor(2*n, workers)
	r.note = "the peer is promptfoo"
	return r
}

// runThrottled gives 32 workers a provider that takes 4 calls at once, of all its models together.
func runThrottled(models int) func(*lab, int) result {
	const limit = 4
	return func(l *lab, n int) result {
		l.campaign(design{variants: models, tasks: n / models, repeat: 1, model: "l200"})
		l.model.SetFaults(simmodel.Fault{Kind: simmodel.Cap, Limit: limit, Wait: time.Second})
		r := result{ours: l.once(l.fresh(l.Bakeoff, n, 32)), floor: l.model.Stats().Busy / limit}
		busy := ratio(r.floor, r.ours.Wall)
		r.note = fmt.Sprintf("%.0f%% busy", 100*busy)
		r.missed = busy < 0.9
		return r
	}
}

// runStartup measures all that surrounds an outside agent that has a gateway.
func runStartup(l *lab, n int) result {
	l.campaign(design{variants: 1, tasks: 1, repeat: n, model: "good", more: l.shellAgent(shellLine)})
	return result{ours: l.time(l.fresh(l.Bakeoff, n, 1)).each(n), floor: l.spawnFloor(2, 1), note: "for each trial"}
}

// runGateway compares a call through the gateway with one straight to the model.
func runGateway(l *lab, kB int) result {
	agent := fmt.Sprintf("[[matrix.agent]]\nlabel = 'caller'\nkind = 'command'\ncommand = [%q, '-call', '%d']", must(os.Executable()), kB)
	l.campaign(design{variants: 1, tasks: 1, repeat: 1, model: "good", more: agent})
	l.once(l.fresh(l.Bakeoff, 1, 1))
	trial := l.glob("results/bench/*/*.json")[0]
	expect("metered calls", l.json(trial, "stats.llm_calls").Int(), calls)
	through := must(time.ParseDuration(strings.TrimSpace(l.json(trial, "result.answer").Str)))
	direct := must(medianCall(l.model.URL+"/v1", "dummy", "good", kB))
	return result{ours: usage{Wall: through}, floor: direct, note: "adds " + short(through-direct), missed: through-direct >= time.Millisecond}
}

const calls = 200

func medianCall(baseURL, key, model string, kB int) (time.Duration, error) {
	client := newClient()
	text := strings.Repeat("some text ", 100*kB)
	times := make([]time.Duration, calls)
	for i := range times {
		start := time.Now()
		if err := ask(client, baseURL, key, model, text); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[calls/2], nil
}

// call is the agent of runGateway. Its answer is the median time of a call.
func call(args []string) error {
	kB, _ := strconv.Atoi(args[0])
	median, err := medianCall(os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_API_KEY"), os.Getenv("BAKEOFF_MODEL"), kB)
	if err != nil {
		return err
	}
	fmt.Println(median)
	return os.WriteFile("main.txt", []byte("hello\n"), 0o666)
}

func runMany(l *lab, n int) result {
	const workers = 16
	const sample = 100
	l.campaign(designFor(n, "good"))
	return result{
		ours:  l.time(l.fresh(l.Bakeoff, n, workers)),
		floor: sample * l.trialFloor(n/sample, workers),
		note:  "the floor is scaled from a hundredth",
	}
}

// runResume finds every trial done. The model is down for it, so a trial that
// ran again would show.
func runResume(l *lab, n int) result {
	ours := l.stored(l.Bakeoff, designFor(n, ""))
	peer := l.stored(l.Calibra, designFor(n, ""))
	l.model.Close()
	resume := l.bakeoff("run", ours.campaign, "--resume", "--output", ours.root)
	r := l.beside(
		resume.between(l.remover(ours.summary()), l.summarizes(ours.summary(), n)),
		l.calibra("run", peer.campaign, "--resume", "--output", peer.root).saying("No trials to run"),
	)
	r.floor = l.statFloor(ours.dir)
	return r
}

// runRace races variants that all pass, which is settled by the margin alone.
func runRace(l *lab, n int) result {
	const workers = 8
	l.campaign(designFor(n, "good"))
	c := l.bakeoff("run", "campaign.toml", "--race", "--workers", strconv.Itoa(workers))
	r := result{ours: l.time(c.between(l.remover("results"), nil))}
	bought := int(l.json("results/bench/summary.json", "totals.n_passed").Int())
	expect("trials bought and saved", bought+int(l.json("results/bench/summary.json", "race.trials_saved").Int()), n)
	r.floor = l.trialFloor(bought, workers)
	r.note = fmt.Sprint(bought, " were bought")
	return r
}

// runPilot runs two trials of each variant, and forecasts the rest.
func runPilot(l *lab, n int) result {
	const workers = 8
	d := designFor(n, "good")
	l.campaign(d)
	c := l.bakeoff("run", "campaign.toml", "--pilot", "2", "--workers", strconv.Itoa(workers))
	counted := func() { expect("trials of the pilot", len(l.glob("results/bench/*/*.json")), 2*d.variants) }
	return result{ours: l.time(c.between(l.remover("results"), counted)), floor: l.trialFloor(2*d.variants, workers)}
}

func regrade(l *lab, n int) result {
	l.campaign(designFor(n, "good"))
	l.once(l.fresh(l.Bakeoff, n, 8))
	r := result{ours: l.once(l.bakeoff("regrade", "campaign.toml")), floor: l.spawnFloor(2*n, 1)}
	expect("trials that were replaced", len(l.glob("results/bench/.bakeoff/superseded/*/*")), n)
	added := (r.ours.Wall - r.floor) / time.Duration(n)
	r.note = "adds " + short(added) + " to each grader"
	r.missed = added >= 10*time.Millisecond
	return r
}

func watch(l *lab, n int) result {
	const workers = 16
	l.campaign(designFor(n, "good"))
	l.once(l.fresh(l.Bakeoff, n, workers))
	l.once(l.bakeoff("baseline", "update", "--from", "results/bench", "--to", "baseline.json"))
	c := l.fresh(l.Bakeoff, n, workers)
	c.args = []string{"watch", "campaign.toml", "--baseline", "baseline.json", "--workers", strconv.Itoa(workers), "--format", "json"}
	return result{ours: l.time(c.saying(`"no_regression"`)), floor: l.trialFloor(n, workers)}
}
