package workspace

import "github.com/mcpform/mcpform/engine"

// Eject gives up all that the configuration owns, and has its entries do without the launcher. Its files need not be valid, or even there.
func (w *Workspace) Eject(selection engine.Selection, approval Approval) (*Result, error) {
	return w.withdraw((*engine.Survey).Eject, selection, approval)
}
