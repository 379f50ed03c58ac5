package engine

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/document"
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
	// Approve lists, by client, the servers that it will ask about first.
	Approve map[string][]string `json:"approve,omitempty"`
}

// Outcome describes the state after the plan has been applied.
func (p *Plan) Outcome(backup string) *Outcome {
	s, out := p.survey, &Outcome{Backup: backup, Approve: map[string][]string{}}
	gates, checked := map[string]client.Gate{}, map[string]bool{"": true}
	for _, st := range p.steps {
		if st.change == nil {
			continue
		}
		entry, _ := st.After.Content.Get().(document.Object)
		if program := st.target.Program(entry); !checked[program] {
			if checked[program] = true; strings.ContainsAny(program, `/\`) && !filepath.IsAbs(program) {
				program = filepath.Join(s.Dir, program)
			}
			if _, err := exec.LookPath(program); err != nil {
				out.Missing = append(out.Missing, st.target.Program(st.change.After))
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
