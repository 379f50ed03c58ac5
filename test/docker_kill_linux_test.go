package test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const stubbornArgs = `args = ["-ignore-signals", "-ignore-eof"]`

// emptiesInTime requires that no container passes the filters within the five seconds that are promised.
func (p *project) emptiesInTime(filters ...string) {
	p.t.Helper()
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		late, left := time.Now().After(deadline), p.containers(filters...)
		if len(left) == 0 {
			return
		}
		if late {
			p.t.Fatalf("containers are left after 5 s:\n%s", p.docker("ps", "--all"))
		}
	}
}

// orphan kills a launcher, and first the process that would clean up after it.
func (c *peer) orphan() {
	c.t.Helper()
	reapers := slices.DeleteFunc(descendants(c.t, c.cmd.Process.Pid), func(pid int) bool {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		return !strings.Contains(string(line), "__reaper")
	})
	same(c.t, "reapers", 1, len(reapers))
	must(c.t, c.cmd.Process.Signal(syscall.SIGSTOP))
	must(c.t, syscall.Kill(reapers[0], syscall.SIGKILL))
	c.kill()
}

func TestDockerLeavesNothingBehind(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		program, err := binary()
		must(t, err)

		e.scenario("20 killed launchers", func(t *testing.T, p *project) {
			p.configure(dockerBlock("box", fixtureImage, stubbornArgs))
			p.apply()
			for range 5 {
				clients := []*peer{p.open("box"), p.open("box"), p.open("box"), p.open("box")}
				same(t, "containers", len(clients), len(p.containers()))
				for _, c := range clients {
					must(t, c.cmd.Process.Kill())
				}
				p.emptiesInTime()
			}
			p.settled()
		})

		e.scenario("other ends", func(t *testing.T, p *project) {
			p.configure(dockerBlock("box", fixtureImage, stubbornArgs))
			p.apply()
			entry := p.launcherEntry("box")
			group := p.command(program, entry.Args...)
			group.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			newPeer(t, group, entry.Env)
			terminated, interrupted, left := p.open("box"), p.open("box"), p.open("box")
			must(t, syscall.Kill(-group.Process.Pid, syscall.SIGKILL))
			must(t, terminated.cmd.Process.Signal(syscall.SIGTERM))
			must(t, interrupted.cmd.Process.Signal(syscall.SIGINT))
			must(t, left.in.Close())
			p.emptiesInTime()
		})

		e.scenario("killed while starting", func(t *testing.T, p *project) {
			p.configure(dockerBlock("box", fixtureImage, stubbornArgs))
			p.apply()
			for wait := 10 * time.Millisecond; wait < 400*time.Millisecond; wait += wait / 2 {
				cmd := p.command(program, p.launcherEntry("box").Args...)
				_, err := cmd.StdinPipe()
				must(t, err)
				must(t, cmd.Start())
				time.Sleep(wait)
				must(t, cmd.Process.Kill())
				_ = cmd.Wait()
			}
			waitFor(t, "the reapers to end", func() bool { return !strings.Contains(commandLines(), "__reaper") })
			p.emptiesInTime()
		})

		e.scenario("orphans", func(t *testing.T, p *project) {
			p.configure(dockerBlock("box", fixtureImage, stubbornArgs))
			p.apply()
			p.docker("run", "--detach", "--name", "mcpform-box", fixtureImage, "-idle")
			inUse := p.open("box")
			stay := p.containers()
			p.settled()
			p.open("box").orphan()
			same(t, "containers with the orphan", len(stay)+1, len(p.containers()))
			p.plans("delete box")
			p.apply()
			same(t, "containers", stay, p.containers())
			p.mcpform("destroy", "-y").exits(0)
			same(t, "containers after destroy", stay, p.containers())
			inUse.echoes("still here")
		})
	})
}
