package test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func (m *machine) mount(source, target, kind string, flags uintptr, options string) {
	m.t.Helper()
	requireIsolation(m.t)
	must(m.t, syscall.Mount(source, target, kind, flags, options))
	m.t.Cleanup(func() { _ = syscall.Unmount(target, syscall.MNT_DETACH) })
}

// fullDisk moves a file or a folder to a disk of its own, which is full until free is called.
func (m *machine) fullDisk(path string) (free func()) {
	m.t.Helper()
	disk, err := os.MkdirTemp(m.root, "disk")
	must(m.t, err)
	m.mount("tmpfs", disk, "tmpfs", 0, "size=1m")
	moved, filler := filepath.Join(disk, "moved"), filepath.Join(disk, "filler")
	(&project{m, m.root}).start("cp", "-a", path, moved).exits(0)
	m.mount(moved, path, "", syscall.MS_BIND, "")
	if err := os.WriteFile(filler, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		m.t.Fatalf("filling the disk: %v", err)
	}
	return func() { must(m.t, os.Remove(filler)) }
}

// readOnly puts a file or a folder on a read-only file system until undo is called.
func (m *machine) readOnly(path string) (undo func()) {
	m.t.Helper()
	m.mount(path, path, "", syscall.MS_BIND, "")
	must(m.t, syscall.Mount("", path, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	return func() { must(m.t, syscall.Unmount(path, 0)) }
}

// pendingChange returns a project whose next apply makes every file some pages longer, and what that apply should leave.
func pendingChange(t *testing.T) (*project, servers) {
	t.Helper()
	p := newMachine(t).newProject("shop")
	unmanaged := everywhere("theirs", "unmanaged")
	p.byHand(unmanaged)
	p.declare(everywhere("old", "changed", "dropped"))
	p.apply()
	next := everywhere("new", "changed")
	for i := range 4 * os.Getpagesize() / 64 {
		next[address{scopes[i%3], fmt.Sprintf("%s-%d", strings.Repeat("long", 12), i)}] = "new"
	}
	p.declare(next)
	return p, next.with(unmanaged)
}

// A file that is mounted singly is written in place, so a full disk stops it only when
// others have been replaced already. The records come last of all.
func TestFailingDiskLeavesEveryFileAsItWas(t *testing.T) {
	places := map[string]func(*project) string{
		"home":         func(p *project) string { return p.home },
		"project":      func(p *project) string { return p.dir },
		"state":        func(p *project) string { return p.state("") },
		"backups":      func(p *project) string { return p.state("backups") },
		"claude.json":  func(p *project) string { return p.claudeState() },
		"mcp.json":     func(p *project) string { return p.path(".mcp.json") },
		"mcpform.lock": func(p *project) string { return p.path("mcpform.lock") },
		"ledger":       func(p *project) string { return p.state("ledger.json") },
	}
	faults := []struct {
		name, message string
		cause         func(p *project, path string) (mend func())
	}{
		{"full", "no space left", (*project).fullDisk},
		{"read-only", "read-only file system", (*project).readOnly},
	}
	for _, fault := range faults {
		for name, place := range places {
			t.Run(fault.name+"_"+name, func(t *testing.T) {
				isolated(t, func() {
					p, want := pendingChange(t)
					mend := fault.cause(p, place(p))
					before := p.files()
					p.mcpform("apply", "-y").fails(fault.message)
					same(t, "files after the failure", before, p.files())
					mend()
					p.apply()
					same(t, "entries", want, p.found())
				})
			})
		}
	}
}

func TestReadOnlyAfterAnotherFileIsReplaced(t *testing.T) {
	isolated(t, func() {
		p, want := pendingChange(t)
		before := p.files()
		apply, release := p.stalledApply()
		mend := p.readOnly(p.claudeState())
		release()
		apply.fails(".claude.json", "read-only file system")
		same(t, "files after the failure", before, p.files())
		mend()
		p.apply()
		same(t, "entries", want, p.found())
	})
}

func TestSinglyMountedFileIsWrittenInPlaceAndRecovered(t *testing.T) {
	isolated(t, func() {
		p, want := pendingChange(t)
		file, host := p.claudeState(), filepath.Join(p.root, "host.json")
		before, entries := read(t, file), p.found()
		write(t, host, before)
		p.mount(host, file, "", syscall.MS_BIND, "")
		p.apply()
		same(t, "entries", want, p.found())
		same(t, "the file outside the container", read(t, file), read(t, host))

		must(t, os.Truncate(file, int64(len(before)/2)))
		p.mcpform("apply", "-y").fails(".claude.json")
		p.mcpform("restore", "--whole-file", "-y").exits(0)
		same(t, "the recovered file", before, read(t, host))
		same(t, "recovered entries", entries, p.found())
		p.apply()
		same(t, "entries after the next apply", want, p.found())
	})
}
