package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// rehome leaves a declared entry in the file where it is, for a client that merges several files of one scope.
func (s *Survey) rehome(d *Desired) {
	for _, sibling := range s.targets {
		if sibling.Role != client.Sibling || !s.selected(sibling) {
			continue
		}
		primary := s.targets[slices.IndexFunc(s.targets, func(t *client.Target) bool { return t.Location == sibling.Location })]
		if len(d.entries[primary]) == 0 {
			continue
		}
		here, _ := s.table(sibling)
		there, _ := s.table(primary)
		taken := there.Index()
		for _, node := range here.Members() {
			if w := d.entries[primary][node.Key]; w != nil && taken[node.Key] == nil {
				delete(d.entries[primary], node.Key)
				d.put(sibling, node.Key, w)
			}
		}
	}
}

// checkMerges looks at the names that are in both scopes of a client that merges them key by key.
func (p *Plan) checkMerges(d *Desired) {
	s := p.survey
	for _, project := range s.targets {
		if project.Scope != schema.Project || !project.Shape().Merges || len(s.Clients) > 0 && project.ReadBy(s.Clients) == nil {
			continue
		}
		for _, user := range s.targets {
			if user.Scope != schema.User || user.Client != project.Client || len(d.entries[user])+len(d.entries[project]) == 0 {
				continue
			}
			wide, narrow := p.after(user), p.after(project)
			for _, name := range slices.Sorted(maps.Keys(narrow)) {
				w := d.entries[project][name]
				if w == nil {
					w = d.entries[user][name]
				}
				if wide[name] != nil && w != nil {
					p.checkMerge(w, user, wide[name], narrow[name])
				}
			}
		}
	}
}

// after returns a target's entries as the plan leaves them. One that cannot be read has none.
func (p *Plan) after(t *client.Target) map[string]document.Object {
	entries := map[string]document.Object{}
	table, _ := p.survey.table(t)
	for _, node := range table.Members() {
		entries[node.Key], _ = node.Value().(document.Object)
	}
	for _, st := range p.steps {
		if st.target == t {
			entries[st.Name], _ = st.After.Content.Get().(document.Object)
		}
	}
	maps.DeleteFunc(entries, func(_ string, entry document.Object) bool { return entry == nil })
	return entries
}

func (p *Plan) checkMerge(w *wanted, user *client.Target, wide, narrow document.Object) {
	shape, name := user.Shape(), w.server.Name
	var added, secret []string
	var gains func(prefix document.Path, from, into document.Object)
	gains = func(prefix document.Path, from, into document.Object) {
		for _, m := range from {
			path := append(slices.Clip(prefix), document.Step{Key: m.Key})
			inner, nested := m.Value.(document.Object)
			if own, ok := into.Get(m.Key).(document.Object); nested && (ok || !into.Has(m.Key)) {
				gains(path, inner, own)
			} else if !into.Has(m.Key) {
				if added = append(added, path.String()); (plan.Lens{Masker: p.survey.Masker, Target: user}).Grants(path, m.Value) {
					secret = append(secret, path.String())
				}
			}
		}
	}
	gains(nil, user.Normal(wide, nil).(document.Object), narrow)
	from, _ := shape.Transport(wide)
	into, _ := shape.Transport(narrow)
	merges := fmt.Sprintf("%s merges server %q in %s into the project's", user.Readers[0].Client.Title, name, p.survey.DisplayPlace(user.Place))
	mixed := !shape.Builtin(wide) && (from == schema.Transport_STDIO) != (into == schema.Transport_STDIO)
	const remedy = "Rename one of the two, or remove the user's entry."
	switch {
	case shape.Builtin(narrow), len(added) == 0:
	case mixed && shape.Types[into] != "": // The project's type wins, and the other transport's fields lie unused.
		p.Diagnostics.Warn(w.server.At(""), merges+", whose transport wins", "")
	case mixed:
		p.Diagnostics.Fail(w.server.At(""), merges+", and an entry with both a command and a url breaks it", remedy)
	case secret != nil:
		p.Diagnostics.Fail(w.server.At(""), fmt.Sprintf("%s, which would hand that a credential: %s", merges, strings.Join(secret, ", ")), remedy)
	default:
		p.Diagnostics.Warn(w.server.At(""), fmt.Sprintf("%s, which adds %s", merges, strings.Join(added, ", ")), "")
	}
}
