package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const oneServer = "server \"stdio\" \"a\" {\n  command = \"a\"\n}\n"

var configurationLimits = []limit{
	{what: "HCL in one configuration", heavy: true, memory: 1000, cpu: 60, try: func(e *edge, n int) {
		servers := numbered("server \"stdio\" \"s#\" {\n  command = \"npx\"\n  args    = [\"-y\", \"package-#\", \""+strings.Repeat("word ", 60)+"\"]\n}\n", 40_000)
		e.write("more.mcpform.hcl", servers)
		e.both(n, func(n int) { e.write("mcpform.hcl", padded("# …\n", n-len(servers))) }, "validate")
	}},
	{what: "a file for `file()`, `--var-file` or `import --from`", heavy: true, memory: 400, try: func(e *edge, n int) {
		e.configure("variable \"v\" {\n  default = 1\n}\n")
		e.both(n, func(n int) { e.write("vars.hcl", padded("v = 2 # …\n", n)) }, "validate", "--var-file", "vars.hcl")
		e.both(n, func(n int) { e.write("in.json", padded(`{"mcpServers": {"a": {"command": "a"}}, "other": "…"}`, n)) }, "import", "--from", "in.json")
		e.input = endless{}
		e.refuses("import", "--from", "-")
		e.configure("locals {\n  a = file(\"text\")\n}\n")
		e.both(n, func(n int) { e.write("text", padded("…", n)) }, "validate")
	}},
	{what: "nesting in HCL", try: func(e *edge, n int) {
		for _, pair := range [][2]string{{"[", "]"}, {"(", ")"}, {"{ a = ", " }"}, {`"${`, `}"`}, {"!", ""}} {
			e.both(n, func(n int) { e.configure("locals {\n  a = %s\n}\n", nested(pair[0], "true", pair[1], n-1)) }, "validate")
		}
	}},
	{what: "servers, after `for_each`", heavy: true, memory: 800, cpu: 40, try: func(e *edge, n int) {
		e.both(n, func(n int) {
			e.configure("server \"stdio\" \"a\" {\n  for_each = [%s]\n  command  = \"a\"\n}\n", numbered(`"s#",`, n))
		}, "apply", "-y")
	}},
	{what: "steps in a run, and parts of one value", heavy: true, cpu: 40, try: func(e *edge, n int) {
		// What a loop costs besides its rounds is not stated, so this comes within 1%.
		loops := "locals {\n  r = range(1000)\n  a = [for i in [%s] : [for j in local.r : j if false]]\n}\n"
		e.configure(loops, numbered("#,", n/1000*99/100))
		e.works("validate")
		e.configure(loops, numbered("#,", n/1000))
		e.refuses("validate")
	}},
	{what: "errors in one run", try: func(e *edge, n int) {
		for _, count := range []int{n, n + 1} {
			e.configure("locals {\n%s}\n", numbered("  a# = var.missing#\n", count))
			same(e.t, "errors", n, strings.Count(e.run(1, "validate").stderr.String(), "Error: "))
		}
	}},
	{what: "`module` blocks", try: func(e *edge, n int) {
		e.write("m/mcpform.module.hcl", "")
		e.both(n, func(n int) { e.write("mcpform.hcl", numbered("module \"m#\" {\n  source = \"./m\"\n}\n", n)) }, "validate")
	}},
	{what: "nesting of modules", try: func(e *edge, n int) {
		const call = "module \"m\" {\n  source = \"./m\"\n}\n"
		e.configure(call)
		e.both(n, func(n int) {
			for depth := 1; depth < n; depth++ {
				e.write(strings.Repeat("m/", depth)+"mcpform.module.hcl", call)
			}
			e.write(strings.Repeat("m/", n)+"mcpform.module.hcl", oneServer)
		}, "validate")
	}},
	{what: "modules, after `for_each`", memory: 400, try: func(e *edge, n int) {
		e.write("m/mcpform.module.hcl", "")
		e.both(n, func(n int) {
			e.configure("module \"m\" {\n  source   = \"./m\"\n  for_each = [%s]\n}\n", numbered(`"k#",`, n))
		}, "validate")
	}},
	{what: "files of a fetched module", heavy: true, try: func(e *edge, n int) {
		e.fetches(n, func(origin *project, n int) {
			for i := 1; i < n; i++ {
				write(e.t, origin.path(strconv.Itoa(i)), "text")
			}
		})
	}},
	{what: "size of a fetched module", heavy: true, memory: 400, try: func(e *edge, n int) {
		e.fetches(n, func(origin *project, n int) { write(e.t, origin.path("text"), padded("…", n-len(oneServer))) })
	}},
	{what: "words of a shell script that a policy judges", try: func(e *edge, n int) {
		e.both(n, func(n int) {
			// The count takes in -c.
			e.configure("policy {\n  deny_commands = [\"rm *\"]\n}\nserver \"stdio\" \"a\" {\n  command = \"sh\"\n  args    = [\"-c\", %q]\n}\n", numbered("w# ", n-1))
		}, "apply", "-y")
	}},
	{what: "characters of `check --format markdown`", try: func(e *edge, n int) {
		e.write("mcpform.hcl", numbered("server \"stdio\" \"s#\" {\n  command = \"a\"\n}\n", 1000))
		summary := e.run(1, "check", "--format", "markdown").exits(2)
		contains(e.t, summary, "more findings")
		if size := len([]rune(summary)); size > n || size < n*99/100 {
			e.t.Fatalf("the summary has %d characters", size)
		}
	}},
}

// fetches locks a module of a git repository that fill has added to, at the limit and past it.
func (e *edge) fetches(n int, fill func(origin *project, n int)) {
	origin := e.newProject("origin")
	write(e.t, origin.path("mcpform.module.hcl"), oneServer)
	e.configure("module \"m\" {\n  source = \"git::file://%s\"\n}\n", origin.dir)
	e.both(n, func(n int) {
		fill(origin, n)
		origin.git("add", ".")
		origin.git("commit", "-qm", "More")
	}, "lock", "--upgrade")
}

var fileLimits = []limit{
	{what: "a client's file", heavy: true, memory: 1500, cpu: 60, try: func(e *edge, n int) {
		e.configure("server \"stdio\" \"a\" {\n  command = \"a\"\n  scope   = \"user\"\n}\n")
		projects := numbered(`"/p#": {"history": "`+strings.Repeat("x", 100_000)+`"},`, n/100_100)
		fill := func(n int) {
			write(e.t, e.claudeState(), `{"projects": {`+projects+padded(`"/": {}}, "other": "…"}`, n-len(projects)-14))
		}
		fill(n - 1000)
		e.works("apply", "-y")
		e.both(n, fill, "plan")
		// What mcpform could not read again, it must not write.
		fill(n)
		e.refuses("apply", "-y")
	}},
	{what: "nesting in a client's file", try: func(e *edge, n int) {
		e.configure("server \"stdio\" \"a\" {\n  command = \"a\"\n  scope   = \"user\"\n  clients = [\"claude-code\", \"codex\", \"goose\"]\n}\n")
		for name, text := range map[string]string{
			".claude.json": `{"mcpServers": {"b": {"x": %s}}}`, ".codex/config.toml": "[mcp_servers.b]\nx = %s\n", ".config/goose/config.yaml": "extensions:\n  b:\n    x: %s\n",
		} {
			path := filepath.Join(e.home, name)
			e.both(n, func(n int) { write(e.t, path, fmt.Sprintf(text, nested("[", "1", "]", n-3))) }, "apply", "-y")
			must(e.t, os.Remove(path))
		}
	}},
	{what: "what the aliases of a YAML file expand to", heavy: true, try: func(e *edge, n int) {
		e.configure("server \"stdio\" \"a\" {\n  command = \"a\"\n  scope   = \"user\"\n  clients = [\"goose\"]\n}\n")
		e.both(n, func(n int) {
			write(e.t, filepath.Join(e.home, ".config/goose/config.yaml"), padded("text: &text …\n", 2<<20)+numbered("copy#: *text\n", n))
		}, "plan")
	}},
	{what: "backups", heavy: true, try: func(e *edge, n int) {
		e.backsUp(1)
		first := e.backups()[0]
		for i := 2; i <= n+1; i++ {
			e.backsUp(i)
			same(e.t, "backups", min(i, n), len(e.backups()))
			same(e.t, "whether the oldest is there", i <= n, slices.Contains(e.backups(), first))
		}
	}},
	{what: "size of all backups", try: func(e *edge, n int) {
		e.backsUp(1)
		first := e.backups()[0]
		sparse(e.t, filepath.Join(first, "ballast"), n-50_000)
		e.backsUp(2)
		same(e.t, "backups", 2, len(e.backups()))
		sparse(e.t, filepath.Join(first, "ballast"), n)
		e.backsUp(3)
		same(e.t, "backups", 2, len(e.backups()))
		same(e.t, "whether the oldest is there", false, slices.Contains(e.backups(), first))
	}},
}

func (e *edge) backsUp(round int) {
	e.configure("server \"stdio\" \"a\" {\n  command = \"a%d\"\n}\n", round)
	e.works("apply", "-y")
}

func (e *edge) backups() []string {
	all, err := filepath.Glob(e.state("backups/*"))
	must(e.t, err)
	return all
}

// sparse makes a file of a size that takes no room.
func sparse(t tester, path string, size int) {
	write(t, path, "")
	must(t, os.Truncate(path, int64(size)))
}

var secretLimits = []limit{
	{what: "a secret", try: func(e *edge, n int) {
		e.configure(oneServer)
		e.both(n, func(n int) { e.input = strings.NewReader(padded("…", n)) }, "secret", "set", "a")
		e.input = endless{}
		e.refuses("secret", "set", "a")
	}},
	{what: "a file that secrets are read from", try: func(e *edge, n int) {
		e.declaresFixture(`env = { KEY = secret("dotenv:.env#KEY") }`)
		e.both(n, func(n int) { e.write(".env", padded("KEY=value\n# …\n", n)) }, "call", "--trust", "a", "pid")
	}},
	{what: "a vault's answer", heavy: true, memory: 400, try: func(e *edge, n int) {
		e.write("bin/bw", "#!/bin/sh\ncat "+e.path("item.json")+"\n")
		must(e.t, os.Chmod(e.path("bin/bw"), 0o755))
		e.putOnPath(e.path("bin/bw"))
		e.env["BW_SESSION"] = "session"
		e.declaresFixture(`env = { KEY = secret("bw://shop/password") }`)
		e.both(n, func(n int) {
			e.write("item.json", padded(`{"name": "shop", "login": {"password": "value"}, "notes": "…"}`, n))
		}, "call", "--trust", "a", "pid")
	}},
	{what: "bytes of a secret's link", try: func(e *edge, n int) {
		e.configure(oneServer)
		e.works("secret", "set", "a", "--link", padded("op://vault/item/…", n))
		e.refuses("secret", "set", "a", "--link", padded("op://vault/item/…", n+1))
	}},
}

// declaresFixture applies the fixture as the server "a", with some more HCL.
func (e *edge) declaresFixture(more string) {
	server, err := fixtureServer()
	must(e.t, err)
	e.configure("server \"stdio\" \"a\" {\n  command = nonsensitive(%q)\n  %s\n}\n", server, more)
	e.works("apply", "-y")
}

// catalogEntry is a server.json of a name and a description, whose package has some more members.
const catalogEntry = `{"name":"com.example/%s","description":"%s","version":"1.0.0","packages":[{"registryType":"npm","identifier":"a","version":"1.0.0",%s"transport":{"type":"stdio"}}]}`

var catalogLimits = []limit{
	{what: "a catalog", heavy: true, memory: 3000, cpu: 60, try: func(e *edge, n int) {
		entry := fmt.Sprintf(catalogEntry, "s#", strings.Repeat("word ", 150), "") + ","
		entries := numbered(entry, n/2/(len(entry)+5))
		page := func(size int, next string) string {
			return `{"servers":[` + entries + padded(fmt.Sprintf(catalogEntry, "last", "…", "")+`],"metadata":{"nextCursor":"`+next+`"}}`, size-len(entries)-12)
		}
		pages := map[string]string{"": page(n/2, "2")}
		e.both(n, func(n int) { pages["2"] = page(n-len(pages[""]), "") }, "search", "--refresh", "--catalog", e.registry(func(cursor string) string { return pages[cursor] }))
		e.both(n, func(n int) {
			e.write("catalog.json", "["+entries+entries+padded(fmt.Sprintf(catalogEntry, "last", "…", "")+"]", n-2*len(entries)-1))
		}, "search", "--catalog", "catalog.json")
	}},
	{what: "pages of a catalog", heavy: true, try: func(e *edge, n int) {
		for _, count := range []int{n, n + 1} {
			args := []string{"search", "--refresh", "--catalog", e.registry(func(cursor string) string {
				return fmt.Sprintf(`{"servers":[`+catalogEntry+`],"metadata":{"nextCursor":%s}}`, "s"+cursor, "", "", after(cursor, count))
			})}
			if count == n {
				e.works(args...)
			} else {
				e.refuses(args...)
			}
		}
	}},
	{what: "a catalog's entry", try: func(e *edge, n int) {
		e.adds(n, func(n int) string { return padded(fmt.Sprintf(catalogEntry, "a", "…", ""), n) })
	}},
	{what: "one value in Docker's catalog", try: func(e *edge, n int) {
		e.adds(n, func(n int) string {
			return `{"registry": {"com.example/a": {"remote": {"url": "https://mcp.example.com", "headers": {"X-Note": "` + padded("…", n) + `"}}}}}`
		})
	}},
	{what: "inputs of an entry", try: func(e *edge, n int) {
		e.adds(n, func(n int) string {
			return fmt.Sprintf(catalogEntry, "a", "", `"environmentVariables":[`+numbered(`{"name":"V#"},`, n-1)+`{"name":"LAST"}],`)
		})
	}},
}

// after returns, as JSON, the cursor that follows one in a list of so many pages.
func after(cursor string, pages int) string {
	if page, _ := strconv.Atoi(cursor); page+1 < pages {
		return strconv.Quote(strconv.Itoa(page + 1))
	}
	return "null"
}

func (e *edge) registry(page func(cursor string) string) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, page(r.URL.Query().Get("cursor")))
	}))
	e.t.Cleanup(server.Close)
	return server.URL
}

func (e *edge) adds(n int, entry func(n int) string) {
	e.both(n, func(n int) {
		e.configure("")
		e.write("server.json", entry(n))
	}, "add", "--catalog", "server.json", "--from", "com.example/a")
}
