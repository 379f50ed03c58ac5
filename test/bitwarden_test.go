package test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/secret"
)

func TestBitwardenLoggedOutIsAnErrorWithAdvice(t *testing.T) {
	program := tool(t, ".bin/bw")
	isolated(t, func() {
		m := newMachine(t)
		m.env["PATH"] = filepath.Dir(program) + string(os.PathListSeparator) + m.env["PATH"]
		// Each of these would turn the failure into a success, or silence it.
		resolver := &secret.Resolver{Environ: []string{"BW_CLEANEXIT=true", "BW_RESPONSE=true", "BW_QUIET=true"}}
		for name, value := range m.env {
			resolver.Environ = append(resolver.Environ, name+"="+value)
		}
		_, err := resolver.Resolve(t.Context(), "bw://github/password")
		list, ok := errors.AsType[diag.List](err)
		if !ok || errors.Is(err, secret.ErrNotFound) {
			t.Fatalf("want advice, and no default to stand in; got %v", err)
		}
		same(t, "the error", "you are not logged in to Bitwarden", list[0].Summary)
		contains(t, list[0].Detail, "bw login", "BW_SESSION")
	})
}
