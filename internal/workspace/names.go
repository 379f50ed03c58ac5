package workspace

import (
	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/launcher"
)

// ServerNames lists the servers in the clients' files and in the HCL, as far as those can be read. It evaluates
// nothing, so a server that for_each or a module makes is known only once it is applied.
func (w *Workspace) ServerNames() (names []string) {
	if _, inventory, _ := w.entriesAlone(Request{}); inventory != nil {
		for _, l := range inventory.Servers {
			names = append(names, l.Name)
		}
	}
	if w.found {
		c, _ := config.Parse(w.engine.ConfigOptions())
		names = append(names, c.PlainNames()...)
	}
	return sortedSet(names)
}

// SecretNames lists the stored secrets that the configuration's entries refer to. It does not open the store, whose names are encrypted too.
func (w *Workspace) SecretNames() (names []string) {
	survey, err := w.survey(engine.Selection{})
	if err != nil {
		return nil
	}
	launched, _ := survey.Launched()
	for _, l := range launched {
		if l.Spec == nil || l.Dir != w.engine.Dir {
			continue
		}
		for _, reference := range l.Spec.Secrets() {
			if source, _ := launcher.Source(reference); source == "store" {
				names = append(names, reference)
			}
		}
	}
	return sortedSet(names)
}

// ClientNames lists the built-in clients, and the user's own.
func (w *Workspace) ClientNames() []string { return w.engine.Clients.Names() }

// BackupIDs lists the backups, the newest first, without reading them.
func (w *Workspace) BackupIDs() []string { return w.engine.Backups.IDs() }
