package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
)

// The names of a configuration's files.
const (
	MainFile = "mcpform.hcl"
	// LocalFile is personal, and never committed.
	LocalFile = "mcpform.local.hcl"
	suffix    = ".mcpform.hcl"
)

// IsFile reports whether a name is that of a committed file of a configuration or a module. Editors' locks start with a dot.
func IsFile(name string) bool {
	return name == MainFile || name == ModuleFile || strings.HasSuffix(name, suffix) && !strings.HasPrefix(name, ".")
}

// Paths lists the committed configuration files in a folder, the main one first.
func Paths(dir string) []string {
	if paths, module := filesIn(dir); !module {
		return paths
	}
	return nil
}

// filesIn lists the committed files of a configuration or a module, and says whether ModuleFile is among them.
func filesIn(dir string) (paths []string, module bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == MainFile, name == ModuleFile:
			paths, module = slices.Insert(paths, 0, filepath.Join(dir, name)), module || name == ModuleFile
		case IsFile(name):
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, module
}

// File is a file of HCL.
type File struct {
	// Name is the path as messages show it.
	Name string
	// Text is the content as UTF-8 with LF, however it was saved.
	Text []byte

	stored   *disk.File
	personal bool
	module   bool
	broken   bool     // it does not parse
	veiled   [][2]int // ranges of bytes that no excerpt shows
}

var errTooLarge = fmt.Errorf("the limit is %d MB of HCL", MaxBytes/1_000_000)

// readFile reads a file of at most limit bytes.
func readFile(path, name string, limit int) (*File, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, disk.Cause(err)
	} else if info.Size() > int64(limit) {
		return nil, errTooLarge
	}
	stored, err := disk.Read(path)
	if err != nil {
		return nil, err
	}
	text, err := decode(stored.Data)
	return &File{Name: name, Text: text, stored: stored}, err
}

func decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil && bytes.IndexByte(text, 0) >= 0 {
		err = errors.New("it is binary, or UTF-16 without a byte-order mark; save it as UTF-8")
	}
	if err == nil && bytes.Count(text, []byte("\r")) > 2*bytes.Count(text, []byte("\n")) {
		err = errors.New("its lines end in a bare carriage return (CR); save it with LF or CRLF line ends")
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

var encodings = map[string]encoding.Encoding{
	"\xef\xbb": unicode.UTF8BOM,
	"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// withLineEnds gives a text CRLF, but for the lines that it keeps of a file in which they end in LF.
func withLineEnds(old, text []byte) []byte {
	old, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), old) // It has been decoded before.
	before, after := strings.SplitAfter(string(old), "\n"), strings.SplitAfter(string(text), "\n")
	kept := func(was, is string) bool { return strings.Replace(was, "\r\n", "\n", 1) == is }
	first, last := 0, len(after)
	for ; first < min(len(before), last) && kept(before[first], after[first]); first++ {
		after[first] = before[first]
	}
	for ; first < min(len(before), last) && kept(before[len(before)-1], after[last-1]); last-- {
		after[last-1], before = before[len(before)-1], before[:len(before)-1]
	}
	between := map[string]bool{}
	for _, line := range before[first:] {
		between[line] = true
	}
	if len(before) > first && strings.HasSuffix(before[len(before)-1], "\n") && !strings.HasSuffix(before[len(before)-1], "\r\n") {
		last-- // The last line that has changed still ends as it did.
	}
	for i := first; i < last; i++ {
		if !between[after[i]] {
			after[i] = strings.Replace(after[i], "\n", "\r\n", 1)
		}
	}
	return []byte(strings.Join(after, ""))
}

// Save replaces the file's text, in the encoding and with the line ends that it has. The mode is for a new file.
func (f *File) Save(text []byte, mode fs.FileMode) (err error) {
	old, data := f.stored.Data, text
	if bytes.Contains(old, []byte("\r\n")) || bytes.Contains(old, []byte("\r\x00\n")) {
		data = withLineEnds(old, data)
	}
	if e := encodings[string(old[:min(2, len(old))])]; e != nil {
		if data, err = e.NewEncoder().Bytes(data); err != nil {
			return err
		}
	}
	if !f.stored.Unchanged() {
		return StaleError{diag.List{{Severity: diag.Error, Summary: f.Name + " changed while mcpform was working on it; run the command again"}}}
	}
	if err := f.stored.Replace(data, mode); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Name, err)
	}
	return nil
}
