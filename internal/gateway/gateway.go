// Package gateway keeps profiles of Docker's MCP gateway, through docker mcp, and runs the gateway as a service.
package gateway

import (
	"context"
	"encoding/json"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/profile"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// Gateway is the live.Runtime of profiles. A profile has no labels, so only the notes say whose it is.
type Gateway struct {
	// State is mcpform's state folder.
	State string
	// Progress may be nil.
	Progress func(line string)
	// Interruptible returns a context that ends when the user gives up. It may be nil.
	Interruptible func() (context.Context, context.CancelFunc)
	// Resolve returns the values of a profile's secrets, by their names in Docker's store.
	Resolve func(context.Context, *launcher.Spec) (map[string]string, error)
	// LogPath returns the file of a server's log.
	LogPath func(*launcher.Spec) string
}

// Name implements live.Runtime.
func (*Gateway) Name() string { return "gateway" }

// Takes implements live.Runtime.
func (*Gateway) Takes(l *schema.Launch) *schema.Launch {
	if l.GetProfile() == nil {
		return nil
	}
	return l.Profile.Launch()
}

// Lasts implements live.Runtime.
func (*Gateway) Lasts(*schema.Launch) bool { return true }

// Endpoint implements live.Runtime. Profiles are the user's, whichever engine is selected.
func (*Gateway) Endpoint() string { return "~/.docker/mcp" }

// Identity implements live.Runtime.
func (*Gateway) Identity(spec *launcher.Spec) any {
	whole, _ := json.Marshal(spec.Launch.Profile) // HCL has no number that JSON lacks.
	return []any{string(spec.Scope), spec.Name, string(whole)}
}

// Describe implements live.Runtime.
func (*Gateway) Describe(l *schema.Launch) (document.Object, string) {
	return profile.Describe(l.Profile), l.Profile.Id
}

// Look implements live.Runtime. Which profiles to show is known only to the plan.
func (*Gateway) Look(func(record.Claim) bool) live.Look { return nil }

func (g *Gateway) interruptible() (context.Context, context.CancelFunc) {
	if g.Interruptible == nil {
		return context.WithCancel(context.Background())
	}
	return g.Interruptible()
}

func profileOf(state live.State) *schema.Profile { return state.Spec.Launch.Profile }
