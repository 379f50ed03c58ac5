package engine

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
)

// Fingerprint identifies one change without showing any of its values.
type Fingerprint struct {
	Action plan.Action `json:"action"`
	Server string      `json:"server,omitempty"`
	Target string      `json:"target"`
	Digest string      `json:"digest,omitempty"`
}

// Fingerprints returns what an approval of the plan covers. Two plans with the same do the same,
// whatever else the clients have written in between. The digests are keyed with the machine's key.
func (p *Plan) Fingerprints() []Fingerprint {
	prints := []Fingerprint{}
	for _, st := range p.steps {
		if t, c := st.target, st.change; c != nil {
			after, _ := st.After.Content.Get().(document.Object)
			// Of the fields that a client adds by itself, only those count that the change is about.
			declared := slices.DeleteFunc(slices.Clone(after), func(m document.Member) bool {
				return !slices.ContainsFunc(c.Fields, func(f plan.Field) bool { return strings.HasPrefix(f.Path, m.Key) })
			})
			digest := p.book.key.Digest([]any{t.Key(), c.Reason, t.Normal(st.Before.Content.Get(), declared), t.Normal(st.After.Content.Get(), declared)})
			prints = append(prints, Fingerprint{c.Action, c.Server, c.Target, digest})
		}
	}
	for _, e := range p.errands {
		for _, st := range e.Steps() {
			states, _ := json.Marshal([]any{st.Before, st.After, st.Drift}) // They hold only strings and flags.
			prints = append(prints, Fingerprint{st.Action, st.Name, e.runtime.Name(), p.book.key.Digest([]any{e.runtime.Endpoint(), st.ID, st.Summary, string(states)})})
		}
	}
	for _, name := range p.Resolved {
		prints = append(prints, Fingerprint{Action: "resolve", Target: name})
	}
	for _, name := range p.Replaced {
		prints = append(prints, Fingerprint{Action: "replace", Target: name})
	}
	return prints
}

// Digest is one word for all that an approval covers: whose plan it is, its changes, and the launches that it asks to accept.
// Until the machine's key is stored, it holds only within this process.
func (p *Plan) Digest() string {
	prints, _ := json.Marshal(p.Fingerprints()) // They hold only strings.
	covered := []any{p.survey.Dir, p.reason, string(prints)}
	for _, t := range p.offered {
		covered = append(covered, t.owner, t.digest)
	}
	return p.book.key.Digest(covered)
}

// SaveKey stores the machine's key, so that fingerprints can be compared in a later run. The caller holds the engine's lock.
func (p *Plan) SaveKey() error { return p.book.key.Save() }
