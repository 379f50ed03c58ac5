// Package document reads clients' files, and edits them by byte offset so that every other byte stays.
package document

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Syntax is the language that a file is written in.
type Syntax string

// The syntaxes.
const (
	JSON Syntax = "JSON"
	// JSONC is JSON with comments and trailing commas.
	JSONC Syntax = "JSONC"
	// Commented is JSON with comments, and without trailing commas.
	Commented Syntax = "JSON with comments"
	TOML      Syntax = "TOML"
	YAML      Syntax = "YAML"
)

// MaxDepth is how deep the values that are read may nest.
const MaxDepth = 200

// BOM is the byte-order mark that some editors put at the start of a UTF-8 file.
const BOM = "\uFEFF"

// Document is a parsed file.
type Document struct {
	// Root holds the paths that Parse was asked for. An empty file reads as an empty object.
	Root *Node

	data   []byte
	syntax Syntax
	paths  [][]string
	editor editor
	lines  []int // the offset of each line, once a position has been asked for
}

// editor is what differs between syntaxes.
type editor interface {
	// splices returns the changes of bytes that carry out the patches, of which an object's comes before its members'.
	splices(patches []*patch) ([]splice, error)
	// unread returns splices that cut out what was not read, to spare a large file a second scan.
	unread() []splice
}

// Error is a fault in a file. It never quotes the file's values, which may be secrets.
type Error struct {
	Line, Column int
	Reason       string
	// Conflict says that the fault is git's conflict markers.
	Conflict bool

	offset int
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Reason) }

func faultAt(offset int, format string, args ...any) *Error {
	return &Error{offset: offset, Reason: fmt.Sprintf(format, args...)}
}

func tooDeep(offset int) *Error {
	return faultAt(offset, "it nests deeper than the limit of %d", MaxDepth)
}

// Parse checks a whole file, and reads the values at the given paths of keys, or all of it if there are none.
// TOML and YAML are always read whole.
func Parse(syntax Syntax, data []byte, paths ...[]string) (*Document, error) {
	d := &Document{data: data, syntax: syntax, paths: paths}
	start := len(data) - len(bytes.TrimPrefix(data, []byte(BOM)))
	var err error
	switch {
	case bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0:
		err = faultAt(0, "it is UTF-16 or binary, and has to be saved as UTF-8")
	case syntax == TOML:
		d.Root, d.editor, err = parseTOML(data, start)
	case syntax == YAML:
		d.Root, d.editor, err = parseYAML(data, start)
	default:
		d.Root, d.editor, err = parseJSON(data, start, syntax, selectPaths(paths))
	}
	if err != nil {
		if at := ConflictAt(data); at >= 0 {
			err = &Error{offset: at, Reason: "it holds git's conflict markers", Conflict: true}
		}
		return nil, d.locate(err)
	}
	return d, nil
}

func (d *Document) locate(err error) error {
	if fault, ok := err.(*Error); ok { //nolint:errorlint // Made in this package, and never wrapped.
		fault.Line, fault.Column = d.Position(fault.offset)
	}
	return err
}

// Blank reports whether the file holds nothing but white space.
func (d *Document) Blank() bool {
	return len(bytes.TrimSpace(bytes.TrimPrefix(d.data, []byte(BOM)))) == 0
}

// Position returns the line and column of an offset.
func (d *Document) Position(offset int) (line, column int) {
	if d.lines == nil {
		at := 0
		for text := range bytes.Lines(d.data) {
			d.lines = append(d.lines, at)
			at += len(text)
		}
		if at == 0 || d.data[at-1] == '\n' {
			d.lines = append(d.lines, at)
		}
	}
	offset = min(offset, len(d.data))
	line, _ = slices.BinarySearch(d.lines, offset+1)
	return line, utf8.RuneCount(bytes.TrimPrefix(d.data[d.lines[line-1]:offset], []byte(BOM))) + 1
}

// Table returns the object at path. A missing or null one is nil; any other value is an error.
func (d *Document) Table(path []string) (*Node, error) {
	node := d.Root
	for i, key := range path {
		switch node = node.At(key); {
		case node.IsObject():
		case node.Value() == nil || Equal(node.Value(), []any{}):
			return nil, nil
		default:
			return nil, d.locate(faultAt(node.Offset, "%q has to be an object", strings.Join(path[:i+1], ".")))
		}
	}
	return node, nil
}
