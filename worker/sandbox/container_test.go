//go:build integration

package sandbox_test

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bakeoff/bakeoff/worker/sandbox"
)

func podman(t *testing.T, stdin []byte, args ...string) string {
	t.Helper()
	cmd := exec.Command("podman", args...)
	cmd.Stdin = bytes.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("podman %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// importImage makes an image of this machine's own programs, as none is pulled.
func importImage(t *testing.T) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	add := func(name string, mode int64, data []byte) {
		must(t, w.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(data))}))
		_, err := w.Write(data)
		must(t, err)
	}
	copied := map[string]bool{}
	copyIn := func(from, to string) {
		if data, err := os.ReadFile(from); err == nil && !copied[to] {
			copied[to] = true
			add(to[1:], 0o755, data)
		}
	}
	for name := range strings.FieldsSeq("sh cat chmod chown env grep head id ln ls mkdir mkfifo rm sleep stat yes") {
		path, err := exec.LookPath(name)
		must(t, err)
		copyIn(path, "/bin/"+name)
		libraries, _ := exec.Command("ldd", path).Output()
		for word := range strings.FieldsSeq(string(libraries)) {
			if filepath.IsAbs(word) {
				copyIn(word, word)
			}
		}
	}
	copyIn("/usr/bin/env", "/usr/bin/env")
	add("tmp/", 0o1777, nil)
	add("root/", 0o700, nil)
	add("etc/passwd", 0o644, []byte("root:x:0:0::/root:/bin/sh\ndev:x:1234:1234::/home/dev:/bin/sh\n"))
	must(t, w.Close())
	name := "localhost/bakeoff-test:" + strings.ToLower(rand.Text())
	podman(t, archive.Bytes(), "import", "-", name)
	t.Cleanup(func() { podman(t, nil, "rmi", "--force", name) })
	return name
}

func TestContainers(t *testing.T) {
	// A build's steps need no network, and so none of the engine's plugins.
	settings := t.TempDir() + "/containers.conf"
	write(t, settings, "[containers]\nnetns = \"host\"\n")
	t.Setenv("CONTAINERS_CONF", settings)
	t.Setenv("SOME_API_KEY", "sk-secret")
	base := importImage(t)
	for name, test := range map[string]func(world){
		"endings": testEndings, "limits": testLimits, "kill": testKill, "services": testServices, "files": testFiles,
		"loopback": testLoopback, "offline": testOffline, "secrets": testContainerSecrets, "node": testHostNode,
		"crash": func(w world) { testCrash(w, base) }, "build": func(w world) { testBuild(w, base) },
		"leftover": func(w world) { testLeftover(w, base) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var temp string
			t.Cleanup(func() {
				if left := podman(t, nil, "ps", "--all", "--format", "{{.Labels}}"); strings.Contains(left, temp) {
					t.Errorf("containers are left: %s", left)
				}
			})
			w := newWorld(t, sandbox.Container)
			temp, w.image = w.temp, &sandbox.Image{Name: base}
			test(w)
		})
	}
}

func testContainerSecrets(w world) {
	b := w.box(sandbox.Spec{ReadOnly: []string{w.dir}})
	b.prints(`cat "$CAMPAIGN/data/file"`, "secret of data/file")
	b.cannot(`cat "$CAMPAIGN/tasks/a/verify.sh"`, `cat "$CAMPAIGN/results/trial.json"`, `: >"$CAMPAIGN/new"`,
		"env | grep sk-secret", "ls /proc/1/fd/*/", "cat /proc/1/environ")
	b.can(`kill -TERM 1; kill -QUIT 1; mkdir /tests; echo forged >/tests/verify.sh; echo planted >/tests/conftest.py`)
	grader := shell(`cat /tests/* "$CAMPAIGN/tasks/b/verify.sh"`)
	grader.Reveal = []sandbox.Mount{{Path: w.dir + "/tasks/a", At: "/tests"}, {Path: w.dir + "/tasks/b"}}
	if r := b.run(grader); string(r.Stdout) != "secret of tasks/a/verify.sh\nsecret of tasks/b/verify.sh\n" {
		w.Errorf("the grader %s: %s", r, r.Stdout)
	}
	b.cannot("cat /tests/verify.sh", `cat "$CAMPAIGN/tasks/b/verify.sh"`)

	b = w.box(sandbox.Spec{Writable: []string{w.dir + "/data"}})
	grader.Reveal = []sandbox.Mount{{Path: w.dir}}
	if _, err := b.Run(w.Context(), grader); err == nil {
		w.Error("a copy covered an allowed folder")
	}
	b.prints(`cat "$CAMPAIGN/data/file"`, "secret of data/file")
}

// testHostNode runs a Node package of the host in an image that has no Node.
func testHostNode(w world) {
	modules := w.TempDir() + "/node_modules"
	write(w.T, modules+"/dependency/index.js", `module.exports = "from the host"`)
	write(w.T, modules+"/cli/main.js", "#!/usr/bin/env node\nconsole.log(require('dependency'))")
	cli := modules + "/cli/main.js"
	b := w.box(sandbox.Spec{Programs: []string{cli}})
	if r := b.run(sandbox.Command{Args: []string{cli}}); string(r.Stdout) != "from the host\n" {
		w.Errorf("it %s: %s", r, r.Stderr)
	}
	b.prints(cli, "from the host")
	b.cannot("ls /usr/share")
}

func testBuild(w world, base string) {
	dir := w.TempDir()
	write(w.T, dir+"/given", "given")
	write(w.T, dir+"/start", "#!/bin/sh\necho started >/tmp/service; exec \"$@\"")
	write(w.T, dir+"/Dockerfile", "FROM "+base+`
COPY given /app/sub/given
COPY start /start
RUN mkdir -p /home/dev && chown -R 1234 /home/dev /app/sub && echo built >/app/roots
ENV FROM_IMAGE=yes
WORKDIR /app
USER dev
ENTRYPOINT ["/start"]
`)
	image := &sandbox.Image{Dockerfile: dir + "/Dockerfile", Digest: rand.Text(), Folders: []string{"/logs/verifier"}}
	b := w.box(sandbox.Spec{Image: image, Limits: sandbox.Limits{CPUs: 0.5, Memory: 256 << 20}})
	_, id, _ := strings.Cut(b.String(), "image ")
	defer func() { podman(w.T, nil, "rmi", "--force", id[:12]) }()
	if !strings.HasSuffix(b.String(), "0.5 CPUs, 256 MB)") {
		w.Errorf("the record says %q", b)
	}
	if got, err := os.ReadFile(b.Dir() + "/sub/given"); string(got) != "given" {
		w.Errorf("the workspace on the host holds %q, %v", got, err)
	}
	write(w.T, b.Dir()+"/AGENTS.md", "instructions")
	b.prints(`until [ -s /tmp/service ]; do sleep 0.01; done; echo $PWD $HOME $FROM_IMAGE $(id -u) $(stat -c %u roots sub/given AGENTS.md)`,
		"/app /home/dev yes 1234 0 1234 1234")
	must(w.T, b.WriteFile(w.Context(), "written", nil))
	b.can("echo more >>written; echo 1 >/logs/verifier/reward.txt")
	root := shell("echo $(id -u) $HOME")
	root.User = "root"
	if r := b.run(root); string(r.Stdout) != "0 /root\n" {
		w.Errorf("as root it printed %q", r.Stdout)
	}
	kept := w.TempDir() + "/kept"
	must(w.T, errors.Join(b.Kill(), os.Rename(b.Dir(), kept), b.Close()))
	eventually(w.T, "the container is removed", func() bool { return podman(w.T, nil, "ps", "--all", "--quiet", "--filter=ancestor="+id[:12]) == "" })
	if got, err := os.ReadFile(kept + "/written"); string(got) != "more\n" {
		w.Errorf("the kept workspace holds %q, %v", got, err)
	}

	// The same digest is not built again, so the Dockerfile is not even read.
	must(w.T, os.Remove(image.Dockerfile))
	next, err := sandbox.Open(w.Context(), sandbox.Config{Mode: sandbox.Container, TempDir: w.temp, Engine: "podman"})
	must(w.T, err)
	defer next.Close()
	must(w.T, next.Prepare(w.Context(), image))
	write(w.T, dir+"/Dockerfile", "FROM "+base+"\nRUN echo no such package; exit 7\n")
	if err := next.Prepare(w.Context(), &sandbox.Image{Dockerfile: image.Dockerfile}); err == nil || !strings.Contains(err.Error(), "no such package") {
		w.Errorf("a failed build gave %v", err)
	}
}

// testLeftover stands for a crash between making a container and starting it.
func testLeftover(w world, base string) {
	live := w.box(sandbox.Spec{})
	name := filepath.Base(filepath.Dir(filepath.Dir(live.Dir()))) + "-" + filepath.Base(filepath.Dir(live.Dir()))
	owner := podman(w.T, nil, "inspect", "--format", `{{index .Config.Labels "bakeoff.owner"}}`, name)
	crashed := w.temp + "/crashed"
	podman(w.T, nil, "create", "--network=none", "--label=bakeoff.owner="+owner, "--label=bakeoff.run="+crashed, base, "sh")
	next, err := sandbox.Open(w.Context(), sandbox.Config{Mode: sandbox.Container, TempDir: w.temp, Engine: "podman"})
	must(w.T, err)
	must(w.T, next.Close())
	if left := podman(w.T, nil, "ps", "--all", "--quiet", "--filter=label=bakeoff.run="+crashed); left != "" {
		w.Errorf("container %s is left", left)
	}
	live.can("true")
}
