package test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"testing"
)

const secondImage = openRegistry + "/fixture:2"

func TestDockerServiceChanges(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		e.publish(secondImage, "VERSION=2")

		e.scenario("drift", func(t *testing.T, p *project) {
			const image = openRegistry + "/moving:latest"
			p.docker("tag", fixtureImage, image)
			p.configure(serviceBlock("web", image, 18080, "limits {\nmemory = \"64m\"\ncpus = 0.5\npids = 50\n}"))
			p.plans("create web")
			same(t, "containers after a plan", nil, p.containers())
			p.apply()
			same(t, "entry", map[string]any{"type": "http", "url": "http://127.0.0.1:18080/mcp"}, p.projectEntry("web"))
			c, files := p.container("web"), p.written()
			c.isHardened(t)
			same(t, "kind", "service", c.Config.Labels["mcpform.kind"])
			same(t, "ports", map[string][]portBinding{"8080/tcp": {{"127.0.0.1", "18080"}}}, c.HostConfig.PortBindings)

			mends := func(action, version string, kept bool) {
				t.Helper()
				p.plans(action + " web")
				p.apply()
				now := p.container("web")
				same(t, "the same container after "+action, kept, now.ID == c.ID)
				same(t, "limits", []int64{64 << 20, 5e8, 50}, []int64{now.HostConfig.Memory, now.HostConfig.NanoCPUs, now.HostConfig.PidsLimit})
				same(t, "version", version, serviceVariable(t, 18080, "VERSION"))
				same(t, "files", files[0], p.written()[0])
				c = now
			}
			p.docker("stop", c.ID)
			mends("start", "1", true)
			p.docker("pause", c.ID)
			mends("start", "1", true)
			p.docker("update", "--memory", "96m", "--memory-swap", "96m", c.ID)
			mends("update", "1", true)
			p.docker("update", "--cpus", "1", "--pids-limit", "99", c.ID)
			mends("update", "1", true)
			p.docker("rm", "--force", c.ID)
			mends("create", "1", false)
			e.build(image, "VERSION=moved")
			mends("replace", "moved", false)
		})

		e.scenario("changes", func(t *testing.T, p *project) {
			p.configure(serviceBlock("web", fixtureImage, 18080, `limits { memory = "64m" }`))
			p.apply()
			before, entry := p.container("web"), p.projectEntry("web")
			p.reconfigure("64m", "256m")
			p.plans("update web")
			p.apply()
			after := p.container("web")
			same(t, "start after an update", before.State, after.State)
			same(t, "memory", 256<<20, after.HostConfig.Memory)

			p.reconfigure(`limits { memory = "256m" }`, "")
			p.plans("replace web")
			p.apply()
			same(t, "memory", 0, p.container("web").HostConfig.Memory)

			p.reconfigure(fixtureImage, secondImage)
			p.plans("replace web")
			p.apply()
			same(t, "version", "2", serviceVariable(t, 18080, "VERSION"))
			same(t, "entry", entry, p.projectEntry("web"))
			p.mcpform("restore", "-y").exits(0)
			same(t, "version after restore", "1", serviceVariable(t, 18080, "VERSION"))

			p.configure()
			p.plans("delete web")
			p.apply()
			same(t, "containers with no block", nil, p.containers())
			same(t, "entry with no block", nil, p.projectEntry("web"))
		})

		e.scenario("failed upgrade", func(t *testing.T, p *project) {
			p.configure(serviceBlock("web", fixtureImage, 18080), serviceBlock("api", fixtureImage, 18081))
			p.apply()
			ids, files := p.containers(), p.written()
			for flags, phrase := range map[string]string{`"-fail", "no database"`: "no database", `"-idle"`: "web"} {
				p.configure(everywhere("true", "new").hcl(), serviceBlock("api", secondImage, 18081),
					dockerBlock("web", secondImage, "args = ["+flags+"]", "service {\nport = 8080\nhost_port = 18080\nstart_timeout = \"2s\"\n}"))
				p.mcpform("apply", "-y").fails("web", phrase)
				same(t, "containers", ids, p.containers())
				same(t, "versions", "1 1", serviceVariable(t, 18080, "VERSION")+" "+serviceVariable(t, 18081, "VERSION"))
				same(t, "files", files, p.written())
			}
			p.configure(serviceBlock("web", fixtureImage, 18080), serviceBlock("api", fixtureImage, 18081))
			p.settled()
		})

		e.scenario("URL only once it answers", func(t *testing.T, p *project) {
			p.configure(serviceBlock("web", fixtureImage, 18080))
			p.reconfigure(`"-listen"`, `"-delay", "1s", "-listen"`)
			apply := p.mcpform("apply", "-y")
			waitFor(t, "the entry", func() bool { return !apply.running() || read(t, p.path(".mcp.json")) != "" })
			same(t, "version", "1", serviceVariable(t, 18080, "VERSION"))
			apply.exits(0)
			p.settled()
		})

		e.scenario("interrupted", func(t *testing.T, p *project) {
			p.configure(serviceBlock("web", fixtureImage, 18080))
			p.apply()
			ids, files := p.containers(), p.written()
			// Neither ever answers, so both run only if they are started side by side.
			p.configure(dockerBlock("web", secondImage, `args = ["-idle"]`, "service { port = 18080 }"), dockerBlock("api", secondImage, `args = ["-idle"]`, "service { port = 18081 }"))
			apply := p.mcpform("apply", "-y")
			waitFor(t, "both to run", func() bool { return !apply.running() || len(p.containers("status=running")) == 2 })
			must(t, apply.cmd.Process.Signal(os.Interrupt))
			apply.fails("interrupted")
			same(t, "containers", ids, p.containers())
			same(t, "version", "1", serviceVariable(t, 18080, "VERSION"))
			same(t, "files", files, p.written())
		})

		e.scenario("port taken", func(t *testing.T, p *project) {
			listener, err := net.Listen("tcp", "127.0.0.1:18080")
			must(t, err)
			defer listener.Close()
			theirs := p.docker("run", "--detach", "--publish", "127.0.0.1:18081:8080", fixtureImage, "-listen", ":8080")
			for _, port := range []int{18080, 18081} {
				p.configure(serviceBlock("web", fixtureImage, port))
				p.mcpform("apply", "-y").fails(fmt.Sprint(port), "host_port")
				same(t, "containers", []string{theirs}, p.containers())
				same(t, "files", []string{"", "", ""}, p.written())
			}
		})
	})
}

func TestDockerServiceLife(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		e.scenario("destroy and restore", func(t *testing.T, p *project) {
			neighbour := p.newProject("neighbour")
			neighbour.configure(serviceBlock("web", fixtureImage, 18090))
			neighbour.apply()
			p.docker("run", "--detach", "--name", "web", fixtureImage, "-idle")
			p.docker("create", "--volume", "theirs:/data", fixtureImage)
			theirs := p.containers()

			p.setSecret("token", "first-0cc175b9")
			p.configure(serviceBlock("web", fixtureImage, 18080, `mounts = ["ours:/data:rw"]`, `env = { TOKEN = secret("token") }`))
			p.plans("create web")
			p.apply()
			callService(t, 18080, "write_file", `{"path":"/data/note","text":"kept"}`)
			entry := p.projectEntry("web")
			p.mcpform("destroy", "-y").exits(0)
			same(t, "containers after destroy", theirs, p.containers())
			same(t, "entry after destroy", nil, p.projectEntry("web"))
			same(t, "volumes", "ours\ntheirs", p.docker("volume", "ls", "--quiet"))

			p.mcpform("restore", "-y").exits(0)
			p.settled()
			same(t, "entry after restore", entry, p.projectEntry("web"))
			same(t, "the volume's file", "kept", callService(t, 18080, "read_file", `{"path":"/data/note"}`))
			same(t, "secret", "first-0cc175b9", serviceVariable(t, 18080, "TOKEN"))
			p.mcpform("restore", "-y").exits(0)
			same(t, "containers after a second restore", theirs, p.containers())
			neighbour.settled()
		})

		e.scenario("commands", func(t *testing.T, p *project) {
			p.setSecret("token", "first-0cc175b9")
			p.configure(serviceBlock("web", fixtureImage, 18080, `env = { TOKEN = secret("token") }`))
			p.apply()
			callService(t, 18080, "stderr", `{"text":"a line of the log"}`)
			contains(t, p.mcpform("logs", "web").exits(0), "listening at :8080", "a line of the log")
			lacks(t, p.mcpform("logs", "web", "-n", "1").exits(0), "listening")

			callService(t, 18080, "allocate", `{"bytes":30000000}`)
			var status struct {
				Servers []struct{ Container map[string]any }
			}
			out := p.mcpform("status", "--json").exits(0)
			must(t, json.Unmarshal([]byte(out), &status))
			same(t, "servers", 1, len(status.Servers))
			memory, _ := status.Servers[0].Container["memory_bytes"].(float64)
			if _, ok := status.Servers[0].Container["cpu_percent"].(float64); !ok || memory < 30e6 {
				t.Fatalf("want CPU, and at least 30 MB of memory:\n%s", out)
			}

			p.mcpform("stop", "web").exits(0)
			same(t, "running after stop", false, p.container("web").State.Running)
			p.mcpform("status").exits(2)
			p.plans("start web")
			p.mcpform("start", "web").exits(0)
			same(t, "secret", "first-0cc175b9", serviceVariable(t, 18080, "TOKEN"))
			p.settled()

			p.setSecret("token", "second-92eb5ffe")
			p.mcpform("restart", "web").exits(0)
			same(t, "rotated secret", "second-92eb5ffe", serviceVariable(t, 18080, "TOKEN"))
			same(t, "containers", 1, len(p.containers()))
			p.settled()
			p.mcpform("start", "nothing").fails("nothing")
		})

		e.scenario("networks", func(t *testing.T, p *project) {
			p.docker("network", "create", "theirs")
			p.configure(serviceBlock("web", fixtureImage, 18080, `network {
				networks    = ["backend", "theirs"]
				ports       = ["18090:80", "15353:53/udp"]
				dns         = ["127.0.0.53"]
				extra_hosts = ["db:127.0.0.3"]
			}`))
			contains(t, p.mcpform("plan").exits(0), "backend")
			p.apply()
			c := p.container("web")
			same(t, "networks", map[string]struct{}{"backend": {}, "theirs": {}}, c.NetworkSettings.Networks)
			same(t, "ports", map[string][]portBinding{
				"8080/tcp": {{"127.0.0.1", "18080"}}, "80/tcp": {{"127.0.0.1", "18090"}}, "53/udp": {{"127.0.0.1", "15353"}},
			}, c.HostConfig.PortBindings)
			same(t, "DNS", []string{"127.0.0.53"}, c.HostConfig.DNS)
			contains(t, callService(t, 18080, "read_file", `{"path":"/etc/hosts"}`), "127.0.0.3\tdb")

			p.docker("network", "disconnect", "theirs", c.ID)
			p.plans("replace web")
			p.configure()
			p.apply()
			same(t, "networks with no block", "theirs", p.docker("network", "ls", "--filter", "type=custom", "--format", "{{.Name}}"))
		})

		e.scenario("a network goes with its last server, whatever the scope", func(t *testing.T, p *project) {
			const joins = `network { networks = ["both"] }`
			made := func() string { return p.docker("network", "ls", "--filter", "name=both", "--format", "{{.Name}}") }
			user := dockerBlock("mine", fixtureImage, joins, `scope = "user"`)
			p.configure(dockerBlock("ours", fixtureImage, joins), user)
			p.apply()
			p.configure(user)
			p.mcpform("apply", "-y", "--scope", "project").exits(0)
			same(t, "network while a server needs it", "both", made())
			p.configure()
			p.mcpform("apply", "-y", "--scope", "user").exits(0)
			same(t, "network with no block", "", made())
		})

		e.scenario("eject and purge", leaveDocker)

		e.scenario("network modes", func(t *testing.T, p *project) {
			p.configure(dockerBlock("alone", fixtureImage, `network { mode = "none" }`),
				dockerBlock("joined", fixtureImage, `network { networks = ["shared"] }`),
				dockerBlock("web", fixtureImage, `args = ["-listen", "127.0.0.1:18080"]`, `network { mode = "host" }`, "service { port = 18080 }"))
			p.apply()
			same(t, "mode of the service", "host", p.container("web").HostConfig.NetworkMode)
			same(t, "version", "1", serviceVariable(t, 18080, "VERSION"))
			lacks(t, p.open("alone").call("read_file", `{"path":"/proc/net/dev"}`), "eth0")
			p.open("joined")
			same(t, "networks", map[string]struct{}{"shared": {}}, p.container("joined").NetworkSettings.Networks)

			// An overlay network needs a swarm, which this engine is no part of.
			files := p.written()
			p.reconfigure(`network { mode = "none" }`, "network {\nmode = \"overlay\"\nnetworks = [\"wide\"]\n}")
			p.mcpform("apply", "-y").fails("swarm")
			same(t, "files", files, p.written())
		})

		e.scenario("a file that cannot be written", func(t *testing.T, p *project) {
			p.configure(serviceBlock("web", fixtureImage, 18080))
			p.apply()
			ids := p.containers()
			p.configure(serviceBlock("web", fixtureImage, 18081), everywhere("true", "new").hcl())
			apply, release := p.stalledApply()
			write(t, p.claudeState(), "{broken")
			release()
			apply.fails(".claude.json")
			same(t, "containers", ids, p.containers())
			same(t, "version", "1", serviceVariable(t, 18080, "VERSION"))
			contains(t, read(t, p.path(".mcp.json")), ":18080/")
		})
	})
}
