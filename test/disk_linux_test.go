package test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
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
func TestFaultFailingDiskLeavesEveryFileAsItWas(t *testing.T) {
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

func TestFaultReadOnlyAfterAnotherFileIsReplaced(t *testing.T) {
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

func TestFaultSinglyMountedFileIsWrittenInPlaceAndRecovered(t *testing.T) {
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

// diskFault is a way in which a step fails. A lasting one also fails all later steps, and so the way back.
type diskFault struct {
	name    string
	errno   syscall.Errno
	lasting bool
}

// failAt runs an apply in which a step fails, the nth time that it is taken.
func (f *fleet) failAt(t *testing.T, at writeStep, nth int, fault diskFault) (apply *process, met bool) {
	t.Helper()
	apply = f.stepped(t, func(_ *process, step writeStep) syscall.Errno {
		if step == at {
			if nth--; nth == 0 {
				return fault.errno
			}
		}
		if nth <= 0 && fault.lasting && (fault.errno != syscall.ENOSPC || step.call != "remove") {
			return fault.errno
		}
		return 0
	}, "apply", "-y")
	return apply, nth <= 0
}

// outside leaves out the state folder, in which a failure may leave a key or a folder.
func (f *fleet) outside(files map[string]string) map[string]string {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(path, file string) bool { return strings.HasPrefix(path, f.state("")) || file[0] == 'd' })
	return files
}

func TestFaultFailureAtEachStep(t *testing.T) {
	faults := []diskFault{{"once", syscall.EIO, false}, {"full", syscall.ENOSPC, true}, {"read-only", syscall.EROFS, true}}
	some := slices.Concat(shelves[:3], shelves[5:6])
	wanted := stockOf(some, "new", "changed", "added")
	outcomes := newTally(t, "failed steps")
	for name, was := range map[string]stock{"first": nil, "later": stockOf(some, "old", "changed", "dropped")} {
		prepare := func(t *testing.T) *fleet {
			f := newFleet(t, shelves[:3])
			if was != nil {
				f.order(was)
				f.mcpform("apply", "-y").exits(0)
			}
			f.order(wanted)
			return f
		}
		var steps []writeStep
		prepare(t).stepped(t, func(_ *process, step writeStep) syscall.Errno { steps = append(steps, step); return 0 }, "apply", "-y").exits(0)
		slices.SortFunc(steps, func(a, b writeStep) int { return strings.Compare(a.String(), b.String()) })
		t.Logf("the %s apply has %d steps that write", name, len(steps))
		all := len(steps) * len(faults)
		for _, i := range rand.New(rand.NewPCG(*seed, 0)).Perm(all)[:rounds(15, all)] {
			step, fault := steps[i/len(faults)], faults[i%len(faults)]
			nth := 1 + i/len(faults) - slices.Index(steps, step)
			t.Run(strings.ReplaceAll(fmt.Sprint(name, " ", fault.name, " ", step, " ", nth), "/", ","), func(t *testing.T) {
				t.Parallel()
				f := prepare(t)
				before := f.files()
				apply, met := f.failAt(t, step, nth, fault)
				replaced, _ := f.requireWhole(before, was, wanted)
				switch message := apply.stderr.String(); {
				case !met:
					// Which of two writers makes a folder varies.
					same(t, "a step that was not taken", "mkdir", step.call)
					outcomes.add("not taken")
				case apply.wait() == 0:
					same(t, "entries after a failure that does not matter", wanted, f.managed())
					outcomes.add("the apply was finished all the same")
				case replaced > 0 || strings.Contains(message, "could not be put back"):
					same(t, "the fault lasts", true, fault.lasting)
					apply.fails(fault.errno.Error(), "could not be put back")
					outcomes.add("it said what could not be put back")
				default:
					apply.fails(fault.errno.Error())
					after := f.outside(f.files())
					maps.DeleteFunc(after, func(path, _ string) bool { return fault.errno == syscall.EROFS && strings.Contains(path, ".mcpform-") })
					same(t, "files after the failure", f.outside(before), after)
					outcomes.add("every file was as before")
				}
				f.converges([]stock{wanted, was}[i%2])
				f.empties()
			})
		}
	}
}
