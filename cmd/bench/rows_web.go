package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/bakeoff/bakeoff/results"
)

func webRows() []row {
	page := func(name, path, holds string) row {
		return row{name: name, size: 50_000, unit: "trials", target: target{wall: 100 * time.Millisecond, words: "under 300 KB"}, run: webPage(path, holds)}
	}
	duringRun := func(name, path string) row {
		run := func(l *lab, n int) result { return pageDuringRun(l, n, path) }
		return row{name: name, size: 50_000, unit: "trials", target: target{wall: 200 * time.Millisecond}, run: run}
	}
	const campaign = "/campaign/bench"
	return []row{
		{name: "web-serve", size: 50_000, unit: "trials", target: target{faster: 5}, run: webServe},
		page("page-home", "/", "bench"),
		page("page-campaign", campaign, "m009"),
		page("page-tasks", campaign+"/tasks", taskName(0)),
		page("page-task", campaign+"/task/"+taskName(0), "m009"),
		page("page-variant", campaign+"/variant/"+variantLabel(0), taskName(0)),
		page("page-trial", campaign+"/trial/"+firstTrial(0), "read_file"),
		page("page-why", campaign+"/why", "m009"),
		page("page-diff", "/diff?a=bench/"+firstTrial(0)+"&b=bench/"+firstTrial(1), "read_file"),
		{name: "page-search", size: 10_000, unit: "trials", run: webPage(campaign+"/search?q=main.txt", "m000")},
		page("page-compare", "/compare?a=bench&b=bench", "m009"),
		duringRun("page-during-run", campaign),
		duringRun("page-why-during-run", campaign+"/why"),
		{name: "web-build", size: 10_000, unit: "trials", target: target{faster: 10, words: "1/10 of the size"}, run: webBuild},
		{name: "diff", size: 1, unit: "pair", run: diff},
	}
}

// firstTrial is the end of the address of a variant's first trial.
func firstTrial(variant int) string { return taskName(0) + "/" + variantLabel(variant) + "/0" }

// A site is a dashboard that is being served.
type site struct {
	*process
	url string
	// ready is how long it took from the start to the first page.
	ready time.Duration
}

// serve starts a dashboard, uses it, and returns the usage of its whole life.
func serve(l *lab, program string, s store, use func(site)) (u usage) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	check(listener.Close())
	start := time.Now()
	server := site{process: l.start(command{program: program, args: []string{"web", "serve", s.root, "--port", port}}), url: "http://127.0.0.1:" + port}
	defer func() { u = server.stop() }()
	for time.Since(start) < time.Minute && l.ctx.Err() == nil {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			check(conn.Close())
			break
		}
		time.Sleep(2 * time.Millisecond)
	}
	server.get("/", "bench")
	server.ready = time.Since(start)
	use(server)
	return u
}

// await asks for a page until it is no longer one of progress, and returns the time of the slowest answer.
func (s site) await(path string) (slowest time.Duration) {
	client := newClient()
	for {
		start := time.Now()
		response, err := client.Get(s.url + path)
		check(err)
		must(io.Copy(io.Discard, response.Body))
		check(response.Body.Close())
		slowest = max(slowest, time.Since(start))
		if response.StatusCode != http.StatusAccepted {
			return slowest
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// get returns the size of a page, which must hold some text.
func (s site) get(path, holds string) int {
	body := must(fetch(newClient(), must(http.NewRequest(http.MethodGet, s.url+path, nil))))
	expect(path+" holds "+holds, bytes.Contains(body, []byte(holds)), true)
	return len(body)
}

func webServe(l *lab, n int) result {
	firstPage := func(program string) func() usage {
		s := l.stored(program, designFor(n, ""))
		return func() usage {
			if program == "" {
				return usage{}
			}
			var ready time.Duration
			u := serve(l, program, s, func(server site) { ready = server.ready })
			return usage{Wall: ready, CPU: u.CPU, Memory: u.Memory}
		}
	}
	r := l.inTurns(firstPage(l.Bakeoff), firstPage(l.Calibra))
	r.floor = l.statFloor(l.stored(l.Bakeoff, designFor(n, "")).dir)
	r.note = "to the first page"
	return r
}

// webPage times a page on a server that is up. Its floor is that of checking
// every trial's file, as a campaign of the usual size does.
func webPage(path, holds string) func(*lab, int) result {
	return func(l *lab, n int) (r result) {
		s := l.stored(l.Bakeoff, designFor(n, ""))
		r.ours.Memory = serve(l, l.Bakeoff, s, func(server site) {
			start := time.Now()
			slowest := server.await(path)
			first := time.Since(start)
			size := server.get(path, holds)
			r.note = fmt.Sprint(size/1000, " KB; the first view took ", short(first), ", its slowest answer ", short(slowest))
			r.ours.Wall = l.clock(func() { server.get(path, holds) })
			r.missed = size >= 300_000
		}).Memory
		r.floor = l.statFloor(s.dir)
		return r
	}
}

// pageDuringRun times a page as a browser follows it, while a trial is stored each second.
func pageDuringRun(l *lab, n int, path string) (r result) {
	const views = 25
	s := l.stored(l.Bakeoff, designFor(n, ""))
	writer := must(results.Open(s.dir))
	defer writer.Close()
	trial := l.read(s.trial(0))
	var answers []usage
	var slowest time.Duration
	memory := serve(l, l.Bakeoff, s, func(server site) {
		for range views {
			l.write("trial.json", trial)
			check(os.Rename(l.path("trial.json"), s.trial(0)))
			took := server.await(path)
			answers = append(answers, usage{Wall: took})
			slowest = max(slowest, took)
			time.Sleep(time.Second)
		}
	}).Memory
	r.ours = middle(answers)
	r.ours.Memory = memory
	r.floor = l.statFloor(s.dir)
	r.note = fmt.Sprint("the slowest of ", views, " took ", short(slowest))
	return r
}

func webBuild(l *lab, n int) result {
	build := func(program, output string) command {
		s := l.stored(program, designFor(n, ""))
		c := command{program: program, args: []string{"web", "build", s.root, "--output", output}}
		return c.between(l.remover(output), func() { l.holds(output+"/index.html", "bench") })
	}
	r := l.beside(build(l.Bakeoff, "ours"), build(l.Calibra, "peer"))
	r.floor = l.readFloor(l.stored(l.Bakeoff, designFor(n, "")).dir)
	r.note = megabytes(l.size("ours"))
	if l.Calibra != "" {
		r.note += " against " + megabytes(l.size("peer"))
		r.missed = l.size("ours") > l.size("peer")/10
	}
	return r
}

func diff(l *lab, _ int) result {
	timed := func(program string) usage {
		s := l.stored(program, design{variants: 2, tasks: 1, repeat: 1})
		c := command{program: program, args: []string{"diff", s.trial(0), s.trial(1), "--export", "diff.html"}}
		return l.time(c.between(l.remover("diff.html"), func() { l.holds("diff.html", "read_file") }))
	}
	return result{ours: timed(l.Bakeoff), peer: timed(l.Calibra), floor: l.spawnFloor(1, 1)}
}
