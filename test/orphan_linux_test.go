package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// parentOf returns a process's parent, or 0 if the process has ended.
func parentOf(pid int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
	if len(fields) < 2 || fields[0] == "Z" {
		return 0
	}
	parent, _ := strconv.Atoi(fields[1])
	return parent
}

func (r *process) children() (pids []int) {
	entries, err := os.ReadDir("/proc")
	must(r.t, err)
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && parentOf(pid) == r.cmd.Process.Pid {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (r *process) takesItsChildrenAlong(count int) {
	r.t.Helper()
	children := r.children()
	same(r.t, "children", count, len(children))
	r.kill()
	for _, pid := range children {
		waitFor(r.t, fmt.Sprintf("provider %d to end", pid), func() bool { return parentOf(pid) == 0 })
	}
}

func TestBuiltInProvidersEndWithAKilledParent(t *testing.T) {
	p := newMachine(t).newProject("shop")
	p.declare(everywhere("true", "one"))
	apply, _ := p.stalledApply()
	apply.takesItsChildrenAlong(1)
}

func TestHungProviderEndsWithAKilledParent(t *testing.T) {
	p := newMachine(t).newProject("shop")
	provider := filepath.Join(p.home, ".config/mcpform/plugins/mcpform-provider-hung")
	write(t, provider, fmt.Sprintf("#!/bin/sh\necho yes >\"$HOME/started\"\nexec sleep %.0f\n", 2*patience.Seconds()))
	must(t, os.Chmod(provider, 0o755))
	write(t, p.path("mcpform.hcl"), `server "hung" "one" {}`)
	plan := p.mcpform("plan")
	waitFor(t, "the provider to start", func() bool { return !plan.running() || read(t, filepath.Join(p.home, "started")) != "" })
	plan.takesItsChildrenAlong(2)
}
