package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// runsEntry starts a project entry as a client would, and returns what it prints.
func (p *project) runsEntry(name string) string {
	p.t.Helper()
	entry := p.projectEntry(name)
	var args []string
	for _, arg := range entry["args"].([]any) {
		args = append(args, arg.(string))
	}
	return strings.TrimSpace(p.thirdParty(entry["command"].(string), args...).exits(0))
}

func TestPackagesArePinned(t *testing.T) {
	for _, c := range []struct {
		program, args, settings, setting, withdrawn string
		build                                       func(t tester, version, prints string) *release
	}{
		{"npx", `["-y", "notes@latest"]`, ".npmrc", "registry=%s\n", "deprecated: use another", npmPackage},
		{"uvx", `["--refresh", "notes"]`, ".config/uv/uv.toml", "index-url = \"%s/simple\"\n", "yanked: use another", pythonPackage},
	} {
		t.Run(c.program, func(t *testing.T) {
			needs(t, c.program)
			isolated(t, func() {
				p, r := newMachine(t).newProject("shop"), newRegistry(t)
				write(t, filepath.Join(p.home, c.settings), fmt.Sprintf(c.setting, r.URL))
				r.releases = []*release{c.build(t, "1.0.0", "first")}
				p.configure(fmt.Sprintf("server \"stdio\" \"notes\" {\ncommand = %q\nargs = %s\n}\n", c.program, c.args))
				contains(t, p.mcpform("lock").exits(0), "notes", "1.0.0")
				contains(t, read(t, p.path("mcpform.lock")), `"version": "1.0.0"`, `"integrity": "sha`)
				lacks(t, read(t, p.path("mcpform.lock")), "127.0.0.1")
				contains(t, p.mcpform("outdated").exits(0), "Nothing is outdated")

				// A new version changes nothing, and nothing asks.
				before := 0
				r.change(func() { r.releases, before = append(r.releases, c.build(t, "1.1.0", "second")), r.requests })
				p.apply()
				p.mcpform("check").exits(0)
				contains(t, p.mcpform("lock").exits(0), "No pin has changed")
				r.change(func() { same(t, "requests", before, r.requests) })
				same(t, "what runs", "first", p.runsEntry("notes"))
				contains(t, p.mcpform("outdated").exits(0), "1.0.0", "1.1.0")

				r.change(func() { r.releases[0].withdrawn = "use another" })
				contains(t, p.mcpform("outdated").exits(2), c.withdrawn)
				contains(t, p.mcpform("lock", "notes", "--upgrade").exits(0), "1.0.0 -> 1.1.0")
				p.mcpform("check").exits(2)
				p.apply()
				same(t, "what runs", "second", p.runsEntry("notes"))

				// Other content under the same version is never taken in silence.
				pinned := read(t, p.path("mcpform.lock"))
				r.change(func() { r.releases[1] = c.build(t, "1.1.0", "forged") })
				contains(t, p.mcpform("outdated").exits(2), "changed")
				p.mcpform("lock", "--upgrade").fails("other content")
				r.change(func() { r.releases = r.releases[:1] })
				contains(t, p.mcpform("outdated").exits(2), "removed")

				// A failure leaves the pins that there are.
				write(t, p.path("more.mcpform.hcl"), fmt.Sprintf("server \"stdio\" \"typo\" {\ncommand = %q\nargs = [\"ntoes\"]\n}\n", c.program))
				p.mcpform("lock").fails(`cannot pin ntoes of server "typo"`, "more.mcpform.hcl:1")
				same(t, "lock", pinned, read(t, p.path("mcpform.lock")))
			})
		})
	}
}

func TestImagesArePinned(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		const image = openRegistry + "/notes:1.0"
		first := e.publish(image, "VERSION=first")
		e.scenario("a moved tag", func(t *testing.T, p *project) {
			p.configure(dockerBlock("each", image), serviceBlock("always", image, 18080))
			p.mcpform("lock").exits(0)
			contains(t, read(t, p.path("mcpform.lock")), first)

			second := e.publish(image, "VERSION=second")
			e.publish(openRegistry+"/notes:1.1", "VERSION=third")
			e.publish(openRegistry+"/notes:2.0-slim", "VERSION=other")
			p.apply()
			contains(t, read(t, p.path(".mcp.json")), image+"@"+first)
			contains(t, p.mcpform("call", "each", "env", "name=VERSION").exits(0), "first")
			same(t, "the service", "first", serviceVariable(t, 18080, "VERSION"))
			outdated := p.mcpform("outdated", "--json").exits(0)
			contains(t, outdated, `"wanted": "`+second, `"latest": "1.1"`)

			p.mcpform("lock", "always", "--upgrade").exits(0)
			p.apply()
			same(t, "the service", "second", serviceVariable(t, 18080, "VERSION"))
			contains(t, p.mcpform("call", "each", "env", "name=VERSION").exits(0), "first")
		})
		e.scenario("an image of this machine alone", func(_ *testing.T, p *project) {
			p.configure(dockerBlock("own", openRegistry+"/unpublished:1"))
			p.mcpform("lock").fails("no such image")
		})
	})
}
