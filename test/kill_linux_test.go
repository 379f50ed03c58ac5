package test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

// killAtRandom kills an apply at a step that writes, or a moment after one. Most of a run is spent
// before the first write, so a kill at a random time would seldom fall between two of them.
func (f *fleet) killAtRandom(t *testing.T, random *rand.Rand) (at writeStep, killed bool) {
	t.Helper()
	// The steps are counted from the start, or from the rename of the journal or the ledger.
	start := random.IntN(5)
	from, left := []string{"", "journal.json", "journal.json", "journal.json", "ledger.json"}[start], random.IntN([]int{80, 50, 50, 50, 8}[start])
	counting := from == ""
	delay := time.Duration(random.IntN(2)*random.IntN(500)) * time.Microsecond
	apply := f.stepped(t, func(apply *process, step writeStep) syscall.Errno {
		if counting = counting || step.call == "rename" && strings.HasSuffix(step.path, from); !counting {
			return 0
		}
		if left--; left == -1 {
			if at = step; delay == 0 {
				_ = apply.cmd.Process.Kill()
			} else {
				time.AfterFunc(delay, func() { _ = apply.cmd.Process.Kill() })
			}
		}
		return 0
	}, "apply", "-y")
	if killed = apply.wait() == -1 && left < 0; !killed {
		apply.exits(0)
	}
	return at, killed
}

// killAndRecover kills some applies, of which each may meet another configuration and the remains of the last.
func killAndRecover(t *testing.T, random *rand.Rand, kills int, stages, calls *tally) {
	f := newFleet(t, someShelves(random))
	for kills > 0 {
		files, was, wanted := f.files(), f.managed(), randomStock(random)
		f.order(wanted)
		at, killed := f.killAtRandom(t, random)
		if !killed {
			f.holds(wanted)
			continue
		}
		kills--
		replaced, waiting := f.requireWhole(files, was, wanted)
		journal := read(t, f.state("journal.json")) != ""
		calls.add(at.call)
		switch {
		case replaced == 0 && !journal:
			stages.add("1 while staging")
		case replaced == 0:
			stages.add("2 with a journal, before any client's file")
		case waiting > 0:
			stages.add("3 between two clients' files")
		case journal:
			stages.add("4 after them, with the journal still there")
		default:
			stages.add("5 while clearing up")
		}
		next := random.IntN(7)
		trail := fmt.Sprintf("killed at %s, from %v to %v, and then case %d", at, was, wanted, next)
		t.Cleanup(func() {
			if t.Failed() {
				t.Log(trail)
			}
		})
		switch next {
		case 0:
			f.converges(wanted)
		case 1:
			f.converges(was)
		case 2:
			f.converges(randomStock(random))
		case 3:
			f.empties()
		case 4:
			// A backup of a killed apply may name entries that were never written.
			if f.mcpform("restore", "-y").wait() == 0 {
				f.managed()
			}
			f.converges(was)
		}
	}
	f.converges(randomStock(random))
	f.mcpform("backup", "list").exits(0)
	f.empties()
}

func TestFaultKillAtRandomPoints(t *testing.T) {
	const killsPerMachine = 10
	stages, calls := newTally(t, "kills by stage"), newTally(t, "kills by call")
	for i := range rounds(40, 1000) / killsPerMachine {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			killAndRecover(t, rand.New(rand.NewPCG(*seed, uint64(i))), killsPerMachine, stages, calls)
		})
	}
}
