package record

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
)

// LockName is the name of the committed record.
const LockName = "mcpform.lock"

// The lock and the ledger have format 2 only if they have pins, which an older mcpform would drop.
const plainVersion, pinsVersion = 1, 2

// Lock is mcpform.lock: the digest of each entry that mcpform wrote to a committed file, and the team's pins.
type Lock struct {
	File *disk.File
	// Resolved says that the file holds conflict markers, and that the claims are those of both sides.
	Resolved bool
	Pins     Pins

	files   map[string]map[string]string // by file, relative to the lock, and by entry
	doc     *document.Document           // nil if the file is missing, or has conflicts
	changed bool
}

// ReadLock reads mcpform.lock. A missing one is empty. allowed lists the files that it may name.
func ReadLock(path string, allowed []string, resolve bool) (*Lock, error) {
	file, err := disk.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", LockName, err)
	}
	l := &Lock{File: file, files: map[string]map[string]string{}}
	if !file.Exists() {
		return l, nil
	}
	doc, err := document.Parse(document.JSONC, file.Data)
	l.doc = doc
	docs := []*document.Document{doc}
	if fault, ok := errors.AsType[*document.Error](err); ok {
		at := diag.Position{File: LockName, Line: fault.Line, Column: fault.Column}
		if !fault.Conflict {
			return nil, diag.At(at, "cannot read "+LockName+": "+fault.Reason, "Put back the committed one with git checkout "+LockName+".")
		} else if !resolve {
			return nil, diag.At(at, LockName+" holds git's conflict markers", "Run mcpform apply --resolve, which keeps both sides' claims.")
		}
		ours, theirs, err := document.Sides(document.JSONC, file.Data)
		if err != nil {
			return nil, diag.At(at, fmt.Sprintf("cannot resolve %s: %v", LockName, err), "Merge it by hand, keeping the lines of both sides.")
		}
		docs, l.Resolved, l.changed = []*document.Document{theirs, ours}, true, true
	}
	for _, doc := range docs {
		if err := l.add(doc, allowed); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *Lock) add(doc *document.Document, allowed []string) error {
	literal, _ := doc.Root.At("format_version").Value().(document.Literal)
	version, _ := literal.Float()
	if err := CheckVersion(LockName, int(version), pinsVersion); err != nil {
		return err
	}
	if !doc.Root.At("files").IsObject() || !l.Pins.add(doc.Root.At("pins").Value()) {
		return damaged(LockName)
	}
	for _, file := range doc.Root.At("files").Members() {
		if !slices.Contains(allowed, file.Key) {
			line, column := doc.Position(file.Offset)
			return diag.At(diag.Position{File: LockName, Line: line, Column: column}, fmt.Sprintf("%s names %q, which is no client's project file", LockName, file.Key),
				"Remove it from there. If a newer mcpform wrote it, upgrade.")
		}
		if l.files[file.Key] == nil {
			l.files[file.Key] = map[string]string{}
		}
		for _, entry := range file.Members() {
			digest, _ := entry.Value().(string)
			if digest == "" {
				return damaged(LockName)
			}
			l.files[file.Key][entry.Key] = digest
		}
	}
	return nil
}

// Position returns the place of a path of keys in the file as it was read, or else the file alone.
func (l *Lock) Position(keys ...string) diag.Position {
	at := diag.Position{File: LockName}
	if l.doc != nil {
		if node := l.doc.Root.At(keys...); node != nil {
			at.Line, at.Column = l.doc.Position(node.Offset)
		}
	}
	return at
}

// Digests returns the digests of a file's entries, by name. A nil lock has none.
func (l *Lock) Digests(file string) map[string]string {
	if l == nil {
		return nil
	}
	return l.files[file]
}

// DigestsIn returns a file's digests from the text of another version of the lock, or none if that cannot be read.
func DigestsIn(data []byte, file string) map[string]string {
	digests := map[string]string{}
	if doc, err := document.Parse(document.JSONC, data); err == nil {
		for _, entry := range doc.Root.At("files", file).Members() {
			digests[entry.Key], _ = entry.Value().(string)
		}
	}
	return digests
}

// Set records an entry's digest, or with "" removes its claim.
func (l *Lock) Set(file, name, digest string) {
	if l.files[file][name] == digest {
		return
	}
	if l.changed = true; l.files[file] == nil {
		l.files[file] = map[string]string{}
	}
	if l.files[file][name] = digest; digest == "" {
		delete(l.files[file], name)
	}
}

// Changed reports whether the file has to be written.
func (l *Lock) Changed() bool { return l != nil && (l.changed || l.Pins.changed()) }

// Encode returns the lock's bytes, or nil if it is empty and needs no file.
// It has one line for each entry, sorted, so that most merges are clean.
func (l *Lock) Encode() []byte {
	files := document.Object{}
	for _, file := range slices.Sorted(maps.Keys(l.files)) {
		var entries document.Object
		for _, name := range slices.Sorted(maps.Keys(l.files[file])) {
			entries = append(entries, document.Member{Key: name, Value: l.files[file][name]})
		}
		if len(entries) > 0 {
			files = append(files, document.Member{Key: file, Value: entries})
		}
	}
	stored := document.Object{{Key: "format_version", Value: document.Number(plainVersion)}, {Key: "files", Value: files}}
	if pins := l.Pins.value(); pins != nil {
		stored = stored.With("format_version", document.Number(pinsVersion)).With("pins", pins)
	} else if len(files) == 0 {
		return nil
	}
	data := []byte(document.Reveal(document.Pretty(stored)) + "\n")
	if bytes.Contains(l.File.Data, []byte("\r\n")) {
		return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return data
}
