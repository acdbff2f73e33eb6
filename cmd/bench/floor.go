package main

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/bakeoff/bakeoff/results"
)

// A floor is the time of the steps that no tool can leave out, done bare.

// floor times n jobs on some workers.
func (l *lab) floor(n, workers int, job func(i int) error) time.Duration {
	return l.clock(func() {
		var group errgroup.Group
		for w := range workers {
			group.Go(func() (err error) {
				for i := w; i < n && err == nil; i += workers {
					err = job(i)
				}
				return err
			})
		}
		check(group.Wait())
	})
}

func spawn(int) error { return exec.Command("/bin/sh", "-c", ":").Run() }

// spawnFloor is the time to start n shells.
func (l *lab) spawnFloor(n, workers int) time.Duration { return l.floor(n, workers, spawn) }

// trialFloor is the time of n trials that are only three model calls, a
// verifier and one durable write.
func (l *lab) trialFloor(n, workers int) time.Duration {
	l.write("floor/main.txt", "hello\n")
	l.write("floor/verify.sh", verifier)
	client := newClient()
	return l.floor(n, workers, func(i int) error {
		for range 3 {
			if err := ask(client, l.model.URL+"/v1", "dummy", "good", prompt); err != nil {
				return err
			}
		}
		verify := exec.Command("./verify.sh")
		verify.Dir = l.path("floor")
		if err := verify.Run(); err != nil {
			return err
		}
		return results.WriteFile(l.path(fmt.Sprint("floor/", i)), make([]byte, 2000))
	})
}

func newClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}}
}

// ask makes one model call.
func ask(client *http.Client, baseURL, key, model, text string) error {
	body := `{"model":"` + model + `","messages":[{"role":"user","content":"` + text + `"}]}`
	request, err := http.NewRequest(http.MethodPost, baseURL+"/chat/completions", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	_, err = fetch(client, request)
	return err
}

// fetch returns the body of a successful response.
func fetch(client *http.Client, request *http.Request) ([]byte, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %.200s", request.URL, response.Status, body)
	}
	return body, err
}

// warm reads a folder's files, which brings back any that left the page cache.
func (l *lab) warm(dir string) {
	once := *l
	once.options = &options{Runs: 1}
	once.readFloor(dir)
}

// statFloor is the time to list and stat the files under some paths, on every core.
func (l *lab) statFloor(paths ...string) time.Duration {
	return l.fileFloor(paths, func(path string, _ []byte) error { return unix.Lstat(path, new(unix.Stat_t)) })
}

// readFloor is the time to list and read them.
func (l *lab) readFloor(paths ...string) time.Duration {
	return l.fileFloor(paths, func(path string, buffer []byte) error {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		for n := len(buffer); n == len(buffer); {
			n, _ = unix.Read(fd, buffer)
		}
		return unix.Close(fd)
	})
}

func (l *lab) fileFloor(paths []string, touch func(path string, buffer []byte) error) time.Duration {
	var parts []string
	for _, path := range paths {
		if inside := l.glob(path + "/[^.]*"); inside != nil {
			parts = append(parts, inside...)
		} else {
			parts = append(parts, l.path(path))
		}
	}
	cores := runtime.NumCPU()
	buffers := make([][256 << 10]byte, cores)
	return l.floor(len(parts), cores, func(i int) error {
		return filepath.WalkDir(parts[i], func(path string, e fs.DirEntry, err error) error {
			if err != nil || e.IsDir() {
				return err
			}
			return touch(path, buffers[i%cores][:])
		})
	})
}

// copyFloor is the time to copy a folder and delete the copy, a file at a time.
func (l *lab) copyFloor(dir string) time.Duration {
	return l.clock(func() {
		check(os.CopyFS(l.path("copy"), os.DirFS(l.path(dir))))
		check(os.RemoveAll(l.path("copy")))
	})
}
