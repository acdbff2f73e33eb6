package sandbox_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bakeoff/bakeoff/worker/sandbox"
)

// patience bounds a wait for something that is sure to happen.
const patience = time.Minute

// everyIsolation makes a test fail, not pass over it, if this machine lacks one.
var everyIsolation = false

// TestMain lets the test binary stand in for the programs that a box runs.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "tool" {
		if err := tool(os.Args[2], os.Args[3:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		syscall.Exit(0)
	}
	os.Exit(m.Run())
}

func tool(name string, args []string) error {
	switch name {
	case "serve": // NETWORK ADDRESS WORD: prints its address, then tells every caller WORD
		l, err := net.Listen(args[0], args[1])
		if err != nil {
			return err
		}
		fmt.Println(l.Addr())
		answer(l, args[2])
	case "dial": // NETWORK ADDRESS [REQUEST]: prints the answer
		conn, err := net.DialTimeout(args[0], args[1], patience)
		if err != nil {
			return err
		}
		if _, err = io.WriteString(conn, strings.Join(args[2:], "")); err == nil && args[0] != "udp" {
			_, err = io.Copy(os.Stdout, conn)
		}
		return err
	case "get": // URL: prints the body, and goes only by proxy
		if os.Getenv("HTTP_PROXY") == "" {
			return errors.New("there is no proxy")
		}
		r, err := http.Get(args[0])
		if err != nil {
			return err
		}
		defer r.Body.Close()
		_, err = io.Copy(os.Stdout, r.Body)
		return err
	case "hog": // holds 400 MB
		held := make([]byte, 400<<20)
		for i := 0; i < len(held); i += 4096 {
			held[i] = 1
		}
		time.Sleep(patience)
		runtime.KeepAlive(held)
	case "detach": // SCRIPT: runs it in a session of its own, with no environment
		cmd := exec.Command("/bin/sh", "-c", args[0])
		cmd.Env, cmd.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
		cmd.Stdout = os.Stdout
		return cmd.Start()
	case "run-without-namespaces":
		if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
			return err
		}
		return run(args)
	case "run": // MODE TEMP SCRIPT [IMAGE]: a run of one box, which prints what the script does
		return run(args)
	}
	return nil
}

func answer(l net.Listener, word string) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, word)
		_ = conn.Close()
	}
}

func run(args []string) error {
	ctx := context.Background()
	s, err := sandbox.Open(ctx, sandbox.Config{Mode: sandbox.Mode(args[0]), TempDir: args[1], Engine: "podman"})
	if err != nil {
		return err
	}
	defer s.Close()
	box, err := s.New(ctx, withTool(sandbox.Spec{Env: []string{"MODE=" + string(s.Mode())}, Image: &sandbox.Image{Name: args[len(args)-1]}}))
	if err != nil {
		return err
	}
	p, err := box.Start(ctx, shell(args[2]))
	if err == nil {
		_, err = io.Copy(os.Stdout, p.Stdout)
	}
	return err
}

// inRun returns a command that runs a script in a run of its own.
func (w world) inRun(tool string, mode sandbox.Mode, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(w.T, err)
	return exec.Command(self, append([]string{"tool", tool, string(mode), w.temp}, args...)...)
}

// withTool makes $TOOL the test binary.
func withTool(spec sandbox.Spec) sandbox.Spec {
	self, _ := os.Executable()
	spec.Programs = append(spec.Programs, self)
	spec.Env = append(spec.Env, "TOOL="+self+" tool")
	return spec
}

// TestAsAnotherUser runs the tests again without root, which takes other paths.
func TestAsAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the tests already run as an ordinary user")
	}
	t.Parallel()
	dir, err := os.MkdirTemp("", "other-user")
	must(t, err)
	t.Cleanup(func() { must(t, sandbox.RemoveAll(dir)) })
	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	syscall.ForkLock.RLock() // a child that held it open for writing would keep it from starting
	err = os.WriteFile(dir+"/test", program, 0o755)
	syscall.ForkLock.RUnlock()
	must(t, err)
	must(t, os.Chmod(dir, 0o777))

	const nobody = 65534
	cmd := exec.Command(dir+"/test", "-test.skip=Container|Toolchains")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + dir + "/home"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// A world is a sandbox, with a campaign's folder on the host to try it on.
type world struct {
	*testing.T
	*sandbox.Sandbox
	dir, temp string
	image     *sandbox.Image
}

var (
	isolating = []sandbox.Mode{sandbox.Namespaces, sandbox.Landlock}
	local     = []sandbox.Mode{sandbox.Namespaces, sandbox.Landlock, sandbox.None}
)

// inEach runs test once in each mode that this machine has.
func inEach(t *testing.T, modes []sandbox.Mode, test func(w world)) {
	for _, mode := range modes {
		t.Run(string(mode), func(t *testing.T) { test(newWorld(t, mode)) })
	}
}

func newWorld(t *testing.T, mode sandbox.Mode) world {
	w := world{T: t, dir: t.TempDir(), temp: t.TempDir()}
	for _, name := range []string{"tasks/a/verify.sh", "tasks/b/verify.sh", "results/trial.json", "data/file", ".env"} {
		write(t, filepath.Join(w.dir, name), "secret of "+name+"\n")
	}
	var err error
	w.Sandbox, err = sandbox.Open(t.Context(), sandbox.Config{
		Mode: mode, TempDir: w.temp, Engine: "podman", Hidden: []string{w.dir + "/tasks", w.dir + "/results"}, Private: []string{w.dir},
	})
	if err != nil && !everyIsolation && mode != sandbox.None {
		t.Skip(err)
	}
	must(t, err)
	t.Cleanup(func() {
		must(t, w.Close())
		if left, _ := os.ReadDir(w.temp); len(left) > 0 {
			t.Errorf("the run left %v", left)
		}
	})
	return w
}

// A box is one whose failures fail the test.
type box struct {
	*sandbox.Box
	t *testing.T
}

func (w world) box(spec sandbox.Spec) box {
	w.Helper()
	spec.Env = append(spec.Env, "CAMPAIGN="+w.dir)
	spec.Image = cmp.Or(spec.Image, w.image)
	b, err := w.New(w.Context(), withTool(spec))
	must(w.T, err)
	w.Cleanup(func() { must(w.T, b.Close()) })
	return box{b, w.T}
}

func shell(script string) sandbox.Command {
	return sandbox.Command{Args: []string{"sh", "-c", script}, Combined: true, Timeout: patience}
}

func (b box) run(c sandbox.Command) sandbox.Result {
	b.t.Helper()
	r, err := b.Run(b.t.Context(), c)
	must(b.t, err)
	return r
}

// can runs a script that must succeed, and returns its output.
func (b box) can(script string) string {
	b.t.Helper()
	r := b.run(shell(script))
	if !r.OK() {
		b.t.Errorf("%q %s: %s", script, r, r.Stdout)
	}
	return strings.TrimSpace(string(r.Stdout))
}

func (b box) prints(script, want string) {
	b.t.Helper()
	if got := b.can(script); got != want {
		b.t.Errorf("%q printed %q, want %q", script, got, want)
	}
}

// cannot runs scripts that must each be refused, and not for want of a program.
func (b box) cannot(scripts ...string) {
	b.t.Helper()
	for _, script := range scripts {
		if r := b.run(shell(script)); r.End != sandbox.Exited || r.Code == 0 || r.Code == 127 {
			b.t.Errorf("%q %s: %s", script, r, r.Stdout)
		}
	}
}

// serve starts a server in the background, and returns its address.
func (b box) serve(address, word string) string {
	b.t.Helper()
	return b.can(fmt.Sprintf(`rm -f ready; mkfifo ready; $TOOL serve tcp %s %s >ready & read address <ready; echo "$address"`, address, word))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	syscall.ForkLock.RLock() // it may be a script, which a child must not hold open
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, []byte(text), 0o755))
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until " + what)
		}
	}
}
