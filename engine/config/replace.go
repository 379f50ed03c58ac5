package config

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/mask"
)

// Put gives one of the configuration's files a whole new text, and returns the bytes that it has now, or nil for a new one.
// It does nothing if the text is the same, and refuses one that still holds a mask of Export's.
func (e *Editor) Put(name, content string) (old []byte, err error) {
	plain := len(name) <= 200 && !strings.ContainsAny(name, `/\:*?"<>|`) && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
	if name == LocalFile && e.options.Global {
		return nil, diag.New("the global configuration has no "+LocalFile, "Import that file into a project.")
	} else if !plain || name == ModuleFile || !IsFile(name) && name != LocalFile {
		return nil, diag.New(fmt.Sprintf("%.200q is not the name of a configuration's file", name), "Give "+MainFile+", NAME"+suffix+" or "+LocalFile+", without a folder.")
	}
	text, err := decode([]byte(content))
	if e.size += len(text); err == nil && e.size > MaxBytes {
		err = errTooLarge
	}
	if err != nil {
		return nil, diag.At(diag.Position{File: name}, "cannot read "+name+": "+err.Error(), "")
	}
	path := filepath.Join(e.options.Dir, name)
	if f := e.file(path); f != nil {
		if e.size -= len(f.Text); bytes.Equal(f.Text, text) {
			return nil, nil
		}
		old = append([]byte{}, f.stored.Data...)
	}
	if err := RefuseMasks(name, text); err != nil {
		return nil, err
	}
	e.Texts[path] = text
	return old, nil
}

// RefuseMasks returns an error for each line of a text where a value has been masked.
func RefuseMasks(name string, text []byte) error {
	var diags diag.List
	number := 0
	for line := range bytes.Lines(text) {
		if number++; bytes.Contains(line, []byte(mask.Hidden)) && len(diags) < MaxDiagnostics {
			diags.Fail(diag.Position{File: name, Line: number}, mask.Hidden+" stands where a secret was left out",
				"Put a reference in its place, such as secret(\"NAME\") or env(\"NAME\"), or take it out. Nothing has been written.")
		}
	}
	return diags.Err()
}
