package engine

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/repo"
	"github.com/mcpform/mcpform/schema"
)

// remarks returns what is odd about a target's file, which has been read.
func (s *Survey) remarks(t *client.Target) (diags diag.List) {
	root, file := s.files[t.File].doc.Root, s.DisplayPlace(t.Place)
	repeated := func(node *document.Node) {
		if node != nil && node.Repeated {
			diags.Warn(s.at(t, node), fmt.Sprintf("%s has a duplicate key %q", file, node.Key), "Only the last one counts, and mcpform does not edit it. Remove the others; if a merge made them, mcpform apply --resolve does.")
		}
	}
	if f := s.files[t.File]; t.Location.RefusesBOM && bytes.HasPrefix(f.stored.Data, []byte(document.BOM)) {
		diags.Warn(diag.Position{File: file}, fmt.Sprintf("%s starts with a byte-order mark (BOM), so %s loads no server from it", file, t.Readers[0].Client.Title),
			"Save it as UTF-8 without one. mcpform leaves it as it is.")
	}
	for i := range t.Table {
		repeated(root.At(t.Table[:i+1]...))
	}
	for _, entry := range root.At(t.Table...).Members() {
		repeated(entry)
	}
	for _, key := range t.Lookalikes() {
		if node := root.At(key); len(node.Members()) > 0 {
			diags.Warn(s.at(t, node), fmt.Sprintf("%s has entries under %q, where %s does not look", file, key, t.Readers[0].Client.Title),
				fmt.Sprintf("It reads %q. mcpform leaves them as they are.", t.Table[0]))
		}
	}
	return diags
}

func (p *Plan) warnStray(t *client.Target, table *document.Node) {
	if len(table.Members()) > 0 {
		p.Diagnostics.Warn(p.survey.at(t, table), fmt.Sprintf("%s has servers under %q, another spelling of this project's folder", p.survey.DisplayPlace(t.Place), t.Table[len(t.Table)-2]),
			"mcpform writes the spellings with forward slashes, and leaves this one as it is.")
	}
}

// relativeProgram returns a warning if an entry's program is found only from the project's folder.
func relativeProgram(t *client.Target, entry any) string {
	program := t.Program(entry)
	if !strings.ContainsAny(program, `/\`) || strings.ContainsAny(program, ": ") || filepath.IsAbs(program) || program[0] == '/' || program[0] == '\\' {
		return ""
	}
	if program[0] == '~' {
		return fmt.Sprintf("most clients do not expand the ~ in %s; write ${path.home}", program)
	}
	return fmt.Sprintf("%s is a relative path, so it works only when the client starts in that folder", program)
}

// scan reports the credentials that lie in clear in an entry of a project file.
func (p *Plan) scan(t *client.Target, name string, entry any, node *document.Node) {
	if t.Scope != schema.Project {
		return
	}
	for _, path := range (plan.Lens{Masker: p.survey.Masker, Target: t}).Credentials(entry) {
		p.Diagnostics.Warn(p.survey.at(t, node), fmt.Sprintf("%s of server %q in %s looks like a credential in clear", path, name, p.survey.DisplayPlace(t.Place)),
			"Replace it with a reference to a variable. If it has been committed, revoke it too.")
		p.Leaks = append(p.Leaks, p.Diagnostics[len(p.Diagnostics)-1])
	}
}

// scanDead scans the entries that no client reads: those under a wrong key, and those that a duplicate hides.
func (p *Plan) scanDead(t *client.Target) {
	root := p.survey.files[t.File].doc.Root
	dead := root.At(t.Table...).Shadowed()
	for _, table := range root.Shadowed() {
		dead = append(dead, table.Members()...)
	}
	for _, key := range t.Lookalikes() {
		dead = append(dead, root.At(key).Members()...)
	}
	for _, entry := range dead {
		p.scan(t, entry.Key, entry.Value(), entry)
	}
}

// scanIfTracked scans a project file that the plan does not cover, if it can be read and git tracks it.
func (p *Plan) scanIfTracked(t *client.Target) {
	if t.Scope != schema.Project || !disk.Exists(t.File) {
		return
	}
	if table, _ := p.survey.table(t); len(table.Members()) > 0 && repo.Tracks(t.File) {
		for _, entry := range table.Members() {
			p.scan(t, entry.Key, entry.Value(), entry)
		}
	}
}

// warnElsewhere points to entries in user files that are not in use now. They are not removed, since
// people switch between several, as with CLAUDE_CONFIG_DIR.
func (p *Plan) warnElsewhere() {
	s := p.survey
	for _, place := range p.book.ledger.Places() {
		if place.Scope != schema.User || !slices.Contains(s.Scopes, schema.User) || s.files[place.File] != nil || !disk.Exists(place.File) {
			continue
		}
		if p.book.involved(&client.Target{Place: place}) {
			p.Diagnostics.Warn(diag.Position{}, fmt.Sprintf("%s still has entries of this configuration, and is not the file that %s uses now", s.Display(place.File), place.Client),
				"If you have moved on from it, mcpform destroy --scope user removes them, and apply then writes the current file again.")
		}
	}
}
