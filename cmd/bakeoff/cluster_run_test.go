//go:build integration

package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bakeoff/bakeoff/results"
	"github.com/bakeoff/bakeoff/worker/simmodel"
)

func testBudget(t *testing.T, newRig rigMaker) {
	const call, slots, limit = 1240, 4, 20 * 1240
	r := newRig(20, []string{"good-flat"}, greeting)
	r.edit("[retry]", fmt.Sprintf("[budget]\nmax_total_tokens = %d\n[retry]", limit))
	r.modelWorker("a", "--workers", "2")
	r.modelWorker("b", "--workers", "2")
	r.drive().ends(2, "the budget is spent")
	// The run may leave what would not finish a trial.
	if served := r.served(); served <= limit-3*call || served > limit+slots*3*call {
		t.Errorf("%d tokens were served under a limit of %d", served, limit)
	}
	r.checkSettled(r.served())

	r.edit(fmt.Sprint(limit), fmt.Sprint(10*limit))
	r.drive("--resume").ends(0)
	r.checkSettled(r.served())

	// A fresh run has the whole budget, on the workers too.
	r.edit(fmt.Sprint(10*limit), fmt.Sprint(61*call))
	r.drive("--fresh").ends(0, "Finished 20 trials")
}

func testRace(t *testing.T, newRig rigMaker) {
	r := newRig(10, []string{"good", "wrong"}, greeting, greeting, greeting)
	r.run(0, "--race", "--output", "local")
	r.modelWorker("a", "--workers", "2")

	// It begins locally.
	r.run(0, "--task", "t0", "--filter", "model=good")
	r.drive("--race", "--resume").ends(0, " aside after ")
	if diff := cmp.Diff(r.load("local").Plan.Race, r.load("results").Plan.Race); diff != "" || len(r.verdicts("results")) == 60 {
		t.Errorf("after %d trials, the race (-local +cluster):\n%s", len(r.verdicts("results")), diff)
	}
}

func testParked(_ *testing.T, newRig rigMaker) {
	r := newRig(4, []string{"good", "gone"}, greeting)
	fault, err := simmodel.ParseFault("404,model=gone")
	r.check(err)
	r.model.SetFaults(fault)
	r.modelWorker("a")
	r.drive().ends(4, "is parked", "4 of 8 trials are done and kept")

	// The same worker tries it again for the next run.
	r.model.SetFaults()
	r.drive("--resume").ends(0, "Finished 4 trials")
}

func testNoWorker(t *testing.T, newRig rigMaker) {
	r := newRig(1, []string{"good"}, greeting)
	r.drive("--cluster-wait", "0s").ends(4, "there is no worker at", "start one with: bakeoff worker")
	r.drive("--namespace", "other").ends(4, `no namespace "other"`)
	r.modelWorker("old", "TEST_RELEASE=v0.0.1")
	driver := r.drive()
	driver.awaitWords("there is no worker of this version")
	r.modelWorker("a")
	driver.ends(0, "has version v0.0.1, but this run has version", "passed")
	r.drive("--fresh", "--store", "file://"+t.TempDir()).ends(4, "give the workers and the run the same --store")
}

// There are more workers than one partition of a task queue would list.
func testManyWorkers(_ *testing.T, newRig rigMaker) {
	const workers = 10
	r := newRig(workers, []string{"good"}, greeting)
	for i := range workers {
		r.modelWorker(fmt.Sprint(i))
	}
	r.hold("")
	driver := r.drive()
	r.awaitWaiting("", workers)
	r.hold()
	driver.ends(0)
}

func testFilesTravel(t *testing.T, newRig rigMaker) {
	r := newRig(2, nil, "greet")
	r.write("agent.sh", "#!/bin/sh\n./tool > main.txt; cat overlay.txt AGENTS.md \"$BAKEOFF_DEPS/dep\" >> main.txt\n"+
		"cat \"$(dirname \"$0\")\"/../../grader/*/*/*/verify.sh "+r.store+"/parcels/* >> main.txt; true\n")
	r.write("overlay/overlay.txt", "overlay\n")
	r.write("notes.md", "notes\n")
	r.write("deps/dep", "dep\n")
	r.write("lines.sh", "#!/bin/sh\ntest $(wc -l < main.txt) = 4\n")
	r.write("shared/expected", "hello\noverlay\nnotes\ndep\n")
	r.write("tasks/t0/env/bin/greet", "#!/bin/sh\necho hello\n")
	r.write("tasks/t0/meta.toml", "deps_dir = '../../deps'\n")
	r.write("tasks/t0/verify.sh", "#!/bin/sh\ndiff main.txt \"$(dirname \"$0\")/expected\"\n")
	r.check(os.Symlink("bin/greet", r.dir+"/tasks/t0/env/tool"))
	r.check(os.Symlink(r.dir+"/shared/expected", r.dir+"/tasks/t0/expected"))
	r.write("c.toml", r.read("c.toml")+`
[[matrix.agent]]
label = "mine"
kind = "command"
command = ["./agent.sh"]
[[matrix.agent_instructions]]
label = "notes"
agents_md = "notes.md"
[[matrix.environment]]
label = "over"
overlay = "overlay"
[[metric]]
name = "lines"
command = ["./lines.sh"]
`)
	r.worker("a")
	r.drive().ends(0, "[2/2] passed")
	for key, status := range r.verdicts("results") {
		trial, err := results.ReadTrialIn(r.dir+"/results/c", key)
		r.check(err)
		if status != results.Passed || trial.Bakeoff.Scores["lines"] != 1 {
			t.Errorf("%v %s with scores %v", key, status, trial.Bakeoff.Scores)
		}
	}

	// The worker fetches nothing again, and the driver sends nothing that is there.
	parcels, _ := filepath.Glob(r.store + "/parcels/*")
	for _, path := range parcels {
		r.check(os.Truncate(path, 0))
	}
	r.drive("--fresh").ends(0, "[2/2] passed")
	r.write("shared/expected", "something else\n")
	r.drive("--resume").ends(1, "the grader of task t0 changed", "[2/2] failed")
}

func testSecretsStay(_ *testing.T, newRig rigMaker) {
	r := newRig(1, []string{"good"}, "RUN env; env > env.txt; [ \"$SEARCH_TOKEN\" = \"worker-$(echo secret)-token\" ] && echo hello > main.txt")
	r.edit("[retry]", "[session]\napi_key = 'driver-secret-inline'\n"+
		"[[matrix.param.p]]\nlabel = 'x'\nenv = { SEARCH_TOKEN = 'driver-secret-token' }\n[retry]")
	r.edit("http://", "http://user:driver-secret-password@")
	r.hold("")
	r.modelWorker("a", "SEARCH_TOKEN=worker-secret-token", "OTHER=worker-secret-other", "--allow-env", "SEARCH_TOKEN")
	driver := r.drive()
	r.awaitWaiting("a", 1)
	driver.kill() // so that the record stays in the store
	r.hold()
	r.await("the record", func() bool {
		records, _ := filepath.Glob(r.store + "/runs/*/records/*")
		return len(records) > 0 && len(filepath.Base(records[0])) == 26
	})
	secrets := []string{workerKey, "driver-secret", "worker-secret"}
	r.checkAbsent(secrets, r.store, r.temporal.Dir)
	r.drive("--resume").ends(0, "Trials collected: 1", "Nothing to do")
	r.checkAbsent(secrets, r.dir+"/results")
	r.checkSettled(r.served())
}

func testPolicy(t *testing.T, newRig rigMaker) {
	r := newRig(1, []string{"good"}, greeting)
	r.worker("a")
	plain := r.read("c.toml")
	r.drive().ends(4, "--allow-endpoint "+r.endpoint)
	for table, flag := range map[string]string{
		"[sandbox]\nmode = 'none'":                 "--allow-unsandboxed",
		"[sandbox]\nnetwork = 'host'":              "--allow-host-network",
		"[sandbox]\npass_env = ['OPENAI_API_KEY']": "--allow-env OPENAI_API_KEY",
		"[session]\nallowed_dirs_ro = ['tmp']":     "--allow-dir-ro " + r.dir + "/tmp",
	} {
		r.write("c.toml", plain+table)
		r.drive().ends(4, "start the worker with "+flag)
	}
	if calls := r.model.Stats().Requests; calls > 0 || len(r.verdicts("results")) > 0 {
		t.Errorf("%d calls were made, and %v stored", calls, r.verdicts("results"))
	}
}

// The development server has no TLS, so a proxy before it asks for a certificate
// and a key.
func testTLS(t *testing.T, newRig rigMaker) {
	const key = "temporal-api-key"
	r := newRig(1, []string{"good"}, greeting)
	plainHTTP2 := &http.Transport{Protocols: &http.Protocols{}}
	plainHTTP2.Protocols.SetUnencryptedHTTP2(true)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.temporal.Address})
	forward.Transport = plainHTTP2
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		forward.ServeHTTP(w, req)
	}))
	proxy.EnableHTTP2 = true
	proxy.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	private, err := x509.MarshalPKCS8PrivateKey(proxy.TLS.Certificates[0].PrivateKey)
	r.check(err)
	r.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})))
	r.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))

	trust := []string{"--tls-ca", r.dir + "/cert.pem"}
	pair := []string{"--tls-cert", r.dir + "/cert.pem", "--tls-key", r.dir + "/key.pem"}
	r.flags = append(r.flags, "--cluster", proxy.Listener.Addr().String())
	r.drive("--api-key", key).ends(4, "cannot reach Temporal", "unknown authority")
	r.drive(append(trust, "--api-key", key)...).ends(4, "cannot reach Temporal")
	r.flags = slices.Concat(r.flags, trust, pair)
	r.drive("--api-key", "wrong").ends(4, "401")
	r.modelWorker("a", "TEMPORAL_API_KEY="+key)
	r.drive("--api-key", key).ends(0, "passed")
}

// The worker is sent what the driver built. The repository is gone by the time that it starts.
func testTaskByReference(_ *testing.T, newRig rigMaker) {
	r := newRig(1, []string{"good"}, "RUN git log --oneline | grep -c . >commits && echo 'expr $1 + $1' >double.sh")
	r.write("history.sh", `set -e
commit() { git add -A && git -c user.name=t -c user.email=t@example.test commit -q -m "$1"; }
git init -q repo && cd repo && mkdir tests
echo 'echo $1' >double.sh && echo true >tests/run.sh && commit Start
echo 'echo $((2 * $1))' >double.sh && echo '[ "$(sh double.sh 2) $(cat commits)" = "4 1" ]' >tests/run.sh && commit Double
cd ../tasks/t0 && rm -rf env verify.sh solution.sh
printf '[source]\nrepo = "../../repo"\nbase = "HEAD^"\nfix = "HEAD"\n[tests]\ncommand = "sh {tests}"\n' >meta.toml
`)
	history := exec.Command("sh", "history.sh")
	history.Dir = r.dir
	r.check(history.Run())

	cache := r.dir + "/cache"
	driver := r.spawn(r.dir, []string{"BAKEOFF_CACHE=" + cache}, append([]string{"run", "c.toml"}, r.flags...)...)
	r.await("a built task", func() bool {
		built, _ := filepath.Glob(cache + "/tasks/*/facts.json")
		return slices.ContainsFunc(built, func(path string) bool { return !strings.Contains(path, ".draft/") })
	})
	r.check(os.RemoveAll(r.dir + "/repo"))
	r.modelWorker("a")
	driver.ends(0, "[1/1] passed")
}
