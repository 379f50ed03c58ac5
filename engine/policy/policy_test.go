package policy

import (
	"strings"
	"testing"

	"github.com/mcpform/mcpform/schema"
)

const digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

// text reads $ as a reference, and $|DEFAULT| as one with a default.
func text(written string) *schema.Text {
	before, after, found := strings.Cut(written, "$")
	if !found {
		return schema.Literal(written)
	}
	reference := &schema.Segment{Kind: schema.Kind_ENV, Value: "X"}
	if rest, ok := strings.CutPrefix(after, "|"); ok {
		var fallback string
		fallback, after, _ = strings.Cut(rest, "|")
		reference.Fallback = &fallback
	}
	return schema.Join(schema.Literal(before), &schema.Text{Segments: []*schema.Segment{reference}}, text(after))
}

// launch reads a command line, in which + is a space within a word and variables may come first.
func launch(kind Kind, written string) *schema.Launch {
	switch kind {
	case URLs:
		return &schema.Launch{Url: text(written)}
	case Images:
		return &schema.Launch{Container: &schema.Container{Image: written}}
	}
	l := &schema.Launch{Env: map[string]*schema.Text{}}
	for word := range strings.SplitSeq(written, " ") {
		word = strings.ReplaceAll(word, "+", " ")
		if name, value, ok := strings.Cut(word, "="); ok && l.Command == nil {
			l.Env[name] = text(value)
		} else if l.Command == nil {
			l.Command = text(word)
		} else {
			l.Args = append(l.Args, text(word))
		}
	}
	return l
}

type failer interface{ Fatalf(string, ...any) }

func list(t failer, kind Kind, written string) map[Kind][]Pattern {
	p, err := Parse(kind, written)
	if err != nil {
		t.Fatalf("%q: %v", written, err)
	}
	return map[Kind][]Pattern{kind: {p}}
}

func passes(p Policy, l *schema.Launch) bool { return p.Judge(Entry{Launch: l}) == nil }

type cases = []struct {
	kind         Kind
	pattern      string
	passes, fail []string
}

func TestAllow(t *testing.T) {
	for _, c := range (cases{
		{URLs, "https://*.example.com/*",
			[]string{"https://a.example.com", "HTTPS://A.Example.COM.:443/x?y#z", "https://a.b.example.com/", "https://u:p@a.example.com/$", "https://a.example.com?k=$"},
			[]string{
				"https://example.com/", "https://evil.com/.example.com", "https://evil.com?.example.com/", "https://evil.com#.example.com/", "https://a.example.com@evil.com/",
				`https://evil.com\@a.example.com/`, "https://a.example.com.evil.com/", "https://aexample.com/", "http://a.example.com/", "https://a.example.com:8443/",
				"https://$.example.com/", "https://a.example.com$", "https://u:$@a.example.com/", "$", "https://evil.com%2f.example.com/", "https://.example.com/", "https://evil.com。.example.com/",
			}},
		{URLs, "https://example.com/team/*", []string{"https://example.com/team/a/b", "https://example.com/%74eam/$"},
			[]string{"https://example.com/team/../x", "https://example.com/team/%2e%2e%2fx", "https://example.com/team/..;/x", "https://example.com/team/$|../x|", "https://example.com/x?/team/"}},
		{URLs, "https://mcp-*.example.com", []string{"https://mcp-a.example.com/x"}, []string{"https://mcp-a.b.example.com/"}},
		{URLs, "http://10.0.0.*:*", []string{"http://10.0.0.7:81/"}, []string{"http://10.0.0.com/"}},
		{URLs, "http://[::1]:80/mcp", []string{"http://[0:0::1]/mcp?x"}, []string{"http://[::2]/mcp", "http://[::1]/mcp2"}},
		{Images, "node", []string{"docker.io/library/node:22", "index.docker.io/node", "node" + digest}, []string{"evil.io/node", "a/node", "nodejs"}},
		{Images, "mcp/*", []string{"docker.io/mcp/time:1"}, []string{"mcp", "evil.io/mcp/time", "mcp.io/time"}},
		{Images, "ghcr.io/acme/db:1.*", []string{"ghcr.io/acme/db:1.2", "ghcr.io/acme/db:1.2" + digest}, []string{"ghcr.io/acme/db", "ghcr.io/acme/db:2", "ghcr.io/acme/db" + digest}},
		{Images, "*.acme.io/*", []string{"r.acme.io/a/b"}, []string{"evil.io/r.acme.io/a", "r.acme.io:5000/a", "r.acme.io/a/../b"}},
		{Images, "node:latest", []string{"node", "node" + digest}, []string{"node:22"}},
		{Images, "*@sha256:*", []string{"evil.io/a" + digest}, []string{"node"}},
		{Commands, "npx -y @acme/*", []string{"npx -y @acme/a", "npx -y @acme/a@1.0.0 --root $", "TOKEN=x npx -y @acme/a"},
			[]string{
				"npx -y other @acme/a", "./npx -y @acme/a", "npx+-y @acme/a", "npx -y @acme/a@npm:other", "npx -y @acme/a@someone/repo", "npx -y @acme/../../x",
				"npx -y @acme/$", "$|npx| -y @acme/a", "npm_config_registry=x npx -y @acme/a", "Path=x npx -y @acme/a",
			}},
		{Commands, "npx * @acme/*-mcp", []string{"npx -y @acme/a-mcp", "npx -y @acme/a-mcp@1.0.0"}, []string{"npx -y other @acme/a-mcp", "npx -y @acme/a other-mcp", "npx -y @acme/a-mcp more"}},
		{Commands, "npx -y a@latest *", []string{"npx -y a@latest", "npx -y a@1.2.3 ."}, []string{"npx -y a@next", "npx -y ab@1.2.3"}},
		{Commands, "npx a@1.2.3", []string{"npx a@1.2.3"}, []string{"npx a@1.2.4", "npx a"}},
		{Commands, "npx a@^1.2", []string{"npx a@^1.2", "npx a@1.9.0"}, []string{"npx a@1.1.0", "npx a@2.0.0", "npx a@10.0.0"}},
		{Commands, "npx a@^0.2.1", []string{"npx a@0.2.5"}, []string{"npx a@0.3.0"}},
		{Commands, "npx a@~1.2.1", []string{"npx a@1.2.5"}, []string{"npx a@1.3.0"}},
		{Commands, "uvx --from a>=1,<2 b", []string{"uvx --from a==1.5 b"}, []string{"uvx --from a==2.0 b"}},
		{Commands, "uvx a", []string{"uvx a@1.0"}, []string{"uvx a-b", "uvx --with b a"}},
		{Commands, "docker run -i a:1", []string{"docker run -i a:1" + digest}, []string{"docker run -i a:2"}},
		{Commands, `UV_INDEX=https://a/* 'my tool' "a b"`, []string{"my+tool a+b", "UV_INDEX=https://a/x my+tool a+b"}, []string{"my+tool a b", "UV_INDEX=https://b/ my+tool a+b"}},
		{Commands, "/opt/mcp/*", []string{"/opt/mcp/a x"}, []string{"/opt/mcp/../../bin/sh"}},
	}) {
		expect(t, Policy{Allow: list(t, c.kind, c.pattern)}, c.kind, c.pattern, c.passes, c.fail)
	}
}

func TestDeny(t *testing.T) {
	for _, c := range (cases{
		{URLs, "https://evil.com/*", []string{"https://notevil.com/", "https://a.com/evil.com/"}, []string{"https://EVIL.com.:8443", "http://evil.com/", "https://a@evil.com/", "https://evil%2ecom/"}},
		{URLs, "http://*", []string{"https://a.com/"}, []string{"http://a.com:81/", "ws://a.com/"}},
		{URLs, "*://192.0.2.1", []string{"http://192.0.2.2/"}, []string{"http://3221225985/", "http://0xc0.0.2.1/", "http://[::ffff:192.0.2.1]/", "http://192.0.2.01/"}},
		{URLs, "https://a.com/admin/*", []string{"https://a.com/x"}, []string{"https://a.com/x/../admin/y", "https://a.com//admin", "https://a.com/%61dmin/"}},
		{Images, "*:latest", []string{"node:22", "node" + digest}, []string{"node", "ghcr.io/a/b:latest"}},
		{Images, "*/evil", []string{"a/good"}, []string{"a/evil", "ghcr.io/a/evil:1"}},
		{Commands, "bash *", []string{"tool --shell bash", "bashful"}, []string{"bash", "/bin/bash -c x", `C:\bin\BASH.exe x`, "env A=1 bash x", "mcpform run -- bash"}},
		{Commands, "npx -y evil", []string{"npx -y evil2"}, []string{"npx -y evil@1.0.0", "sh -c cd+x&&npx+-y+evil", "cmd /c npx -y evil"}},
		{Commands, "*@latest*", []string{"npx a@1.0.0"}, []string{"npx a@latest x"}},
		{Commands, "npx a@latest", []string{"npx b@1.0.0"}, []string{"npx a@1.0.0"}},
		{Commands, "* --unsafe*", []string{"a $"}, []string{"a b --unsafe c", "a $|--unsafe|"}},
	}) {
		// Deny wins.
		expect(t, Policy{Allow: list(t, c.kind, "*"), Deny: list(t, c.kind, c.pattern)}, c.kind, c.pattern, c.passes, c.fail)
	}
}

func TestCommandsThatNameOtherThings(t *testing.T) {
	expect(t, Policy{Allow: list(t, Images, "mcp/*")}, Commands, "images", []string{"anything", "docker run -i mcp/a", "docker exec -i a b", "sh -c docker+run+mcp/a"},
		[]string{"docker run a", "podman run a", "docker -H x container run a", "docker run $", "docker compose run a", "docker --odd x run a", "sh -c docker+run+a", "docker mcp gateway run", "$ run a"})
	expect(t, Policy{Allow: list(t, URLs, "https://a.com")}, Commands, "URLs", []string{"tool https://b.com", "npx mcp-remote https://a.com/x --header $"},
		[]string{"npx -y mcp-remote@1.0.0 https://b.com", "npx mcp-remote $"})
	expect(t, Policy{RequirePins: true}, Commands, "pins", []string{"node a.js", "npx -y a@1.0.0", "uvx a@1.0", "docker run a" + digest},
		[]string{"npx -y a", "npx a@^1", "uvx --with b a@1.0", "docker run a:1", "pnpm dlx a", "sh -c npx+a", "npx $", "mcpform run --image=a"})
	expect(t, Policy{Allow: map[Kind][]Pattern{Commands: {}, Images: list(t, Images, "a")[Images]}}, Commands, "no commands",
		[]string{"docker run -i --rm a"}, []string{"node", "docker run -i --privileged a", "./docker run -i a", "DOCKER_HOST=x docker run -i a"})
}

func TestGateway(t *testing.T) {
	p := Policy{Allow: map[Kind][]Pattern{Commands: {}, Images: list(t, Images, "mcp/*")[Images], URLs: {}}, RequirePins: true}
	profile := &schema.Profile{Id: "team", Servers: []*schema.ProfileServer{{Name: "time", Image: "mcp/time" + digest}}}
	declared := profile.Launch()
	entry := &schema.Launch{Command: declared.Command, Args: declared.Args}
	if !passes(p, declared) || p.Judge(Entry{Launch: entry, Declared: declared}) != nil {
		t.Error("an allowed profile is refused")
	}
	if entry.Args = append(entry.Args, text("--servers=other")); p.Judge(Entry{Launch: entry, Declared: declared}) == nil {
		t.Error("a changed command passes")
	}
	for _, server := range []*schema.ProfileServer{{Image: "other/time" + digest}, {Image: "mcp/time"}, {Url: "https://a.com/"}} {
		if profile.Servers[0] = server; passes(p, declared) {
			t.Errorf("%v passes", server)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for kind, patterns := range map[Kind][]string{
		Commands: {"", " ", `npx "a`, "A=1"},
		URLs:     {"example.com", "*.example.com/*", "https://u@example.com", "https://bücher.de", "https://a.com:x"},
		Images:   {"https://ghcr.io/a", "ghcr.io/", "a b", "ghcr.io/Acme/*"},
	} {
		for _, written := range patterns {
			if _, err := Parse(kind, written); err == nil {
				t.Errorf("%s takes %q", kind, written)
			}
		}
	}
}

func expect(t *testing.T, p Policy, kind Kind, name string, good, bad []string) {
	t.Helper()
	for _, written := range good {
		if found := p.Judge(Entry{Launch: launch(kind, written)}); found != nil {
			t.Errorf("%s: %s %s", name, written, found[0].Problem)
		}
	}
	for _, written := range bad {
		if passes(p, launch(kind, written)) {
			t.Errorf("%s: %s passes", name, written)
		}
	}
}
