package workspace

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/schema"
)

// Dependent is a server that still needs mcpform.
type Dependent struct {
	Server string `json:"server"`
	// Target is a client's file, or the runtime of a live object.
	Target string `json:"target"`
	// Needs lists the kinds of this purge without which it stops working.
	Needs []string `json:"needs,omitempty"`
	// Eject is the command that frees it.
	Eject string `json:"eject"`
}

// wholeMachine starts a look at what is no one project's, which no project's files can fail.
func (m *machine) wholeMachine() *engine.Survey { return m.at(m.own).engine.Survey(engine.Selection{}) }

// dependents lists the servers that start mcpform or are its objects, in the user's files and in each project that it knows of.
func (w *Workspace) dependents(kinds []string, notes []live.Note, holders []string) (list []Dependent, diags diag.List) {
	survey := w.wholeMachine()
	launched, diags := survey.Launched()
	for _, dir := range sortedSet(slices.Concat(survey.Folders(), holders, []string{w.engine.Dir})) {
		if dir != w.own && disk.Exists(dir) {
			more, warnings := w.at(dir).engine.Survey(engine.Selection{Scopes: []schema.Scope{schema.Project}}).Launched()
			launched, diags = append(launched, more...), append(diags, warnings...)
		}
	}
	add := func(server, target, dir string, needs ...string) {
		d := Dependent{server, target, slices.DeleteFunc(needs, func(kind string) bool { return !slices.Contains(kinds, kind) }), "mcpform eject"}
		if dir == w.own || dir == "" {
			d.Eject += " --global"
		} else if dir != w.engine.Dir {
			d.Eject += " -C " + w.engine.Display(dir)
		}
		list = append(list, d)
	}
	for _, l := range launched {
		if !l.Abandoned || !slices.Contains(kinds, kindEntries) {
			add(l.Name, w.engine.Display(l.File), l.Dir, w.needsOf(l.Spec)...)
		}
	}
	for _, note := range notes {
		if disk.Exists(note.Claim.Dir) {
			add(note.Spec.Name, note.Runtime, note.Claim.Dir, w.kindOf(note.Runtime))
		}
	}
	return list, diags
}

// needsOf lists the kinds that the launcher cannot start a spec without.
func (w *Workspace) needsOf(spec *launcher.Spec) (kinds []string) {
	if spec == nil {
		return nil
	}
	logins, _ := os.ReadDir(filepath.Join(w.engine.State, "logins"))
	logsIn := spec.Launch.Transport != schema.Transport_STDIO && len(logins) > 0
	stored := slices.ContainsFunc(spec.Secrets(), func(reference string) bool {
		source, _ := launcher.Source(reference)
		return source == "store"
	})
	if logsIn || stored {
		kinds = append(kinds, kindSecrets)
	}
	if logsIn || spec.Guarded() {
		kinds = append(kinds, kindApprovals)
	}
	if spec.ToolPins != "" && spec.Scope != schema.Project {
		kinds = append(kinds, kindLedger)
	}
	return kinds
}

func (m *machine) kindOf(runtime string) string {
	if runtime == m.gateway.Name() {
		return kindGateways
	}
	return kindContainers
}
