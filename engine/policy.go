package engine

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/policy"
	"github.com/mcpform/mcpform/engine/repo"
	"github.com/mcpform/mcpform/schema"
)

// readPolicies adds those of the survey's files to the configuration's own. Every one has to hold.
func (s *Survey) readPolicies(d *Desired) (diags diag.List) {
	for _, path := range s.PolicyFiles {
		policies, more := config.ReadPolicy(s.ConfigOptions(), path)
		d.Policies, diags = append(d.Policies, policies...), append(diags, more...)
	}
	return diags
}

// Violations returns what the policies have against the declared servers. It reads no client's file.
func (s *Survey) Violations(d *Desired) diag.List {
	a := &audit{Survey: s, policies: d.Policies}
	a.declared(d)
	return a.found
}

// audit holds entries against policies.
type audit struct {
	*Survey
	policies []*policy.Policy
	found    diag.List
}

// enforce finds the violations in what is declared, and in the project's files as the plan leaves them.
func (p *Plan) enforce(d *Desired) {
	s := p.survey
	if len(d.Policies) == 0 {
		return
	}
	a := &audit{Survey: s, policies: d.Policies}
	if a.declared(d); s.Committed {
		p.Diagnostics = append(p.Diagnostics, a.uncommitted(d)...)
	}
	for _, t := range s.targets {
		if t.Scope == schema.Project && s.selected(t) {
			a.file(p, t, d)
		}
	}
	p.Violations = a.found
}

func (a *audit) declared(d *Desired) {
	if len(a.policies) == 0 {
		return
	}
	placed := map[*config.Server]bool{}
	for _, t := range a.targets {
		for _, w := range d.entries[t] {
			if placed[w.server] = true; t.Role == client.Switch || !a.selected(t) || !w.server.Judgeable() {
				continue
			}
			for _, name := range w.clients {
				a.entry(t, t.Reading(name), w.entry, suspect{name: w.server.Name, wanted: w, at: declaredAt(w.server, t.Readers)})
			}
		}
	}
	for _, server := range d.Servers {
		if server.Scope == "" || server.Override != nil && server.Override.Off {
			continue
		}
		who := suspect{name: server.Name, at: declaredAt(server, nil)}
		for _, p := range a.policies {
			a.report(who, "", p.JudgeScope(server.Scope))
			// What apply keeps outside of files is in no entry.
			if l := server.Launch; server.Judgeable() && (l.Service != nil || l.Profile != nil || !placed[server]) {
				a.report(who, "", p.Judge(policy.Entry{Launch: l}))
			}
		}
	}
}

// uncommitted judges the team's servers whose entries are not committed, as far as a fresh clone can. It returns warnings of the rest.
func (a *audit) uncommitted(d *Desired) (warnings diag.List) {
	wide, rest, err := a.loadUncommitted(d)
	other := &audit{Survey: wide}
	for _, p := range a.policies {
		// A mistake keeps the pins out. It may be this machine's, and so is for plan to report.
		lighter := *p
		lighter.RequirePins = p.RequirePins && err == nil
		other.policies = append(other.policies, &lighter)
	}
	if err != nil {
		warnings.Warn(diag.Position{}, "the servers whose entries are not committed have mistakes, so the policy has judged them only in part", "mcpform validate reports them.")
	}
	other.declared(rest)
	a.found = append(a.found, other.found...)
	for _, server := range rest.Servers {
		if !server.Judgeable() {
			warnings.Warn(server.At(""), fmt.Sprintf("server %q cannot be worked out here, so the policy has not judged what it runs", a.Masker.Message(server.Name)),
				"apply judges it. To judge it here, give its variables values.")
		}
	}
	return warnings
}

// file judges the entries of a project file that are not as declared: for check all, and otherwise those that the plan leaves.
func (a *audit) file(p *Plan, t *client.Target, d *Desired) {
	judged := func(path string) bool {
		return disk.Exists(path) && (!a.Committed || d.CommitFiles || repo.Tracks(path))
	}
	for _, r := range t.Readers {
		if l := r.Client.Files[schema.Project]; l != nil && l.Hides != "" && judged(filepath.Join(a.Dir, l.Hides)) {
			a.sideFile(t, r, filepath.Join(a.Dir, l.Hides))
		}
	}
	if !judged(t.File) {
		return
	}
	table, err := a.table(t)
	if err != nil {
		a.unreadable(a.DisplayPlace(t.Place), err)
		return
	}
	rewritten := map[string]bool{}
	for _, st := range p.steps {
		if st.target == t && st.writes() && !a.Committed {
			rewritten[st.Name] = true
		}
	}
	for _, node := range table.Members() {
		w := d.entries[t][node.Key]
		if !rewritten[node.Key] && (w == nil || !document.Equal(t.Normal(node.Value(), w.entry), t.Normal(w.entry, w.entry))) {
			a.node(t, t.Readers, node, w, func(n *document.Node) diag.Position { return a.at(t, n) })
		}
	}
	for _, r := range t.Readers {
		if l := r.Client.Files[schema.Project]; l != nil && l.Hides != "" && table == nil && !a.files[t.File].conflicted {
			a.sideFile(t, r, t.File)
		}
	}
}

// sideFile judges a file that a client reads and mcpform does not write, with the servers under their key or at the top.
func (a *audit) sideFile(t *client.Target, r client.Reading, path string) {
	name := a.DisplayPlace(client.Place{Scope: schema.Project, File: path})
	if !a.Checkout.Holds(path) {
		a.unreadable(name, diag.New(name+" links to a file outside the repository", ""))
		return
	}
	stored, err := disk.Read(path)
	var doc *document.Document
	if err == nil {
		doc, err = document.Parse(document.JSONC, stored.Data)
	}
	if err != nil {
		a.unreadable(name, fmt.Errorf("cannot read %s: %w", name, err))
		return
	}
	table := doc.Root.At(t.Table...)
	if table == nil {
		table = doc.Root
	}
	for _, node := range table.Members() {
		a.node(t, []client.Reading{r}, node, nil, func(n *document.Node) diag.Position {
			line, column := doc.Position(n.Offset)
			return diag.Position{File: name, Line: line, Column: column}
		})
	}
}

func (a *audit) unreadable(name string, err error) {
	var diags diag.List
	diags.Add(err)
	at := diags[0].Position
	at.File = name
	a.found.Fail(at, diags[0].Summary, "A policy has to see every project file that a client reads. Mend or remove it.")
}

// node judges an entry of a file. w is what is declared under its name, if anything.
func (a *audit) node(t *client.Target, readers []client.Reading, node *document.Node, w *wanted, at func(*document.Node) diag.Position) {
	entry, _ := node.Value().(document.Object)
	for _, r := range readers {
		who := suspect{name: node.Key, wanted: w, foreign: true, at: foundAt(node, r.Shape, at)}
		a.entry(t, &r, entry, who)
		if !slices.ContainsFunc(r.Shape.Starts(entry), func(s client.Start) bool { return s.Launch.GetCommand() != nil || s.Launch.GetUrl() != nil }) {
			continue
		}
		for _, p := range a.policies {
			a.report(who, "", p.JudgeScope(t.Scope))
		}
	}
}

// entry judges all that one client could make of an entry.
func (a *audit) entry(t *client.Target, r *client.Reading, entry document.Object, who suspect) {
	var judged policy.Entry
	if t.Scope != schema.Project {
		judged.Self = a.Program()
	}
	if who.wanted != nil {
		judged.Declared = who.wanted.server.Launch
	}
	for _, start := range r.Shape.Starts(entry) {
		if judged.Launch = start.Launch; start.Script != nil {
			judged.Launch = policy.Shell(start.Script)
		}
		for _, p := range a.policies {
			violations := p.Judge(judged)
			for i := range violations {
				if start.Script != nil {
					violations[i].Attribute, violations[i].Item = start.Field, ""
				}
			}
			a.report(who, start.Field, violations)
		}
	}
}
