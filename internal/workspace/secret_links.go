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

// SecretOwner returns the workspace that sets and removes the secrets of "repository" or "global", or for "" those of this one. Close it as well.
func (w *Workspace) SecretOwner(scope string) (*Workspace, error) {
	switch {
	case scope == "global":
		return w.at(w.own), nil
	case scope == "", scope == "repository" && !w.engine.Global:
		return w.at(w.engine.Dir), nil
	case scope == "repository":
		return nil, diag.New("the global configuration has no repository", "Use a global secret, or start mcpform in the repository.")
	}
	return nil, diag.New("that is not a secret of the store", "End a login with mcpform logout, and change any other reference in the HCL.")
}

// SearchBitwarden returns the names of the items that Bitwarden finds, and of their fields.
func (w *Workspace) SearchBitwarden(ctx context.Context, words string) ([]secret.VaultItem, error) {
	return w.ownResolver().SearchBitwarden(ctx, words)
}
