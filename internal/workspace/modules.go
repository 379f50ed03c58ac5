package workspace

import (
	"fmt"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
)

// orModule returns the workspace of the module that the user is in, for the commands that can check one alone.
func (w *Workspace) orModule() *Workspace {
	if w.engine.Global || !config.IsModule(w.base.Start) {
		return w
	}
	m := w.at(w.base.Start)
	m.found, m.engine.Module = true, true
	return m
}

// InModule reports whether the user is in the folder of a module, which validate and fmt then take alone.
func (w *Workspace) InModule() bool { return w.orModule() != w }

func (w *Workspace) refuseModule() error {
	if config.IsModule(w.engine.Dir) {
		return diag.New("this folder is a module, since it has "+config.ModuleFile, "Only validate and fmt work on a module alone. Call it from a configuration, with a module block.")
	}
	return nil
}

// fromModule explains why the commands that edit the HCL leave a module's server alone. It returns nil for any other server.
func fromModule(server *config.Server) error {
	name, at := server.Module()
	if name == "" {
		return nil
	}
	return diag.At(at, fmt.Sprintf("server %q comes from module %q", server.Name, name),
		fmt.Sprintf("It is declared at %s, where other callers may need it. Change the module's inputs, or set enabled = false in this block. For yourself alone, run mcpform disable %s --personal.", server.At(""), server.Name))
}
