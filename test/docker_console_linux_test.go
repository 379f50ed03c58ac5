package test

import (
	"encoding/json"
	"net/http"
	"testing"
)

func TestDockerServiceFromTheConsole(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		e.scenario("start and stop", func(t *testing.T, p *project) {
			const address, token = "127.0.0.1:16280", "the-token-of-this-test"
			p.configure(serviceBlock("web", fixtureImage, 18080, ""))
			p.apply()
			p.env["MCPFORM_TOKEN"] = token
			p.mcpform("ui", "--no-open", "--listen", address)
			ask := func(method, path string) (answer map[string]any) {
				request, err := http.NewRequest(method, "http://"+address+"/api/v1"+path, nil)
				must(t, err)
				request.Header.Set("Authorization", "Bearer "+token)
				if response, err := http.DefaultClient.Do(request); err == nil {
					defer response.Body.Close()
					must(t, json.NewDecoder(response.Body).Decode(&answer))
				}
				return answer
			}
			becomes := func(status string) {
				t.Helper()
				waitFor(t, "the service to be "+status, func() bool { return ask("GET", "/servers/project:web")["status"] == status })
			}
			becomes("running")
			for _, step := range [][2]string{{"stop", "stopped"}, {"start", "running"}} {
				job, _ := ask("POST", "/servers/project:web/"+step[0])["jobId"].(string)
				waitFor(t, "the job to "+step[0], func() bool { return ask("GET", "/jobs/"+job)["status"] == "completed" })
				same[any](t, "status", step[1], ask("GET", "/servers/project:web")["status"])
			}
			same(t, "version", "1", serviceVariable(t, 18080, "VERSION"))
			p.docker("stop", p.container("web").ID)
			becomes("stopped")
			e.stopEngine()
			becomes("error")
			same[any](t, "servers without an engine", 1.0, ask("GET", "/servers")["total"])
		})
	})
}
