package engine

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bakeoff/bakeoff/worker/sandbox/supervisor"
)

// threadsPerProcess turns a limit on processes into the engine's backstop,
// which counts threads.
const threadsPerProcess = 16

// A Container describes one to start.
type Container struct {
	Name  string
	Image *Image
	Loan  Loan
	// Workspace, Home and Socket are on the host. Workspace appears at Workdir,
	// and receives what the image has there.
	Workspace, Workdir, Home, Socket string

	HostNetwork bool
	Memory      int64
	Processes   int
	CPUs        float64
}

// Start starts a container with a supervisor as its first process, which calls
// the socket. The engine removes the container when that exits.
func (e *Engine) Start(ctx context.Context, c Container) error {
	self, err := selfLoan()
	if err != nil {
		return err
	}
	network := "none"
	if c.HostNetwork {
		network = "host"
	}
	const socket = supervisor.GuestDir + "/socket"
	args := []string{
		"run", "--detach", "--rm", "--name", c.Name, "--label", ownerLabel + "=" + e.owner, "--label", runLabel + "=" + e.run,
		"--network", network, "--user", "0:0", "--workdir", "/", "--no-healthcheck", "--init=false",
		"--security-opt", "label=disable", // or SELinux would refuse the mounts and the socket
		"--memory", fmt.Sprint(c.Memory), "--memory-swap", fmt.Sprint(c.Memory), "--pids-limit", fmt.Sprint(threadsPerProcess * (c.Processes + 1)),
		// Unlike a bind mount, a volume starts with what the image has at its place.
		mount("type=volume", "target="+c.Workdir, "volume-opt=type=none", "volume-opt=o=bind", "volume-opt=device="+c.Workspace),
		mount("type=bind", "source="+c.Home, "target="+supervisor.GuestHome),
		mount("type=bind", "source="+c.Socket, "target="+socket),
	}
	if c.CPUs > 0 {
		args = append(args, "--cpus", fmt.Sprint(c.CPUs))
	}
	if e.podman {
		args = append(args, "--http-proxy=false", "--stop-timeout=0") // the host's proxy may come with a password
	}
	for _, m := range slices.Concat(self.mounts, c.Loan.mounts) {
		args = append(args, m.flag(e.podman))
	}
	args = slices.Concat(args, e.ulimits(), []string{"--entrypoint", self.command[0], c.Image.ID}, self.command[1:], []string{supervisor.Argument, socket})
	_, err = e.output(ctx, commandTimeout, args...)
	return err
}

// mount words a --mount flag, which both engines read as a line of CSV.
func mount(fields ...string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields})
	return "--mount=" + strings.TrimSuffix(line.String(), "\n")
}

// ulimits keeps podman within this process's own limits. It would ask for more,
// and fail wherever it may not raise them, as inside another container. There
// it also lowers its own limit on processes to pid_max.
func (e *Engine) ulimits() []string {
	var files, processes unix.Rlimit
	if !e.podman || unix.Getrlimit(unix.RLIMIT_NOFILE, &files) != nil || unix.Getrlimit(unix.RLIMIT_NPROC, &processes) != nil {
		return nil
	}
	text, _ := os.ReadFile("/proc/sys/kernel/pid_max")
	pids, _ := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	return []string{
		fmt.Sprintf("--ulimit=nofile=%d:%[1]d", min(files.Max, 1<<20)),
		fmt.Sprintf("--ulimit=nproc=%d:%[1]d", min(uint64(processes.Max), cmp.Or(pids, 1<<15))), //nolint:unconvert // it is signed on BSD
	}
}

// A lentSelf is this program, as a container can run it.
type lentSelf struct {
	mounts  []bind
	command []string
}

var selfLoan = sync.OnceValues(func() (lentSelf, error) {
	exe, err := os.Executable()
	if err != nil {
		return lentSelf{}, err
	}
	const at, lib = supervisor.GuestDir + "/supervisor", supervisor.GuestDir + "/lib"
	self := lentSelf{mounts: []bind{{source: exe, target: at}}, command: []string{at}}
	// A build that is not static brings its own C library, as the image's may not do.
	loader, libraries := sharedLibraries(exe)
	if loader != "" {
		for _, path := range append(libraries, loader) {
			self.mounts = append(self.mounts, bind{source: path, target: filepath.Join(lib, filepath.Base(path))})
		}
		self.command = []string{filepath.Join(lib, filepath.Base(loader)), "--library-path", lib, at}
	}
	return self, nil
})
