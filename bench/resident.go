package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// restTime is how long a launcher is left alone before it counts as at rest.
const restTime = 4 * time.Second

// A resident is the memory that one process holds.
type resident struct {
	name  string
	bytes int64
}

// restAfter measures the launcher's memory once a message of some size has gone to the server and back.
func restAfter(size int) setUp {
	return func(ctx context.Context, s *stage) error {
		if runtime.GOOS != "linux" {
			return nil
		}
		e, err := s.launcherEntry(ctx, s.fixtureBlock("launcher = true"))
		if err != nil {
			return err
		}
		c, err := s.box.spawn(ctx, e)
		if err != nil {
			return err
		}
		defer c.stop()
		server, err := c.call("pid", object{})
		if err != nil {
			return err
		}
		message := strings.Repeat("x", size)
		if err := c.expect("echo", object{"message": message}, message); err != nil {
			return err
		}
		time.Sleep(restTime)
		if s.residents, err = residents(strconv.Itoa(c.pid), server); err != nil {
			return err
		}
		return answers(c)
	}
}

// residents returns the launcher, then each process between it and the server.
func residents(launcherPID, serverPID string) ([]resident, error) {
	var found []resident
	for pid := serverPID; pid != launcherPID; {
		parent, err := processStatus(pid, "PPid")
		if err != nil {
			return nil, err
		}
		pid = strconv.FormatInt(parent, 10)
		kibibytes, err := processStatus(pid, "VmRSS")
		if err != nil {
			return nil, fmt.Errorf("looking for the launcher above the server: %w", err)
		}
		found = slices.Insert(found, 0, resident{"keeper", kibibytes * 1024})
	}
	if found == nil {
		return nil, errors.New("no launcher stands before the server")
	}
	found[0].name = "launcher"
	return found, nil
}

// processStatus returns a number from Linux's account of a process.
func processStatus(pid, field string) (n int64, err error) {
	data, err := os.ReadFile("/proc/" + pid + "/status")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(data), "\n"+field+":")
	_, err = fmt.Sscan(rest, &n)
	return n, err
}
