package test

import (
	"strings"
	"testing"
)

// TestFaultSecretInDocker is TestFaultSecret for containers.
func TestFaultSecretInDocker(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		e.scenario("markers", func(t *testing.T, p *project) {
			h := newHunt(t, p)
			for _, place := range strings.Fields("stored argument environment rotated") {
				h.mark(place, `+/&é"x`)
			}
			h.mark("flag", "-7", inPrivateFile, inBackups, "/mcpform/objects.json")
			h.mark("console", "-7")
			p.env["SHOP_TOKEN"], p.env["MCPFORM_VAR_flag"], h.words["image"] = h.words["environment"], h.words["flag"], fixtureImage
			for _, file := range h.archive("docker") {
				h.plant(file.Name, string(file.Data))
			}
			h.run(`
				0 secret set stored < $stored
				0 secret set argument < $argument
				0 plan --diff
				0 apply -y
				0 status
				0 call demand echo message=hello
				0 logs demand
				0 call service echo message=hello
				1 read service fixture://nothing
				0 secret set stored < $rotated
				0 logs service
				0 call service echo message=hello
				0 restart service
				0 logs service --json`)
			c := h.console()
			h.ask(c, `
				200 GET /servers
				200 GET /servers/local:service
				200 GET /servers/local:service/logs
				200 GET /servers/local:service/metrics
				202 POST /servers/local:service/test {"toolName": "echo", "input": {"message": "hello"}}
				202 POST /servers/local:service/inspect {}
				200 GET /servers/local:service/inspection`)
			client := h.connect(h.argv("proxy service"), nil, "rotated argument environment flag")
			client.leave()
			h.finish(client.process)

			// A service that does not come up is quoted: its last answer, and its log.
			p.reconfigure("# path", `start_timeout = "1s"`+"\n"+`path = "/refuse"`)
			p.reconfigure(`"--",`, `"--", "changed",`)
			waitFor(t, "the service's refusal", func() bool {
				_, said, _ := h.try("apply -y")
				contains(t, said, "did not come up")
				_, cause, _ := strings.Cut(said, "did not answer MCP")
				cause, _, _ = strings.Cut(cause, "\n")
				return strings.Contains(cause, "-blab")
			})
			h.run(`
				0 stop service
				2 status service
				0 backup show
				0 destroy -y`)
		})
	})
}
