package workspace

import (
	"context"
	"os"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/secret"
)

// ownResolver returns the secrets of this configuration.
func (w *Workspace) ownResolver() *secret.Resolver {
	resolver := w.resolver(os.Environ())
	resolver.Project, resolver.Repository = w.engine.Dir, w.repository()
	return resolver
}

// Global returns the workspace of the user's own configuration. Close it as well.
func (w *Workspace) Global() *Workspace { return w.at(w.own) }

// LinkSecret has a name stand for a reference, which is resolved each time that a server starts, and not now.
func (w *Workspace) LinkSecret(name, kind, reference string) (*Secret, error) {
	if reference == "" {
		return nil, diag.New("the link is empty", "Give a reference, such as bw://ITEM/FIELD.")
	}
	return w.setSecret(name, kind, "", reference)
}

// SearchBitwarden returns the names of the items that Bitwarden finds, and of their fields.
func (w *Workspace) SearchBitwarden(ctx context.Context, words string) ([]secret.VaultItem, error) {
	return w.ownResolver().SearchBitwarden(ctx, words)
}
