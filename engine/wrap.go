package engine

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// encode returns a server's entry as each reader of a target would have it: in their own forms if all
// of them can express it, and otherwise through the launcher, with the reason for that.
func (l *loader) encode(server *config.Server, t *client.Target, readers []string) (entries []client.Entry, why string) {
	launch, forbidden := server.Launch, server.Launcher != nil && !*server.Launcher
	if launch.Container != nil && forbidden {
		launch = l.dockerRun(server)
	} else if launch.Container != nil {
		why = "no client removes the container when it is done"
	}
	declared := func(name string) client.Server {
		return client.Server{Launch: launch, Tools: server.Tools, Timeout: server.Timeout, Passthrough: server.Passthrough[name]}
	}
	if server.Launcher != nil && *server.Launcher {
		why = "launcher = true"
	}
	if server.PinTools && forbidden {
		l.diags.Fail(server.At("pin_tools"), fmt.Sprintf("server %q has pin_tools, which needs the launcher, and launcher = false", server.Name), "Remove one of them. mcpform verify works without either.")
	} else if server.PinTools && why == "" {
		why = "no client checks tools against their pins (pin_tools)"
	}
	if server.Record && forbidden {
		l.diags.Fail(server.At("record"), fmt.Sprintf("server %q has record, which needs the launcher, and launcher = false", server.Name), "Remove one of them. mcpform proxy records without either.")
	} else if server.Record && why == "" {
		why = "no client records the traffic (record)"
	}
	timed := true
	for _, name := range readers {
		r := t.Reading(name)
		entry := r.Shape.Encode(declared(name))
		if entries, timed = append(entries, entry), timed && r.Shape.Timeout != ""; why == "" && len(entry.Gaps) > 0 {
			why = r.Client.Title + " cannot " + entry.Gaps[0].Cannot
		}
	}
	if why == "" || forbidden {
		return entries, ""
	}
	for i, name := range readers {
		r := t.Reading(name)
		own := r.Shape.Fold(declared(name))
		spec := &launcher.Spec{Name: server.Name, Scope: server.Scope, Launch: own.Launch, Tools: own.Tools, ToolPins: l.toolPins(server), Record: server.Record}
		// Whoever has a timeout of its own keeps it, or its default would strike first.
		if !timed {
			spec.Timeout = own.Timeout
		}
		if r.Shape.Timeout == "" {
			own.Timeout = 0
		}
		l.checkSpec(server, r, spec, own, why)
		program := "mcpform"
		if server.Scope == schema.Project {
			spec.Config = l.folder(t, server.Name)
		} else if program = l.Program(); spec.NeedsProject() && !l.Global {
			spec.Config = l.Dir
		}
		// A URL is no argument that the user chose, so a credential in it must not become one.
		if url := own.Launch.Url; url != nil && server.Scope != schema.Project {
			written := launcher.Spell(url)
			if l.Masker.Credentials(mask.Text{Value: written, References: launcher.References(written)}) != nil {
				url.Segments[0].Sensitive = true
			}
		}
		own.Launch, own.Tools = r.Shape.Through(program, spec), nil
		entries[i] = r.Shape.Encode(own)
	}
	return entries, why
}

// checkSpec reports what the launcher cannot do either.
func (l *loader) checkSpec(server *config.Server, r *client.Reading, spec *launcher.Spec, own client.Server, why string) {
	for _, reference := range spec.Secrets() {
		if _, err := launcher.Source(reference); err != nil {
			l.diags.Fail(server.At(""), fmt.Sprintf("server %q has a secret() that names no secret", server.Name), "Its first argument is a name, never the value: "+err.Error()+".")
		}
	}
	for _, name := range spec.Launch.Names(schema.Kind_ENV) {
		if launcher.Withheld(name) {
			l.diags.Fail(server.At(""), fmt.Sprintf("server %q asks for %s, which unlocks a whole vault, and which the launcher never hands to a server", server.Name, name),
				"Use secret() for the one item that it needs.")
		}
	}
	if field, placeholder := r.Shape.Unfoldable(server.Passthrough[r.Client.Name]); field != "" {
		l.diags.Fail(server.AtClient(r.Client.Name, field), fmt.Sprintf("server %q has %s, which only %s can fill in, and so cannot go through the launcher", server.Name, placeholder, r.Client.Title),
			fmt.Sprintf("It needs the launcher because %s. Use secret(), env() or path.project in its place.", why))
	}
	carried := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(spec.Launch.Headers)) {
		if twin, taken := carried[launcher.HeaderVariable(name)]; taken {
			l.diags.Fail(server.AtItem("headers", name), fmt.Sprintf("the launcher cannot tell the headers %q and %q apart", twin, name), "Keep one.")
		}
		carried[launcher.HeaderVariable(name)] = name
	}
	for _, m := range own.Passthrough {
		if spec.Launch.Transport != schema.Transport_STDIO && client.LogsIn(m.Key) && m.Value != false {
			l.diags.Fail(server.AtClient(r.Client.Name, m.Key), fmt.Sprintf("server %q relies on %s's login, and so cannot go through mcpform's bridge", server.Name, r.Client.Title),
				fmt.Sprintf("It needs the bridge because %s, and the bridge uses mcpform's own login. Put the client's settings in an oauth block of the server and run mcpform login, or declare it in a way that the client can express.", why))
		}
	}
}

// folder returns the configuration's folder within its repository, or "" for the root.
func (l *loader) folder(t *client.Target, name string) string {
	if folder, _ := disk.Within(l.Checkout.Root, l.Dir); folder != "." {
		return folder
	} else if l.Checkout.IsGit() {
		return ""
	}
	// An export of a repository, as some CI systems make, has no .git to say where its root is. The entry knows.
	if l.found[t] == nil {
		table, _ := l.table(t)
		l.found[t] = table.Index()
	}
	if spec, _ := t.Launcher(l.found[t][name].Value()); spec != nil && strings.HasSuffix(filepath.ToSlash(l.Dir), "/"+spec.Config) {
		return spec.Config
	}
	return ""
}
