package test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// dockerBlock declares a server of an image, with more lines of HCL.
func dockerBlock(name, image string, lines ...string) string {
	return fmt.Sprintf("server \"docker\" %q {\nimage = %q\n%s\n}\n", name, image, strings.Join(lines, "\n"))
}

// serviceBlock declares the fixture as a service on a port of the host.
func serviceBlock(name, image string, port int, lines ...string) string {
	return dockerBlock(name, image, append(lines, `args = ["-listen", ":8080"]`, fmt.Sprintf("service {\nport = 8080\nhost_port = %d\n}", port))...)
}

func (p *project) configure(blocks ...string) {
	p.t.Helper()
	write(p.t, p.path("mcpform.hcl"), strings.Join(blocks, ""))
}

func (p *project) reconfigure(old, with string) {
	p.t.Helper()
	replace(p.t, p.path("mcpform.hcl"), old, with)
}

// written returns what apply writes for Claude Code.
func (p *project) written() []string {
	p.t.Helper()
	return []string{read(p.t, p.path(".mcp.json")), read(p.t, p.path("mcpform.lock")), read(p.t, p.claudeState())}
}

// projectEntry returns an entry of .mcp.json, which is empty if there is none.
func (p *project) projectEntry(name string) map[string]any {
	p.t.Helper()
	return descend(readJSON(p.t, p.path(".mcp.json")), []string{"mcpServers", name})
}

// dockerPlan is what a plan's JSON says of containers.
type dockerPlan struct {
	Changes []struct {
		Action, Server, Target string
		Risks                  []string
	}
	Waiting []struct{ Server, Scope, Provider string }
}

func (p *project) dockerPlan(args ...string) (plan dockerPlan) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.mcpform(append(args, "--json")...).exits(0)), &plan))
	return plan
}

// plans requires that the plan has exactly these changes in Docker, each as "ACTION SERVER".
func (p *project) plans(want ...string) {
	p.t.Helper()
	var got []string
	for _, change := range p.dockerPlan("plan").Changes {
		if change.Target == "docker" {
			got = append(got, change.Action+" "+change.Server)
		}
	}
	same(p.t, "changes in Docker", slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
}

// containers returns the ids of the containers, running or not, that pass the filters of docker ps.
func (p *project) containers(filters ...string) []string {
	p.t.Helper()
	args := []string{"ps", "--all", "--quiet", "--no-trunc"}
	for _, filter := range filters {
		args = append(args, "--filter", filter)
	}
	return slices.Sorted(strings.FieldsSeq(p.docker(args...)))
}

type portBinding struct{ HostIP, HostPort string }

// container is what the engine says of one.
type container struct {
	ID    string
	State struct {
		Running   bool
		StartedAt string
	}
	Config struct {
		User   string
		Labels map[string]string
	}
	HostConfig struct {
		Init, Privileged                              bool
		Memory, NanoCPUs, PidsLimit                   int64
		NetworkMode                                   string
		CapAdd, CapDrop, SecurityOpt, DNS, ExtraHosts []string
		PortBindings                                  map[string][]portBinding
	}
	NetworkSettings struct{ Networks map[string]struct{} }
}

// container returns the one container of a server.
func (p *project) container(server string) container {
	p.t.Helper()
	ids := p.containers("label=mcpform.name=" + server)
	same(p.t, "containers of "+server, 1, len(ids))
	var c container
	must(p.t, json.Unmarshal([]byte(p.docker("inspect", "--format", "{{json .}}", ids[0])), &c))
	return c
}

// isHardened requires the defaults that every container has.
func (c container) isHardened(t tester) {
	t.Helper()
	same(t, "init process", true, c.HostConfig.Init)
	same(t, "privileged", false, c.HostConfig.Privileged)
	same(t, "dropped capabilities", []string{"ALL"}, c.HostConfig.CapDrop)
	contains(t, strings.Join(c.HostConfig.SecurityOpt, " "), "no-new-privileges")
}

// callService calls a tool of the service on a port. It tries once, since apply has waited already.
func callService(t tester, port int, tool, arguments string) string {
	t.Helper()
	requireIsolation(t)
	var session string
	var body []byte
	for _, message := range []string{
		`"method":"initialize","params":{"protocolVersion":"2025-11-25"}`,
		`"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `}`,
	} {
		request, err := http.NewRequest(http.MethodPost, fmt.Sprintf("http://127.0.0.1:%d/mcp", port), strings.NewReader(`{"jsonrpc":"2.0","id":1,`+message+`}`))
		must(t, err)
		request.Close = true
		request.Header.Set("Mcp-Session-Id", session)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		session = response.Header.Get("Mcp-Session-Id")
		body, err = io.ReadAll(response.Body)
		must(t, err)
		must(t, response.Body.Close())
	}
	var a answer
	if err := json.Unmarshal(body, &a); err != nil || a.Result.IsError || len(a.Result.Content) == 0 {
		t.Fatalf("%s gave %s", tool, body)
	}
	return a.Result.Content[0].Text
}

func serviceVariable(t tester, port int, name string) string {
	t.Helper()
	return callService(t, port, "env", `{"name":"`+name+`"}`)
}
