package test

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestConsoleObservesContainers(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		e.scenario("a service, and one on demand", func(t *testing.T, p *project) {
			const token, secret = "a-token-for-the-console-of-this-test", "plum-quince-medlar"
			p.env["MCPFORM_TOKEN"], p.env["WEB_TOKEN"] = token, secret
			p.configure(serviceBlock("web", fixtureImage, 18080, `env = { KEY = env("WEB_TOKEN") }`), dockerBlock("box", fixtureImage))
			p.apply()
			defer p.mcpform("ui", "--no-open", "--listen", "16280").kill()
			waitFor(t, "the console", func() bool {
				conn, err := net.Dial("tcp", "127.0.0.1:16280")
				return err == nil && conn.Close() == nil
			})
			send := func(method, path, body string) io.Reader {
				request, err := http.NewRequestWithContext(t.Context(), method, "http://127.0.0.1:16280/api/v1"+path, strings.NewReader(body))
				must(t, err)
				request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
				response, err := (&http.Client{Timeout: patience}).Do(request)
				must(t, err)
				t.Cleanup(func() { _ = response.Body.Close() })
				return response.Body
			}
			type metrics struct {
				Runner               string
				Running, MemoryBytes int
				Network              struct{ ReceivedBytes int }
			}
			measure := func(name string) (m metrics) {
				must(t, json.NewDecoder(send("GET", "/servers/project:"+name+"/metrics", "")).Decode(&m))
				return m
			}

			events := bufio.NewScanner(send("GET", "/servers/project:web/logs/stream?tail=10", ""))
			until := func(text string) {
				for !strings.Contains(events.Text(), text) {
					if !events.Scan() {
						t.Fatalf("the stream ended before %q: %v", text, events.Err())
					}
				}
			}
			until(`"message":"fixture: listening at :8080"`)
			send("POST", "/servers/project:web/test", `{"toolName": "stderr", "input": {"text": "WARN it is `+secret+`"}}`)
			until(`"level":"warn","source":"server","message":"WARN it is (sensitive)"`)
			if m := measure("web"); m.Runner != "service" || m.Running != 1 || m.MemoryBytes == 0 || m.Network.ReceivedBytes == 0 {
				t.Errorf("the service has %+v", m)
			}
			p.mcpform("stop", "web").exits(0)
			same(t, "a stopped service", metrics{Runner: "service"}, measure("web"))
			p.mcpform("start", "web").exits(0)
			for events.Scan() {
				same(t, "a failure in the stream", false, strings.Contains(events.Text(), "failure"))
			}
			must(t, events.Err()) // It ends, so that the page follows the new run.

			var job struct{ JobID string }
			must(t, json.NewDecoder(send("POST", "/servers/project:box/test", `{"toolName": "hang"}`)).Decode(&job))
			waitFor(t, "the container", func() bool { return len(p.containers("status=running")) == 2 })
			same(t, "containers on demand", 1, measure("box").Running)
			send("DELETE", "/jobs/"+job.JobID, "")
			waitFor(t, "the container to go", func() bool { return len(p.containers()) == 1 })
		})
	})
}
