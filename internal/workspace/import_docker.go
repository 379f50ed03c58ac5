package workspace

import (
	"fmt"
	"maps"
	"strings"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// finishDrafts gives the drafts of some edits their final form, and returns what has to be said of it once.
func finishDrafts(edits []*edit) (notes diag.List) {
	var contained []string
	for _, e := range edits {
		for _, draft := range e.drafts {
			if e.importer.Contain(e.importer.Finish(draft), e.try) {
				contained = append(contained, fmt.Sprintf("%q", draft.Name))
			}
		}
	}
	if contained != nil {
		notes.Warn(diag.Position{}, "docker run became a docker block for "+strings.Join(contained, ", "),
			"Such a server runs through mcpform's launcher, with no Linux capabilities but those in cap_add. The next plan shows its new entry.")
	}
	return notes
}

// with returns a copy of the edit that has some drafts too, to be evaluated and not saved.
func (e *edit) with(drafts ...*config.Draft) *edit {
	editor := *e.editor
	editor.Texts = maps.Clone(editor.Texts)
	for _, d := range drafts {
		editor.Add(d)
	}
	return &edit{Workspace: e.Workspace, editor: &editor}
}

// try implements importer.Trial.
func (e *edit) try(d *config.Draft) (*schema.Launch, error) {
	declared, err := e.with(d).declared()
	if server := declared[identity{d.Scope, d.Name}]; server != nil {
		return server.Launch, nil
	}
	return nil, err
}
