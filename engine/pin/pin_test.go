package pin

import (
	"strings"
	"testing"

	"github.com/mcpform/mcpform/schema"
)

func launchOf(line string) *schema.Launch {
	words := strings.Fields(line)
	l := &schema.Launch{Command: schema.Literal(words[0])}
	for _, word := range words[1:] {
		l.Args = append(l.Args, schema.Literal(word))
	}
	return l
}

var sum = "sha256:" + strings.Repeat("a", 64)

// pinned returns a launch with all that can be pinned at one version.
func pinned(l *schema.Launch) *schema.Launch {
	for _, s := range Find(l) {
		if s.Name != "" {
			l = With(l, s, map[bool]string{true: sum, false: "9.8.7"}[s.Kind == Image])
		}
	}
	return l
}

func TestVersionsGoWhereTheRunnerReadsThem(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @scope/server .":                    "-y @scope/server@9.8.7 .",
		"npx.cmd --yes server@^1 --port 1":          "--yes server@9.8.7 --port 1",
		"cmd /c npx -y server@latest":               "/c npx -y server@9.8.7",
		"npx --registry http://r -- server":         "--registry http://r -- server@9.8.7",
		"npx -p one --package=two@2 program three":  "-p one@9.8.7 --package=two@9.8.7 program three",
		"npx -y ./local":                            "-y ./local",
		"npx -y user/repository":                    "-y user/repository",
		"/usr/bin/uvx server[cli]@latest --flag":    "server[cli]@9.8.7 --flag",
		"uvx --python 3.12 --with extra>=2 server":  "--python 3.12 --with extra==9.8.7 server@9.8.7",
		"uvx --from=server[a,b]~=1.2 program":       "--from=server[a,b]==9.8.7 program",
		"uvx --from git+https://host/x program":     "--from git+https://host/x program",
		"docker run -i -e A host:5000/image:1 word": "run -i -e A host:5000/image:1@" + sum + " word",
		"node npx server":                           "npx server",
	} {
		var got []string
		for _, arg := range pinned(launchOf(line)).Args {
			got = append(got, arg.Fill(""))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %s\nwant %s", line, strings.Join(got, " "), want)
		}
	}
}

func TestOnlyOneVersionIsExact(t *testing.T) {
	for line, want := range map[string]bool{
		"npx server@1.2.3": true, "npx server@1.2": false, "npx server@1.2.x": false, "npx server": false, "npx --new-flag server@1.2.3": false,
		"npx github:user/x#" + strings.Repeat("0", 40): true, "npx github:user/x#main": false, "npx https://host/x.tgz": false,
		"uvx server@1.2": true, "uvx --from server==1.* x": false, "uvx --from server==1,<2 x": false, "uvx server@latest": false,
		"docker run image@" + sum: true, "docker run image:1": false,
	} {
		if got := Find(launchOf(line))[0].Exact(); got != want {
			t.Errorf("%s: exact is %v", line, got)
		}
	}
}

func FuzzPinningMakesExact(f *testing.F) {
	for _, line := range []string{"npx -y -p a@1 b", "uvx --with=a>1 b[c]@2", "docker run -e A b:1 c"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if strings.TrimSpace(line) == "" {
			return
		}
		before, after := Find(launchOf(line)), Find(pinned(launchOf(line)))
		if len(before) != len(after) {
			t.Fatalf("%v became %v", before, after)
		}
		for i, s := range before {
			if s.Name != after[i].Name || s.Name != "" && !after[i].Exact() {
				t.Fatalf("%+v became %+v", s, after[i])
			}
		}
	})
}
