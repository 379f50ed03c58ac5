package test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestDockerOnDemand(t *testing.T) {
	program := tool(t, claudeProgram)
	withDocker(t, func(e *dockerEngine) {
		e.scenario("pull", func(t *testing.T, p *project) {
			const image = openRegistry + "/pulled:1"
			digest := e.publish(image, "VERSION=pulled")
			p.configure(dockerBlock("box", image))
			p.plans("pull box")
			same(t, "images after a plan", "", p.docker("images", "--quiet", image))
			apply := p.mcpform("apply", "-y")
			apply.exits(0)
			contains(t, apply.stderr.String(), "Pulling "+image)
			p.settled()
			same(t, "containers with no client", nil, p.containers())

			first, second := p.open("box"), p.open("box")
			same(t, "version", "pulled", first.call("env", `{"name":"VERSION"}`))
			same(t, "containers of two clients", 2, len(p.containers("label=mcpform.kind=on-demand", "label=mcpform.name=box", "label=mcpform.scope=project")))
			first.leave()
			second.echoes("still here")
			second.leave()
			p.emptiesInTime()

			p.docker("rmi", image)
			p.plans("pull box")
			p.reconfigure("pulled:1", "pulled@"+digest)
			p.apply()
			same(t, "version by digest", "pulled", p.open("box").call("env", `{"name":"VERSION"}`))

			p.reconfigure("pulled@"+digest, "pulled:none")
			before := p.written()
			p.mcpform("apply", "-y").fails("pulled:none")
			same(t, "files after a failed pull", before, p.written())
		})

		e.scenario("slow pulls", func(t *testing.T, p *project) {
			e.publish(openRegistry+"/slow:1", "VERSION=slow")
			slow := slowRegistry(t, "slow", "fixture")
			p.configure(dockerBlock("one", slow+"/slow:1"), dockerBlock("two", slow+"/fixture:1"))
			apply := p.mcpform("apply", "-y")
			apply.exits(0)
			contains(t, apply.stderr.String(), "Pulling "+slow+"/slow:1: ", "B of ")
			p.settled()
		})

		e.scenario("pull with a login", func(t *testing.T, p *project) {
			e.startLoginRegistry()
			p.configure(dockerBlock("box", loginRegistry+"/fixture:1"))
			p.mcpform("apply", "-y").fails("docker login")
			login := base64.StdEncoding.EncodeToString([]byte(registryUser + ":" + registryPassword))
			write(t, filepath.Join(p.home, ".docker/config.json"), fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, loginRegistry, login))
			apply := p.mcpform("apply", "-y")
			lacks(t, apply.exits(0)+apply.stderr.String(), registryPassword, login)
			p.settled()
			p.open("box").echoes("hello")
		})

		e.scenario("Claude Code", func(t *testing.T, p *project) {
			c := newClaude(p, program)
			p.configure(
				dockerBlock("box", fixtureImage),
				dockerBlock("plain", fixtureImage, "launcher = false"),
				serviceBlock("web", fixtureImage, 18080, `scope = "user"`),
				dockerBlock("old", fixtureImage, `scope = "local"`, `args = ["-listen", ":18081"]`, "service {\nport = 18081\npath = \"/sse\"\ntransport = \"sse\"\n}"))
			p.apply()
			same(t, "claude mcp list", map[string]string{"box": "stdio connected", "plain": "stdio connected", "web": "http connected", "old": "sse connected"}, c.list())
			p.emptiesInTime("label=mcpform.kind=on-demand")
		})

		e.scenario("hardening and limits", func(t *testing.T, p *project) {
			p.configure(dockerBlock("box", fixtureImage, `user = "1000"`, `entrypoint = "/fixture"`, `cap_add = ["NET_RAW"]`,
				"limits {\nmemory = \"64m\"\ncpus = 0.5\npids = 50\n}"))
			p.apply()
			client, c := p.open("box"), p.container("box")
			c.isHardened(t)
			same(t, "limits", []int64{64 << 20, 5e8, 50}, []int64{c.HostConfig.Memory, c.HostConfig.NanoCPUs, c.HostConfig.PidsLimit})
			contains(t, client.call("read_file", `{"path":"/proc/self/status"}`), "Uid:\t1000\t", "NoNewPrivs:\t1", "CapBnd:\t0000000000002000", "PPid:\t1\n")
		})

		e.scenario("what the engine cannot enforce", func(t *testing.T, p *project) {
			if p.thirdParty("docker", "create", "--storage-opt", "size=1g", fixtureImage).wait() == 0 {
				t.Skip("this engine can limit a disk")
			}
			for _, block := range []string{dockerBlock("box", fixtureImage, `limits { disk = "1g" }`), serviceBlock("web", fixtureImage, 18080, `limits { disk = "1g" }`)} {
				p.configure(block)
				p.mcpform("apply", "-y").fails("disk")
				same(t, "files", []string{"", "", ""}, p.written())
				same(t, "containers", nil, p.containers())
			}
		})

		e.scenario("secrets", func(t *testing.T, p *project) {
			const value, env = "hunter2-d41d8cd98f", `env = { TOKEN = secret("token") }`
			p.setSecret("token", value)
			p.configure(dockerBlock("box", fixtureImage, env), serviceBlock("web", fixtureImage, 18080, env))
			var seen strings.Builder
			run := func(args ...string) {
				r := p.mcpform(args...)
				waitFor(t, "mcpform to end", func() bool { lacks(t, commandLines(), value); return !r.running() })
				seen.WriteString(r.exits(0) + r.stderr.String())
			}
			run("plan")
			run("apply", "-y", "--json")
			p.settled()
			client := p.open("box")
			same(t, "secret on demand", value, client.call("env", `{"name":"TOKEN"}`))
			same(t, "secret of the service", value, serviceVariable(t, 18080, "TOKEN"))
			client.call("stderr", `{"text":"token is `+value+`"}`)
			callService(t, 18080, "stderr", `{"text":"token is `+value+`"}`)
			seen.WriteString(p.docker(append([]string{"inspect", "--format", "{{.Name}} {{.Args}} {{.Config.Labels}}"}, p.containers()...)...))
			run("logs", "box")
			run("logs", "web")
			run("status", "web", "--json")
			p.reconfigure("host_port = 18080", "host_port = 18081")
			run("apply", "-y")
			p.settled()
			contains(t, seen.String(), "token is ")
			lacks(t, seen.String(), value)
			for path, content := range p.files() {
				if strings.Contains(content, value) {
					t.Fatalf("the secret is in %s", path)
				}
			}
		})

		e.scenario("mounts", func(t *testing.T, p *project) {
			write(t, p.path("my data/note"), "hello")
			must(t, os.Mkdir(p.path("out"), 0o755))
			p.configure(dockerBlock("box", fixtureImage, `mounts = ["./my data:/data", "./out:/out:rw", "notes:/notes:rw"]`))
			p.apply()
			lacks(t, read(t, p.path(".mcp.json")), p.root)
			client := p.open("box")
			same(t, "a mounted file", "hello", client.call("read_file", `{"path":"/data/note"}`))
			contains(t, fmt.Sprint(client.try("write_file", `{"path":"/data/note","text":"changed"}`)), "read-only")
			client.call("write_file", `{"path":"/out/result","text":"made"}`)
			same(t, "a written file", "made", read(t, p.path("out/result")))
			client.call("write_file", `{"path":"/notes/one","text":"kept"}`)
			client.leave()

			// A client may start the launcher in any folder of the project.
			binary, err := binary()
			must(t, err)
			entry := p.launcherEntry("box")
			client = newPeer(t, (&project{p.machine, p.path("out")}).command(binary, entry.Args...), entry.Env)
			same(t, "a mounted file, from another folder", "hello", client.call("read_file", `{"path":"/data/note"}`))
			same(t, "a volume's file", "kept", client.call("read_file", `{"path":"/notes/one"}`))
		})

		e.scenario("risks", func(t *testing.T, p *project) {
			socket := strings.TrimPrefix(e.host, "unix://")
			p.configure(
				dockerBlock("tame", fixtureImage, `mounts = [".:/project"]`),
				dockerBlock("host", fixtureImage, `network { mode = "host" }`),
				dockerBlock("caps", fixtureImage, `cap_add = ["NET_RAW"]`),
				dockerBlock("socket", fixtureImage, `scope = "user"`, `mounts = ["`+socket+`:/docker.sock"]`),
				dockerBlock("home", fixtureImage, `mounts = ["${path.home}:/home"]`))
			risky, text := map[string]bool{}, p.mcpform("plan").exits(0)
			for _, change := range p.dockerPlan("plan").Changes {
				risky[change.Server] = risky[change.Server] || len(change.Risks) > 0
				contains(t, text, change.Risks...)
			}
			same(t, "servers with risks", map[string]bool{"tame": false, "host": true, "caps": true, "socket": true, "home": true}, risky)
		})

		e.scenario("no launcher", func(t *testing.T, p *project) {
			p.configure(dockerBlock("box", fixtureImage, "launcher = false", `env = { LEVEL = "loud" }`, `limits { memory = "64m" }`))
			p.apply()
			var plain entry
			data, err := json.Marshal(p.projectEntry("box"))
			must(t, err)
			must(t, json.Unmarshal(data, &plain))
			same(t, "command", "docker run -i --rm --init", plain.Command+" "+strings.Join(plain.Args[:4], " "))
			client := newPeer(t, p.command(plain.Command, plain.Args...), plain.Env)
			same(t, "a variable", "loud", client.call("env", `{"name":"LEVEL"}`))
			contains(t, client.call("read_file", `{"path":"/proc/self/status"}`), "NoNewPrivs:\t1", "CapBnd:\t0000000000000000")
			same(t, "memory", fmt.Sprint(64<<20), p.docker("inspect", "--format", "{{.HostConfig.Memory}}", p.containers()[0]))
			p.settled()
			client.leave()
			p.emptiesInTime()
		})
	})
}

// slowRegistry returns the address of a way to the registry that serves none of some repositories until all
// have been asked for, and then halts in the middle of each layer.
func slowRegistry(t *testing.T, repositories ...string) string {
	var asked sync.WaitGroup
	arrive := map[string]func(){}
	for _, name := range repositories {
		asked.Add(1)
		arrive[name] = sync.OnceFunc(asked.Done)
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: openRegistry})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, _, ok := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v2/"), "/"); ok {
			arrive[name]()
			asked.Wait()
		}
		whole := httptest.NewRecorder()
		proxy.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		if whole.Body.Len() > 1<<20 {
			_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2))
			time.Sleep(1500 * time.Millisecond)
		}
		_, _ = whole.Body.WriteTo(w)
	}))
	t.Cleanup(func() {
		for _, release := range arrive {
			release()
		}
		server.Close()
	})
	return server.Listener.Addr().String()
}

// commandLines returns those of every process in the namespace, containers included.
func commandLines() string {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	var all strings.Builder
	for _, path := range paths {
		line, _ := os.ReadFile(path) // The process may have ended.
		all.WriteString(string(line) + "\n")
	}
	return all.String()
}
