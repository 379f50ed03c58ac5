package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// shelf is where one client keeps the servers of one scope.
type shelf struct{ client, scope, file, table, command string }

// shelves has every syntax and scope, files with and without a client's lock, and two tables in one file.
var shelves = []shelf{
	{"claude-code", "project", "shop/.mcp.json", "mcpServers", "command"},
	{"claude-code", "local", "home/.claude.json", "mcpServers", "command"},
	{"claude-code", "user", "home/.claude.json", "mcpServers", "command"},
	{"cline", "user", "home/.cline/data/settings/cline_mcp_settings.json", "mcpServers", "command"},
	{"codex", "project", "shop/.codex/config.toml", "mcp_servers", "command"},
	{"codex", "user", "home/.codex/config.toml", "mcp_servers", "command"},
	{"cursor", "project", "shop/.cursor/mcp.json", "mcpServers", "command"},
	{"goose", "user", "home/.config/goose/config.yaml", "extensions", "cmd"},
}

func (s shelf) codec() (func(any) ([]byte, error), func([]byte, any) error) {
	switch filepath.Ext(s.file) {
	case ".toml":
		return toml.Marshal, toml.Unmarshal
	case ".yaml":
		return yaml.Marshal, yaml.Unmarshal
	}
	return json.Marshal, json.Unmarshal
}

// slot is an entry on one of the shelves. Its fields are exported for go-cmp.
type slot struct {
	File, Scope, Name string
}

// stock holds the command of each entry: what is declared, or what is found.
type stock map[slot]string

func (s stock) with(others stock) stock {
	all := stock{}
	maps.Copy(all, s)
	maps.Copy(all, others)
	return all
}

func (s stock) in(file string) stock {
	part := s.with(nil)
	maps.DeleteFunc(part, func(at slot, _ string) bool { return at.File != file })
	return part
}

// stockOf gives each of some shelves the same servers.
func stockOf(on []shelf, command string, names ...string) stock {
	s := stock{}
	for _, sh := range on {
		for _, name := range names {
			s[slot{sh.file, sh.scope, sh.client + "-" + sh.scope + "-" + name}] = command
		}
	}
	return s
}

func someShelves(random *rand.Rand) []shelf {
	return slices.DeleteFunc(slices.Clone(shelves), func(shelf) bool { return random.IntN(3) == 0 })
}

// randomStock draws from few names and commands, so that two draws differ by additions, changes and removals.
func randomStock(random *rand.Rand) stock {
	s := stock{}
	for _, sh := range someShelves(random) {
		for range 1 + random.IntN(3) {
			maps.Copy(s, stockOf([]shelf{sh}, fmt.Sprint("command-", random.IntN(3)), fmt.Sprint(random.IntN(3))))
		}
	}
	return s
}

// fleet is a project on a machine with several clients.
type fleet struct {
	*project
	// own holds the entries that the user wrote, in files that also have a setting.
	own stock
}

func newFleet(t tester, used []shelf) *fleet {
	t.Helper()
	f := &fleet{&project{newMachine(t), ""}, stockOf(used, "theirs", "own")}
	f.dir = filepath.Join(f.root, "shop")
	must(t, os.MkdirAll(f.path(".git"), 0o755))
	for _, sh := range used {
		root, table := f.open(sh)
		root["theme"], table[sh.client+"-"+sh.scope+"-own"] = "dark", map[string]any{sh.command: "theirs"}
		encode, _ := sh.codec()
		data, err := encode(root)
		must(t, err)
		if write(t, filepath.Join(f.root, sh.file), string(data)); sh.scope == "project" {
			must(t, os.Chmod(filepath.Join(f.root, sh.file), 0o644))
		}
	}
	return f
}

// open reads a shelf's file with another parser than mcpform's.
func (f *fleet) open(sh shelf) (root, table map[string]any) {
	f.t.Helper()
	root = map[string]any{}
	_, decode := sh.codec()
	if data, err := os.ReadFile(filepath.Join(f.root, sh.file)); !os.IsNotExist(err) {
		if err := decode(data, &root); err != nil {
			f.t.Fatalf("%s does not parse: %v\n%s", sh.file, err, data)
		}
	}
	if sh.scope == "local" {
		return root, descend(root, []string{"projects", filepath.ToSlash(f.dir), sh.table})
	}
	return root, descend(root, []string{sh.table})
}

// managed returns the entries that are not the user's own. It requires that those are all there, with their settings.
func (f *fleet) managed() stock {
	f.t.Helper()
	s := stock{}
	for _, sh := range shelves {
		root, table := f.open(sh)
		if len(f.own.in(sh.file)) > 0 {
			same(f.t, "the setting in "+sh.file, "dark", root["theme"])
		}
		for name, entry := range table {
			s[slot{sh.file, sh.scope, name}], _ = entry.(map[string]any)[sh.command].(string)
		}
	}
	for at, command := range f.own {
		same(f.t, fmt.Sprint("the user's own entry ", at), command, s[at])
		delete(s, at)
	}
	return s
}

// order declares entries, and lists only the clients that have some.
func (f *fleet) order(s stock) {
	f.t.Helper()
	clients := map[string]bool{`"claude-code"`: true}
	var blocks []string
	for at, command := range s {
		sh := shelves[slices.IndexFunc(shelves, func(sh shelf) bool { return sh.file == at.File })]
		clients[`"`+sh.client+`"`] = true
		blocks = append(blocks, fmt.Sprintf("server \"stdio\" %q {\n  clients = [%q]\n  scope = %q\n  command = %q\n}\n", at.Name, sh.client, at.Scope, command))
	}
	slices.Sort(blocks)
	write(f.t, f.path("mcpform.hcl"), fmt.Sprintf("mcpform {\n  clients = [%s]\n}\n%s", strings.Join(slices.Sorted(maps.Keys(clients)), ", "), strings.Join(blocks, "")))
}

// requireWhole requires of an apply that was cut short that each file has all of it or none,
// and that its backup has no broken copy. before holds the files as they were.
func (f *fleet) requireWhole(before map[string]string, was, wanted stock) (replaced, waiting int) {
	f.t.Helper()
	found, seen := f.managed(), map[string]bool{}
	for _, sh := range shelves {
		switch file := sh.file; {
		case seen[file]:
		case !maps.Equal(found.in(file), was.in(file)):
			same(f.t, "entries of "+file, wanted.in(file), found.in(file))
			replaced++
		case !maps.Equal(was.in(file), wanted.in(file)):
			waiting++
		}
		seen[sh.file] = true
		// Ten seconds pass, after which a client's lock that nobody holds is stale.
		_ = os.Chtimes(filepath.Join(f.root, sh.file)+".lock", time.Time{}, time.Now().Add(-11*time.Second))
	}
	for _, record := range []string{f.path("mcpform.lock"), f.state("ledger.json"), f.state("journal.json"), f.state("approvals.json")} {
		readJSON(f.t, record)
	}
	earlier := map[string]bool{}
	for _, file := range before {
		_, content, _ := strings.Cut(file, "\n")
		earlier[content] = earlier[content] || file[0] == '-'
	}
	copies, _ := filepath.Glob(f.state("backups/*/[1-9]*"))
	for _, path := range copies {
		if !earlier[read(f.t, path)] {
			f.t.Fatalf("%s is no whole copy:\n%s", path, read(f.t, path))
		}
	}
	return replaced, waiting
}

// converges requires that one apply leaves exactly what is declared, and nothing lying about.
func (f *fleet) converges(s stock) {
	f.t.Helper()
	f.order(s)
	f.apply()
	f.holds(s)
}

// empties requires that destroy leaves exactly the user's own entries.
func (f *fleet) empties() {
	f.t.Helper()
	f.mcpform("destroy", "-y").exits(0)
	f.holds(nil)
	same(f.t, "the records after destroy", "", read(f.t, f.path("mcpform.lock"))+read(f.t, f.state("ledger.json")))
}

func (f *fleet) holds(s stock) {
	f.t.Helper()
	same(f.t, "entries", s, f.managed())
	same(f.t, "the journal", "", read(f.t, f.state("journal.json")))
	same(f.t, "the state folder's .gitignore", "*\n", read(f.t, f.state(".gitignore")))
	for path := range f.files() {
		// A backup's folder is private, and goes as a whole.
		if strings.Contains(filepath.Base(path), ".mcpform-") && !strings.HasPrefix(path, f.state("backups")) {
			f.t.Fatalf("%s is left over", path)
		}
	}
}
