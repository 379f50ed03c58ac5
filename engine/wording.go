package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// why gives the reason for a change, where the action does not say it all.
func (c *comparison) why(name string, action plan.Action, cause plan.Cause, f plan.Facts, absent bool) string {
	switch drift := cause == plan.Drift; {
	case action == plan.Create && drift:
		return "removed by hand since the last apply"
	case action == plan.Update && drift:
		return "edited by hand since the last apply"
	case f.Disputed:
		return "taken over from another configuration"
	case action == plan.Update && !f.Owned:
		return "taken over"
	case action == plan.Adopt:
		return "already as declared; only the record changes"
	case action == plan.Forget && f.Found:
		return "left to the other configuration that declares it"
	case action == plan.Forget:
		return "already gone; only the record changes"
	case action != plan.Delete, c.reason == "destroy":
		return ""
	case !c.target.Serves(c.desired.Clients) && !drift:
		return "no longer declared for this client"
	case absent:
		return "declared absent"
	case drift:
		return "not declared, and the scope is exclusive"
	case !f.AsWritten:
		return "no longer declared; was edited by hand"
	case slices.ContainsFunc(c.desired.Disabled, func(s *config.Server) bool { return s.Name == name && s.Scope == c.target.Scope }):
		return "switched off"
	}
	return "no longer declared"
}

// refuse reports a declared entry whose name belongs to somebody else.
func (c *comparison) refuse(action plan.Action, w *wanted, rival record.Claim, builtin bool) {
	if n := len(c.Diagnostics); n >= config.MaxDiagnostics && c.Diagnostics[n-1].Severity == diag.Error {
		return
	}
	name, at, other := w.server.Name, w.server.At(""), c.survey.Display(rival.Dir)
	switch {
	case action == plan.Yield:
		c.Diagnostics.Warn(at, fmt.Sprintf("server %q in %s is skipped, since the configuration in %s took it over", name, c.display, other),
			fmt.Sprintf("To take it back, run mcpform apply --adopt=%s.", name))
	case builtin:
		c.Diagnostics.Fail(at, fmt.Sprintf("%q in %s is the client's own built-in, not a server that mcpform can replace", name, c.display), "Give the server another name.")
	case rival.Dir != "":
		c.Diagnostics.Fail(at, fmt.Sprintf("server %q in %s belongs to the configuration in %s, which declares it differently", name, c.display, other),
			fmt.Sprintf("Declare the same in both, rename one, or take it over with mcpform apply --adopt=%s.", name))
	default:
		c.Diagnostics.Fail(at, fmt.Sprintf("%s already has a different server %q, which this configuration does not manage", c.display, name),
			fmt.Sprintf("To keep what is there, remove this block and run mcpform import %[1]s. To replace it, run mcpform apply --adopt=%[1]s.", name))
	}
}

// leave lists an entry that is not ours.
func (c *comparison) leave(name string, node *document.Node, rivals []record.Claim) {
	foreign := plan.Foreign{Server: name, Scope: c.target.Scope, Target: c.display}
	if len(rivals) > 0 {
		foreign.Owner = c.survey.Display(rivals[0].Dir)
		if at, absent := c.absent[name]; absent {
			c.Diagnostics.Warn(at, fmt.Sprintf("server %q stays in %s, since the configuration in %s manages it", name, c.display, foreign.Owner), "")
		}
	}
	c.Unmanaged = append(c.Unmanaged, foreign)
	for _, r := range c.target.Readers {
		if reason := r.Shape.Invalid(name, node.Value()); reason != "" && slices.Contains(c.desired.Clients, r.Client.Name) {
			c.Diagnostics.Warn(c.survey.at(c.target, node), fmt.Sprintf("%s does not load server %q: %s", r.Client.Title, name, reason), "")
		}
	}
}

// watchCredentials notes what an update does to credentials: it takes out one that reached the disk, or one that was imported.
func (c *comparison) watchCredentials(st *step, w *wanted, node *document.Node, before, after any, standing standing) {
	t := c.target
	if standing.mine == nil {
		return
	}
	if standing.mine.Digest == record.Imported {
		// A variable that the entry names already is not one that stands for its credential.
		found, _ := st.Before.Content.Value.(document.Object)
		had := t.Shape().Decode(found, false).Launch.Names(schema.Kind_ENV)
		texts := t.Shape().Fold(client.Server{Launch: w.server.Launch, Passthrough: w.server.Passthrough[w.clients[0]]}).Launch.Texts()
		texts = append(texts, config.TextsIn(w.server.Passthrough[w.clients[0]])...)
		for _, s := range schema.Join(texts...).Segments {
			if s.Kind == schema.Kind_ENV && s.Fallback == nil && !slices.Contains(had, s.Value) && !slices.Contains(c.Needs, s.Value) {
				c.Needs = append(c.Needs, s.Value)
			} else if s.Kind == schema.Kind_SECRET && s.Fallback == nil && !strings.Contains(s.Value, ":") {
				c.replacing = append(c.replacing, replacement{s.Value, found})
			}
		}
		st.change.Reason = "an imported credential becomes a reference"
		return
	}
	if standing.asWritten {
		return
	}
	for _, path := range c.lens.Inlined(before, after) {
		c.Diagnostics.Warn(c.survey.at(t, node), fmt.Sprintf("a secret may have reached the disk: %s of server %q in %s holds a value in place of its reference", path, st.Name, c.display),
			"Some clients do that when they rewrite their file. Apply puts the reference back. If the file has been committed or shared, rotate the secret.")
	}
}

// clientsIn lists the clients that get any of some entries.
func clientsIn(entries map[string]*wanted) (names []string) {
	for _, w := range entries {
		for _, name := range w.clients {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
