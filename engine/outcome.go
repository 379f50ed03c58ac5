package engine

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/schema"
)

// Outcome says what an apply did, and what is left for the user to do.
type Outcome struct {
	// Backup is "" if nothing changed.
	Backup string `json:"backup,omitempty"`
	// Missing lists the commands that were written and are not installed.
	Missing []string `json:"missing_commands,omitempty"`
	// Restart lists the clients whose entries changed.
	Restart []string `json:"restart,omitempty"`
	// Secrets lists those that the entries written or accepted need from the store.
	Secrets []string `json:"-"`
	// Unset lists those of them that the store lacks.
	Unset []string `json:"unset_secrets,omitempty"`
	// Left says what could not be cleared away. It is in the next plan.
	Left []string `json:"left,omitempty"`
	// HCLDiffers says that the HCL differs from what a restore has put back, so that the next apply would undo it.
	HCLDiffers bool `json:"hcl_differs,omitempty"`
	// Approve lists, by client, the servers that it will ask about first.
	Approve map[string][]string `json:"approve,omitempty"`
}

// Outcome describes the state after the plan has been applied.
func (p *Plan) Outcome(backup string) *Outcome {
	s, out := p.survey, &Outcome{Backup: backup, Secrets: slices.Clone(p.wanted), Left: p.left, Approve: map[string][]string{}}
	gates, checked := map[string]client.Gate{}, map[string]bool{"": true}
	installed := func(program, shown string) {
		if shown == "" || checked[program] { // An entry that is only forgotten is not shown.
			return
		}
		if checked[program] = true; strings.ContainsAny(program, `/\`) && !filepath.IsAbs(program) {
			program = filepath.Join(s.Dir, program)
		}
		if _, err := exec.LookPath(program); err != nil {
			out.Missing = append(out.Missing, shown)
		}
	}
	for _, st := range p.steps {
		if st.change == nil {
			continue
		}
		entry, _ := st.After.Content.Get().(document.Object)
		installed(st.target.Program(entry), st.target.Program(st.change.After))
		spec, _ := st.target.Launcher(entry)
		if spec != nil {
			out.Secrets = append(out.Secrets, storedSecrets(spec)...)
		}
		if spec != nil && spec.Launch.Cwd == nil && !spec.Launch.Command.Sensitive() {
			if program, plain := spec.Launch.Command.Plain(); plain {
				installed(program, s.Masker.Message(program))
			}
		}
		for _, name := range st.change.Clients {
			if !slices.Contains(out.Restart, name) && st.writes() {
				out.Restart = append(out.Restart, name)
			}
			if entry == nil || st.target.Scope != schema.Project {
				continue
			}
			if gates[name] == nil {
				gates[name] = s.Engine.Clients.Find(name).Gate(s.machine, s.peek)
			}
			if state, _ := gates[name](st.target.Scope, st.Name, entry); state == client.Pending {
				out.Approve[name] = append(out.Approve[name], st.Name)
			}
		}
	}
	return out
}

// storedSecrets lists the secrets that a launch cannot start without, of those in the store.
func storedSecrets(spec *launcher.Spec) (names []string) {
	for _, text := range spec.Launch.Texts() {
		for _, segment := range text.GetSegments() {
			if segment.Kind == schema.Kind_SECRET && segment.Fallback == nil && !strings.Contains(segment.Value, ":") {
				names = append(names, segment.Value)
			}
		}
	}
	return names
}
