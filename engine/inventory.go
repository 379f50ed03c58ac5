package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// Hidden is the state of an entry that loses to one of the same name in a narrower scope.
const Hidden client.State = "hidden"

// Listing is one entry as clients see it from the user's folder. Everything in it may be shown.
type Listing struct {
	Name    string       `json:"name"`
	Scope   schema.Scope `json:"scope"`
	Target  string       `json:"target"`
	Clients []string     `json:"clients"`
	Managed bool         `json:"managed"`
	// Owner is the folder of another configuration that manages it.
	Owner  string       `json:"owner,omitempty"`
	State  client.State `json:"state"`
	Reason string       `json:"reason,omitempty"`
	// Hides lists the entries of the same name that lose to this one.
	Hides     []Shadow `json:"hides"`
	Warnings  []string `json:"warnings,omitempty"`
	Transport string   `json:"transport"`
	// Summary is the command line or the URL.
	Summary string `json:"summary"`
	Entry   any    `json:"entry"`

	// Source and Value are the entry as it is, which must not be shown.
	Source *client.Target `json:"-"`
	Value  any            `json:"-"`
	side   plan.Side
}

// Sensitive returns the strings of the entry that come from sensitive variables.
func (l *Listing) Sensitive() (values []string) {
	document.Walk(l.side.Entry, func(path document.Path, leaf any) {
		if text, ok := l.Source.Text(path, leaf); ok && slices.Contains(l.side.Sensitive, path.String()) {
			values = append(values, text.Value)
		}
	})
	return values
}

// Shadow is an entry that another hides.
type Shadow struct {
	Scope  schema.Scope `json:"scope"`
	Target string       `json:"target"`
}

// Inventory lists every entry that some clients read here, by name, the winning one first.
// What d declares helps to mask what has been edited.
func (s *Survey) Inventory(clients []string, d *Desired) ([]*Listing, diag.List) {
	var diags diag.List
	b, err := s.book()
	if diags.Add(err); err != nil {
		return nil, diags
	}
	all := []*Listing{}
	type identity struct {
		target *client.Target
		name   string
		state  client.State
	}
	seen := map[identity]*Listing{}
	for _, c := range s.Engine.Clients {
		if !slices.Contains(clients, c.Name) {
			continue
		}
		winners := map[string]*Listing{}
		var gate client.Gate
		if s.Ungated {
			gate = client.OpenGate
		}
		for _, t := range s.layers(c) {
			table, err := s.table(t)
			if err != nil {
				// A file that is not this configuration's business is no reason to fail.
				if slices.Contains(s.targets, t) && t.Serves(d.Clients) {
					diags.Add(err)
				} else {
					diags.AddWarning(err)
				}
				continue
			}
			if diags = append(diags, s.remarks(t)...); gate == nil && table != nil {
				gate = c.Gate(s.machine, s.peek)
			}
			claims := b.claims(t)
			for _, node := range table.Members() {
				if t.Shape().Builtin(node.Value()) && node.At("url") == nil || s.Listed != nil && !s.Listed(node.Key) {
					continue
				}
				l := s.listing(t, node, d.entries[t][node.Key], b.standing(t, claims[node.Key], b.journal.Claims(t.Place)[node.Key], node.Value()))
				l.State, l.Reason = verdict(c, t, gate, node)
				winner := winners[l.Name]
				// Approval goes by name, so what waits for it still hides the same name in its own scope.
				if winner != nil && winner.Scope != l.Scope && (winner.State == client.Pending || winner.State == client.Rejected) {
					winner = nil
				}
				if winner != nil {
					l.State, l.Reason = Hidden, fmt.Sprintf("the one in %s (%s scope) wins", winner.Target, winner.Scope)
					if shadow := (Shadow{l.Scope, l.Target}); !slices.Contains(winner.Hides, shadow) {
						winner.Hides = append(winner.Hides, shadow)
					}
				}
				key := identity{t, l.Name, l.State}
				if seen[key] == nil {
					seen[key], all = l, append(all, l)
				}
				if seen[key].Clients = append(seen[key].Clients, c.Name); winner == nil && l.State != client.Invalid {
					winners[l.Name] = seen[key]
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *Listing) int { return cmp.Compare(a.Name, b.Name) })
	return all, diags.Sorted()
}

func verdict(c *client.Client, t *client.Target, gate client.Gate, node *document.Node) (client.State, string) {
	shape := t.Reading(c.Name).Shape
	if reason := shape.Invalid(node.Key, node.Value()); reason != "" {
		return client.Invalid, c.Title + " skips it, since " + reason
	}
	return gate(t.Scope, node.Key, node.Value().(document.Object))
}

// layers returns the targets that a client reads here, the winning one first.
func (s *Survey) layers(c *client.Client) []*client.Target {
	var layers []*client.Target
	for _, scope := range schema.Scopes {
		own := slices.DeleteFunc(slices.Clone(s.targets), func(t *client.Target) bool {
			return !s.selected(t) || t.Scope != scope || t.Role != client.Primary && t.Role != client.Sibling || t.Reading(c.Name) == nil
		})
		// A client's own file wins over one that it reads as a guest.
		slices.SortStableFunc(own, func(a, b *client.Target) int { return cmp.Compare(guest(a, c), guest(b, c)) })
		further := c.Layers(s.machine)
		if scope != schema.Project || s.Global || further == nil {
			layers = append(layers, own...)
			continue
		}
		for _, t := range further {
			if i := slices.IndexFunc(own, func(o *client.Target) bool { return o.File == t.File }); i >= 0 {
				t = own[i]
			}
			layers = append(layers, t)
			s.file(t.File, t.Resolved(), t.Location)
		}
	}
	return layers
}

func guest(t *client.Target, c *client.Client) int {
	if t.Reading(c.Name).Guest {
		return 1
	}
	return 0
}

func (s *Survey) listing(t *client.Target, node *document.Node, w *wanted, standing standing) *Listing {
	l := &Listing{Name: node.Key, Scope: t.Scope, Target: s.DisplayPlace(t.Place), Managed: standing.mine != nil && !standing.mine.Lost, Hides: []Shadow{}}
	if len(standing.rivals) > 0 && !l.Managed {
		l.Owner = s.Display(standing.rivals[0].Dir)
	}
	var declared plan.Side
	if w != nil {
		declared = plan.Side{Entry: t.Normal(w.entry, nil), Known: true, Sensitive: w.sensitive}
	}
	l.Source, l.Value, l.side = t, node.Value(), standing.side(t.Normal(node.Value(), nil))
	l.Entry = plan.Lens{Masker: s.Masker, Target: t}.Hide(l.side, declared)
	l.Transport, l.Summary = t.Summary(l.Entry)
	if note := relativeProgram(t, l.Entry); note != "" {
		l.Warnings = append(l.Warnings, note)
	}
	return l
}
