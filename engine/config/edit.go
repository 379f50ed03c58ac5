package config

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/schema"
)

// Editor changes a configuration's files by offset, so that comments and layout stay. Nothing is written before Save.
type Editor struct {
	*Config
	// Texts holds the new text of each changed file, by path. It can serve as Options.Overlay.
	Texts map[string][]byte
}

// Edit reads a configuration, which may have no files yet, in order to change it.
func Edit(options Options) (*Editor, error) {
	c, diags := Parse(options)
	return &Editor{c, map[string][]byte{}}, diags.Err()
}

func (e *Editor) file(path string) *File {
	return e.files[e.options.Display(path)]
}

// Append adds text to the end of one of the configuration's files.
func (e *Editor) Append(name, text string) {
	path := filepath.Join(e.options.Dir, name)
	old, changed := e.Texts[path]
	if f := e.file(path); !changed && f != nil {
		old = slices.Clip(f.Text)
	}
	for len(old) > 0 && !bytes.HasSuffix(old, []byte("\n\n")) {
		old = append(old, '\n')
	}
	e.Texts[path] = append(old, text...)
}

// Add appends a server to the file where its scope belongs, and returns that file's name.
func (e *Editor) Add(d *Draft) string {
	name, scope := MainFile, e.DefaultScope()
	if d.Scope == schema.Local {
		name, scope = LocalFile, schema.Local
	}
	e.Append(name, d.HCL(scope))
	return e.options.Display(filepath.Join(e.options.Dir, name))
}

// Block is a server block, or an override, that is to be changed.
type Block struct {
	// Name is the name of its server, or under for_each its label.
	Name  string
	Scope schema.Scope
	At    diag.Position
	// Personal says that it is in the user's own file.
	Personal bool

	syntax *hclsyntax.Block
}

// Overrides reports whether the block is an override.
func (b *Block) Overrides() bool { return b.syntax.Type == "override" }

// Prefix returns what the names of the block's servers start with, if for_each makes them, and otherwise "".
func (b *Block) Prefix() string {
	if attributes := b.syntax.Body.Attributes; attributes["for_each"] != nil && attributes["name"] == nil {
		return b.Name + "-"
	}
	return ""
}

// NoBlockError says that no block has the name that was asked for.
type NoBlockError struct{ diag.List }

// Unwrap gives the advice.
func (e NoBlockError) Unwrap() error { return e.List }

// Find returns the block that declares a name. An override counts only for local scope, or if nothing else matches.
func (e *Editor) Find(name string, scopes []schema.Scope) (*Block, error) {
	var found, labelled, overrides []*Block
	var names []string
	var elsewhere schema.Scope
	written := func(block *hclsyntax.Block, attribute, fallback string) string {
		if a := block.Body.Attributes[attribute]; a != nil {
			if value, diags := a.Expr.Value(nil); !diags.HasErrors() && value.Type() == cty.String && !value.IsNull() {
				return value.AsString()
			}
		}
		return fallback
	}
	for _, block := range e.blocks {
		if block.Type != "server" && block.Type != "override" {
			continue
		}
		label := block.Labels[len(block.Labels)-1]
		b := &Block{written(block, "name", label), schema.Scope(written(block, "scope", string(e.defaultScope(block)))), e.position(block.DefRange()), e.personal(block), block}
		switch names = append(names, b.Name); {
		case len(scopes) > 0 && !slices.Contains(scopes, b.Scope):
			if name == b.Name {
				elsewhere = b.Scope
			}
		case name == b.Name && b.Overrides():
			overrides = append(overrides, b)
		case name == b.Name:
			found = append(found, b)
		case name == label:
			labelled = append(labelled, b)
		case block.Body.Attributes["for_each"] != nil && strings.HasPrefix(name, label+"-") && !slices.ContainsFunc(e.blocks, func(o *hclsyntax.Block) bool {
			return len(o.Labels) > 0 && written(o, "name", o.Labels[len(o.Labels)-1]) == name
		}):
			return nil, diag.At(b.At, fmt.Sprintf("%q comes from this block's for_each", name), fmt.Sprintf("Edit for_each by hand, or name %q to change all its servers.", label))
		}
	}
	if len(found) == 0 {
		found = labelled
	}
	if len(found) == 0 {
		found = overrides
	}
	switch len(found) {
	case 0:
		var diags diag.List
		summary, advice := fmt.Sprintf("this configuration declares no server %q", name), diag.Suggest(name, names)
		if elsewhere != "" {
			summary, advice = fmt.Sprintf("%s in %s scope", summary, scopes[0]), fmt.Sprintf("It has one in %s scope.", elsewhere)
		}
		diags.Fail(diag.Position{}, summary, advice)
		return nil, NoBlockError{diags}
	case 1:
		return found[0], nil
	}
	return nil, diag.At(found[1].At, fmt.Sprintf("%q is declared more than once", name), fmt.Sprintf("It is also at %s. Choose one with --scope.", found[0].At))
}

// splice changes the file of a block. It can be done once for each file.
func (e *Editor) splice(b *Block, start, end int, text string) {
	f := e.files[b.At.File]
	e.Texts[f.stored.Path] = slices.Concat(f.Text[:start], []byte(text), f.Text[end:])
}

// lines widens a range to its whole lines, if nothing else is on them.
func lines(text []byte, start, end int) (from, to int, whole bool) {
	from, to = len(bytes.TrimRight(text[:start], " \t")), len(text)-len(bytes.TrimLeft(text[end:], " \t"))
	if from > 0 && text[from-1] != '\n' || to < len(text) && text[to] != '\n' {
		return start, to, false
	}
	return from, min(to+1, len(text)), true
}

// Remove takes a block out, with one of the blank lines around it. Comments outside it stay.
func (e *Editor) Remove(b *Block) {
	text := e.files[b.At.File].Text
	start, end, whole := lines(text, b.syntax.Range().Start.Byte, b.syntax.Range().End.Byte)
	blankBefore := bytes.HasSuffix(text[:start], []byte("\n\n"))
	if whole && (start == 0 || blankBefore) && bytes.HasPrefix(text[end:], []byte("\n")) {
		end++
	} else if whole && blankBefore && end == len(text) {
		start--
	}
	e.splice(b, start, end, "")
}

// SetEnabled switches a block on or off. Switching it off and on again gives back the same text.
func (e *Editor) SetEnabled(b *Block, on bool) error {
	text, block := e.files[b.At.File].Text, b.syntax
	attribute := block.Body.Attributes["enabled"]
	if attribute == nil {
		if !on {
			e.disable(b, text)
		}
		return nil
	}
	at := attribute.Expr.Range()
	if value, diags := attribute.Expr.Value(nil); diags.HasErrors() || value.Type() != cty.Bool {
		return diag.At(e.position(at), fmt.Sprintf("an expression decides whether %q is enabled", b.Name), "Change it, or its variable, by hand.")
	} else if value.RawEquals(cty.BoolVal(on)) {
		return nil
	}
	start, end, whole := lines(text, attribute.SrcRange.Start.Byte, attribute.SrcRange.End.Byte)
	first := attribute.SrcRange.Start.Line == block.OpenBraceRange.Start.Line+1
	switch {
	case on && b.Overrides() && !slices.ContainsFunc(attributesOf(block), func(a *hclsyntax.Attribute) bool { return a != attribute && a.Name != "clients" }):
		e.Remove(b)
	case on && whole && first && bytes.HasPrefix(text[end:], []byte("\n")):
		e.splice(b, start, end+1, "")
	default:
		e.splice(b, at.Start.Byte, at.End.Byte, fmt.Sprint(on))
	}
	return nil
}

// disable puts enabled = false first in a block. The blank line after it keeps it out of its neighbours' alignment.
func (e *Editor) disable(b *Block, text []byte) {
	open, closer := b.syntax.OpenBraceRange, b.syntax.CloseBraceRange
	if open.Start.Line == closer.Start.Line {
		inside := strings.TrimSpace(string(text[open.End.Byte:closer.Start.Byte]))
		e.splice(b, open.End.Byte, closer.Start.Byte, strings.Replace("\n  enabled = false\n\n  "+inside+"\n", "\n\n  \n", "\n", 1))
		return
	}
	at := open.End.Byte + bytes.IndexByte(text[open.End.Byte:], '\n') + 1
	indent := "  "
	if attributes := attributesOf(b.syntax); len(attributes) > 0 {
		start := attributes[0].SrcRange.Start.Byte
		indent = string(text[len(bytes.TrimRight(text[:start], " \t")):start])
	}
	e.splice(b, at, at, indent+"enabled = false\n\n")
}

// Override appends an override that switches a team's server on or off for this user.
func (e *Editor) Override(name string, on bool) {
	clients := ""
	if len(e.Clients) > 1 { // Only Claude Code has a local scope.
		clients = "  clients = [\"claude-code\"]\n"
	}
	e.Append(LocalFile, fmt.Sprintf("override %s {\n  enabled = %v\n%s}\n", quote(name), on, clients))
}

// Save writes the changed files, and returns their names. Only the user can read a new personal one.
func (e *Editor) Save() (names []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(e.Texts)) {
		f, mode := e.file(path), os.FileMode(0o644)
		if e.options.Global || filepath.Base(path) == LocalFile {
			mode = 0o600
		}
		if f == nil {
			f = &File{Name: e.options.Display(path), stored: disk.Missing(path)}
		}
		if err := f.Save(e.Texts[path], mode); err != nil {
			return names, err
		}
		names = append(names, f.Name)
	}
	return names, nil
}
