package workspace

import "github.com/mcpform/mcpform/engine/config"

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

// ClientNames lists the built-in clients, and the user's own.
func (w *Workspace) ClientNames() []string { return w.engine.Clients.Names() }

// BackupIDs lists the backups, the newest first, without reading them.
func (w *Workspace) BackupIDs() []string { return w.engine.Backups.IDs() }
