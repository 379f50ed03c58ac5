package engine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/dockerrun"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/importer"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// variables names the variables that take the place of secrets, so that none stands for two values.
type variables struct {
	// sources says where each one's value comes from, and readers which servers read it already.
	sources map[string]string
	readers map[string][]string
}

// reserve keeps the variables that an entry reads from being given another meaning.
func (v *variables) reserve(t *client.Target, server string, value any) {
	entry, _ := value.(document.Object)
	if _, known := t.Shape().Transport(entry); !known || t.Shape().Invalid("x", entry) != "" {
		return
	}
	l := t.Shape().Decode(entry, false).Launch
	if spec, _ := t.Launcher(entry); spec != nil {
		l, server = spec.Launch, ""
	}
	for _, name := range l.Names(schema.Kind_ENV) {
		v.readers[name] = append(v.readers[name], server)
	}
}

// take gives a variable its meaning. The server's own plain entries may read it already: they are from an eject of other clients.
func (v *variables) take(name, server, source string) bool {
	if held, taken := v.sources[name]; taken && held != source || slices.ContainsFunc(v.readers[name], func(reader string) bool { return reader != server }) {
		return false
	}
	v.sources[name] = source
	return true
}

// name returns a variable for a secret that a server gets as its own variable, or with own "" in another way.
// All servers share the client's environment, so a name that any of them might read gets the server's before it.
func (v *variables) name(server, own, source string) string {
	common := strings.Fields("ACCESS API AUTH BEARER CLIENT CONNECTION DATABASE DB DSN ID KEY MCP PASS PASSWORD PRIVATE SECRET STRING TOKEN URI URL USER")
	fit := func(name string) bool {
		return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return len(word) > 1 && !slices.Contains(common, word) }) &&
			name == importer.Variable(name) && name[0] > '9' && !dockerrun.Steers(name) && !ambient(name)
	}
	if fit(own) && v.take(own, server, source) {
		return own
	}
	base := importer.Variable(server + "_" + cmp.Or(own, "TOKEN"))
	if strings.HasPrefix(own, importer.Variable(server)+"_") && ambient(own) {
		base = own
	}
	// A name that is made up here must not be one that a shell has for something else, as GITLAB_TOKEN may be.
	if own == "" || !fit(base) {
		base = "MCP_" + base
	}
	name := base
	for n := 2; !v.take(name, server, source); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}

// ambient reports whether the clients, or the tools that they run, log in with a variable. The server would get
// the user's own credential in place of its secret, or the client would take the secret for its own.
func ambient(name string) bool {
	vendor, _, _ := strings.Cut(name, "_")
	return slices.Contains(strings.Fields("ANTHROPIC AWS AZURE CLAUDE CODEX COPILOT CURSOR GEMINI OPENAI OPENROUTER"), vendor) ||
		slices.Contains(strings.Fields("GH_TOKEN GITHUB_TOKEN GITLAB_TOKEN GOOGLE_API_KEY GOOGLE_APPLICATION_CREDENTIALS HF_TOKEN NPM_TOKEN PGPASSWORD VAULT_TOKEN"), name)
}

// replaceSecrets puts a variable in the place of each secret, and notes that the user has to set it.
func (u *unwrapper) replaceSecrets(l *schema.Launch) {
	desktop, chosen := u.target.Readers[0].Client.Desktop, map[string]string{}
	need := func(name, source string) {
		v := plan.Variable{Name: name, Source: source}
		if desktop {
			v.Entry = u.spec.Name + " in " + u.DisplayPlace(u.target.Place)
		}
		u.needs = append(u.needs, v)
	}
	replace := func(own string, text *schema.Text) {
		for _, s := range text.GetSegments() {
			if s.Kind == schema.Kind_ENV && desktop && s.Fallback == nil {
				need(s.Value, "your variable "+s.Value)
			}
			if s.Kind != schema.Kind_SECRET {
				continue
			}
			source, name := u.secretSource(s.Value), chosen[s.Value]
			switch {
			// Its entry has an environment of its own; and on Windows nothing could hand a variable on under another name.
			case own != "" && (desktop || u.OS == "windows" && u.shape.Spelling.Open == "" && u.names.take(own, u.spec.Name, source)):
				name = own
			case name == "" || own != "":
				name = u.names.name(u.spec.Name, own, source)
			}
			need(name, source)
			chosen[s.Value], s.Kind, s.Value = name, schema.Kind_ENV, name
		}
	}
	// Each text is visited once, the variables first, since their names are the best.
	whole := map[*schema.Text]bool{}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		if whole[l.Env[name]] = soleReference(l.Env[name], schema.Kind_SECRET) != ""; whole[l.Env[name]] {
			replace(name, l.Env[name])
		}
	}
	for _, text := range l.Texts() {
		if !whole[text] {
			replace("", text)
		}
	}
}

// secretSource says how the user gets a secret's value.
func (u *unwrapper) secretSource(reference string) string {
	source, _ := launcher.Source(reference)
	_, rest, _ := strings.Cut(reference, ":")
	dir := u.Dir
	if u.spec.Scope != schema.Project {
		dir = u.spec.Config
	}
	switch {
	case source == "op":
		return "op read " + shellQuote(reference)
	case source == "bw":
		return "Bitwarden's " + strings.TrimPrefix(rest, "//")
	case source != "store":
		path, key, _ := strings.Cut(rest, "#")
		return strings.TrimPrefix(key+" in the file "+path, " in ")
	case dir == "":
		return "mcpform secret get " + reference + " --global"
	case dir != u.Dir:
		return "mcpform secret get " + reference + " -C " + shellQuote(dir)
	}
	return "mcpform secret get " + reference
}
