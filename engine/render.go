package engine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/importer"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/repo"
	"github.com/mcpform/mcpform/schema"
)

// render returns the one entry that is right for all the readers of a target, or nil after reporting why there is none.
func (l *loader) render(server *config.Server, t *client.Target, readers []string) *wanted {
	w := &wanted{server: server, clients: readers}
	before := len(l.diags)
	var sensitive []string
	for _, name := range readers {
		r := t.Reading(name)
		if reason := r.Shape.BadName(server.Name); reason != "" {
			l.diags.Fail(server.At("name"), fmt.Sprintf("%s reserves or refuses the name %q: %s", r.Client.Title, server.Name, reason),
				fmt.Sprintf("Did you mean another name, such as %q?", "my-"+config.Label(server.Name)))
		}
	}
	if server.Launch == nil {
		return nil
	}
	entries, why := l.encode(server, t, readers)
	w.launcher = why
	for i, entry := range entries {
		r := t.Reading(readers[i])
		for _, gap := range entry.Gaps {
			l.refuseGap(server, r, gap, why != "")
		}
		if len(entry.Gaps) == 0 {
			l.unite(w, t, r, entry.Value)
		}
		for _, text := range entry.Sensitive {
			sensitive = append(sensitive, text, r.Shape.Spelling.Braced(text).(string))
		}
	}
	if w.entry == nil {
		return nil
	}
	for _, name := range readers {
		r := t.Reading(name)
		if reason := r.Shape.Invalid("x", w.entry); reason != "" && len(l.diags) == before {
			l.diags.Fail(server.AtClient(name, ""), fmt.Sprintf("%s would skip server %q: %s", r.Client.Title, server.Name, reason), "Correct the client block.")
		}
	}
	if sensitive != nil {
		document.Walk(t.Normal(w.entry, w.entry), func(path document.Path, leaf any) {
			if text, ok := leaf.(string); ok && slices.Contains(sensitive, text) {
				w.sensitive = append(w.sensitive, path.String())
			}
		})
	}
	if service := server.Launch.Service; service != nil && server.Scope == schema.Project {
		l.checkService(server, service)
	}
	if l.checkSecrets(w, t); len(l.diags) > before {
		return nil
	}
	return w
}

func (l *loader) refuseGap(server *config.Server, r *client.Reading, gap client.Gap, launched bool) {
	at := server.AtItem(gap.Attribute, gap.Item)
	if gap.Passthrough {
		at = server.AtClient(r.Client.Name, gap.Attribute)
	}
	advice := fmt.Sprintf("mcpform's launcher can, but server %q has launcher = false. Remove that,", server.Name)
	if launched {
		advice = "Nor can mcpform's launcher do it for the client. Declare it another way,"
	}
	l.diags.Fail(at, fmt.Sprintf("%s (%s) cannot %s", r.Client.Title, r.Client.Name, gap.Cannot), advice+" or leave this client out with clients = […].")
}

// unite adds one reader's entry to what the others have made of a server.
func (l *loader) unite(w *wanted, t *client.Target, r *client.Reading, entry document.Object) {
	if w.entry == nil {
		w.entry = entry
		return
	}
	have := t.Normal(w.entry, w.entry).(document.Object)
	for _, m := range t.Normal(entry, entry).(document.Object) {
		if other, ok := have.Lookup(m.Key); !ok {
			w.entry = w.entry.With(m.Key, m.Value)
		} else if !document.Equal(other, m.Value) {
			l.diags.Fail(w.server.AtClient(r.Client.Name, m.Key), fmt.Sprintf("%s and %s both read %s, and need different values for %s of server %q",
				t.Reading(w.clients[0]).Client.Title, r.Client.Title, l.DisplayPlace(t.Place), m.Key, w.server.Name), "Give both the same, or declare a server for each.")
		}
	}
}

// checkSecrets refuses a credential on its way into a project file, or into any other that git tracks.
func (l *loader) checkSecrets(w *wanted, t *client.Target) {
	tracked := func() bool {
		if _, known := l.tracked[t]; !known {
			l.tracked[t] = repo.Tracks(t.File)
		}
		return l.tracked[t]
	}
	file, server := l.DisplayPlace(t.Place), w.server
	if w.sensitive != nil && tracked() {
		l.diags.Fail(server.At(""), fmt.Sprintf("server %q would put a sensitive value in %s, which git tracks", server.Name, file), `Use env("NAME") instead of the variable.`)
	}
	for _, path := range (plan.Lens{Masker: l.Masker, Target: t}).Credentials(w.entry) {
		if slices.Contains(w.sensitive, path.String()) || t.Scope != schema.Project && !tracked() {
			continue
		}
		item, variable := "", server.Name+"_TOKEN"
		if len(path) > 1 {
			if item = path[1].Key; path[1].List != nil {
				item = strconv.Itoa(path[1].Index)
			} else if path[0].Key == t.Shape().Env {
				variable = item
			}
		}
		attribute := t.Shape().Attribute(path[0].Key)
		if w.launcher != "" {
			attribute, item = declaredAs(server, item)
			variable = strings.TrimPrefix(variable, launcher.EnvPrefix)
		}
		at := server.AtItem(attribute, item)
		for _, name := range w.clients {
			if server.Passthrough[name].Has(path[0].Key) {
				at = server.AtClient(name, path[0].Key)
			}
		}
		where := "which git tracks"
		if t.Scope == schema.Project {
			where = "a project file"
		}
		l.diags.Fail(at, fmt.Sprintf("%s of server %q looks like a credential, and would go into %s, %s", strings.Replace(path.String(), launcher.EnvPrefix, "", 1), server.Name, file, where),
			fmt.Sprintf("Write env(%[1]q) or secret(%[1]q), with no default. If it is no secret, wrap it in nonsensitive(…).", importer.Variable(variable)))
	}
}

// checkService refuses a credential in a project's service. It is in no entry, but the HCL is committed too.
func (l *loader) checkService(server *config.Server, service *schema.Launch) {
	for _, name := range slices.Sorted(maps.Keys(service.Env)) {
		written := launcher.Spell(service.Env[name])
		if !service.Env[name].Sensitive() && l.Masker.Credentials(mask.Text{Name: name, Value: written, References: launcher.References(written)}) != nil {
			l.diags.Fail(server.AtItem("env", name), fmt.Sprintf("env.%s of server %q looks like a credential, and would be committed", name, server.Name),
				fmt.Sprintf("Write env(%[1]q) or secret(%[1]q), with no default. If it is no secret, wrap it in nonsensitive(…).", name))
		}
	}
}

// declaredAs returns the attribute and the item that a variable, or else an argument, of a launcher's entry comes from.
func declaredAs(server *config.Server, variable string) (attribute, item string) {
	if name, ok := strings.CutPrefix(variable, launcher.EnvPrefix); ok {
		return "env", name
	}
	for name := range server.Launch.Headers {
		if launcher.HeaderVariable(name) == variable {
			return "headers", name
		}
	}
	if server.Launch.Url != nil {
		return "url", ""
	}
	return "args", ""
}
