package engine

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// output is the new content of one file: a client's, or one of the records.
type output struct {
	name   string
	stored *disk.File
	// pieces is nil if the file is to be removed.
	pieces [][]byte
	mode   fs.FileMode
	// encode gives a record's content when it is staged.
	encode func() []byte

	// file is nil for a record. If the content comes from steps alone, they can be made again on a newer file.
	file   *file
	steps  []*step
	whole  bool
	backup string

	staged *disk.Staged
	done   bool
}

func recordOutput(name string, stored *disk.File, encode func() []byte, mode fs.FileMode) *output {
	return &output{name: name, stored: stored, encode: encode, mode: mode, whole: true}
}

func onePiece(data []byte) [][]byte {
	if data == nil {
		return nil
	}
	return [][]byte{data}
}

// edit works out the new content of each client's file that changes.
func (p *Plan) edit() error {
	s := p.survey
	byFile := map[*file][]*step{}
	for _, st := range p.steps {
		if f := s.files[st.target.File]; st.writes() {
			byFile[f] = append(byFile[f], st)
		}
	}
	var tasks []func() error
	for _, t := range s.targets {
		f := s.files[t.File]
		if t != f.targets[0] {
			continue
		}
		steps := byFile[f]
		data, whole := p.whole[f]
		resolved := len(p.Resolved) > 0 && slices.Contains(p.Resolved, s.name(f))
		if len(steps) == 0 && !whole && !resolved {
			continue
		}
		mode := fs.FileMode(0o600)
		if t.Scope == schema.Project && !slices.ContainsFunc(steps, holdsSensitive) {
			mode = 0o644
		}
		o := &output{name: s.name(f), stored: f.stored, pieces: onePiece(data), mode: mode, file: f, steps: steps, whole: whole || resolved}
		if p.outputs = append(p.outputs, o); !whole {
			tasks = append(tasks, func() (err error) {
				if o.pieces, err = f.doc.Edit(edits(f.doc, steps, false)); err != nil {
					return s.fault(f, "edit", err, "Nothing has been written.")
				}
				return nil
			})
		}
	}
	return together(tasks)
}

func holdsSensitive(st *step) bool {
	return len(st.After.Claims) > 0 && len(st.After.Claims[0].Sensitive) > 0
}

func edits(doc *document.Document, steps []*step, undo bool) (all []document.Edit) {
	byTarget := map[*client.Target][]document.Edit{}
	for _, st := range steps {
		content := st.After.Content
		if undo {
			content = st.Before.Content
		}
		byTarget[st.target] = append(byTarget[st.target], document.Edit{Table: st.target.Table, Name: st.Name, Value: content.Get(), Remove: content == nil})
	}
	for t, list := range byTarget {
		all = append(all, t.Edits(doc, list)...)
	}
	return all
}

func checksum(pieces ...[]byte) string {
	hash := xxhash.New()
	for _, piece := range pieces {
		_, _ = hash.Write(piece)
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}

func (o *output) stage() (err error) {
	if o.encode != nil {
		o.pieces = onePiece(o.encode())
	}
	if o.pieces != nil {
		o.staged, err = o.stored.Stage(o.pieces, o.mode)
	}
	return err
}

// locked runs f under the client's lock, if it has one. holder is the state folder, whose lock we hold.
func (o *output) locked(holder string, f func() error) error {
	if o.file != nil && o.file.location.Locked {
		unlock, err := disk.LockDir(o.file.path+".lock", holder)
		if err != nil {
			return err
		}
		defer unlock()
	}
	return f()
}

// commit puts the staged content in place. The slow part was done before the client's lock was taken,
// and is done again only if the client has written since.
func (o *output) commit() error {
	for attempt := 0; ; attempt++ {
		err := o.put()
		if o.done = err == nil; o.done && o.overwritten() {
			o.done, err = false, disk.ErrChanged
			_ = os.Remove(o.backup)
		}
		if !errors.Is(err, disk.ErrChanged) || o.whole || attempt == 20 {
			return err
		}
		if err := o.redo(false); err != nil {
			return err
		}
	}
}

func (o *output) put() error {
	switch {
	case o.pieces != nil:
		return o.staged.Commit(o.backup)
	case !o.stored.Unchanged():
		return disk.ErrChanged
	case !o.stored.Exists():
		return nil
	case o.backup != "":
		if err := o.stored.Keep(o.backup); err != nil {
			return err
		}
	}
	return disk.Cause(os.Remove(o.stored.Real))
}

// overwritten reports whether a client without a lock, which had read the file before the commit, has now put the old entries back.
func (o *output) overwritten() bool {
	if o.whole || o.file.location.Locked {
		return false
	}
	o.stored.AwaitRival()
	now, err := disk.Read(o.stored.Path)
	if err != nil || checksum(now.Data) == checksum(o.pieces...) {
		return false
	}
	doc, err := o.file.parse(now.Data)
	return err == nil && o.fits(doc, false)
}

// fits reports whether each entry is as the steps expect it, or for undo as they leave it.
func (o *output) fits(doc *document.Document, undo bool) bool {
	tables := map[string]map[string]*document.Node{}
	for _, st := range o.steps {
		key := st.target.Key()
		if tables[key] == nil {
			table, err := st.target.Read(doc)
			if err != nil {
				return false
			}
			tables[key] = table.Index()
		}
		expected := st.Before
		if undo {
			expected = st.After
		}
		if !expected.Content.Equal(contentOf(tables[key][st.Name])) {
			return false
		}
	}
	return true
}

// redo reads the file afresh, confirms that the steps still fit, and stages them or their reverse.
func (o *output) redo(undo bool) (err error) {
	// A large file is not held twice.
	o.staged.Discard()
	o.stored.Data, o.pieces, o.staged, o.file.doc = nil, nil, nil, nil
	if o.stored, err = disk.Read(o.stored.Path); err != nil {
		return err
	}
	if o.file.doc, err = o.file.parse(o.stored.Data); err != nil || !o.fits(o.file.doc, undo) {
		return disk.ErrChanged
	}
	if o.pieces, err = o.file.doc.Edit(edits(o.file.doc, o.steps, undo)); err != nil {
		return err
	}
	return o.stage()
}

func contentOf(node *document.Node) *backup.Content {
	if node == nil {
		return nil
	}
	return &backup.Content{Value: node.Value()}
}

// undo takes a committed output back: byte for byte, or entry by entry if the client has written since.
func (o *output) undo() error {
	now, err := disk.Read(o.stored.Path)
	switch {
	case err != nil:
		return err
	case !bytes.Equal(now.Data, bytes.Join(o.pieces, nil)):
		if o.whole {
			return disk.ErrChanged
		}
		if err := o.redo(true); err != nil {
			return err
		}
		return o.staged.Commit("")
	case o.stored.Exists():
		if o.staged, err = now.Stage([][]byte{o.stored.Data}, o.mode); err != nil {
			return err
		}
		return o.staged.Commit("")
	case now.Exists():
		return os.Remove(now.Real)
	}
	return nil
}
