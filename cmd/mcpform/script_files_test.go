package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\uFEFF"

// escapes spells the characters that a script cannot hold.
var escapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t")

func writeScriptFile(ts *testscript.TestScript, file, text string) {
	ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
}

// cmdPut is `put SOURCE FILE`: it copies a file, and makes the folders that this needs.
func cmdPut(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 2, "put SOURCE FILE")
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[1])), 0o755))
	writeScriptFile(ts, args[1], ts.ReadFile(args[0]))
}

// cmdReplace is `replace FILE OLD NEW`: it replaces every OLD, which must occur. \n, \r and \t are understood.
func cmdReplace(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 3, "replace FILE OLD NEW")
	text, old := ts.ReadFile(args[0]), escapes.Replace(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("no %q in\n%s", old, text)
	}
	writeScriptFile(ts, args[0], strings.ReplaceAll(text, old, escapes.Replace(args[2])))
}

// cmdGenerate is `generate FILE [COUNT] TEXT...`: it writes the texts one after another, and repeats
// each that follows a number. \n, \r and \t are understood.
func cmdGenerate(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) >= 2, "generate FILE [COUNT] TEXT...")
	var text strings.Builder
	count := 1
	for _, arg := range args[1:] {
		if n, err := strconv.Atoi(arg); err == nil {
			count = n
			continue
		}
		text.WriteString(strings.Repeat(escapes.Replace(arg), count))
		count = 1
	}
	writeScriptFile(ts, args[0], text.String())
}

// cmdReencode is `reencode FILE bom|crlf|utf16le|utf16be...`: it saves a file as some editors would.
func cmdReencode(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) >= 2, "reencode FILE FORM...")
	text := ts.ReadFile(args[0])
	for _, form := range args[1:] {
		var err error
		switch form {
		case "bom":
			text = byteOrderMark + text
		case "crlf":
			text = strings.ReplaceAll(text, "\n", "\r\n")
		case "utf16le":
			text, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		case "utf16be":
			text, err = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		default:
			ts.Fatalf("unknown form %q", form)
		}
		ts.Check(err)
	}
	writeScriptFile(ts, args[0], text)
}

// cmdResize is `resize FILE MEGABYTES`: it pads a file with zeros that take no room on the disk.
func cmdResize(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 2, "resize FILE MEGABYTES")
	size, err := strconv.ParseInt(args[1], 10, 64)
	ts.Check(err)
	ts.Check(os.Truncate(ts.MkAbs(args[0]), size<<20))
}

// cmdMode is `mode OCTAL FILE`: the file has these permissions. Windows has none, so there it only exists.
func cmdMode(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 2, "mode OCTAL FILE")
	info, err := os.Stat(ts.MkAbs(args[1]))
	ts.Check(err)
	if got := fmt.Sprintf("%04o", info.Mode().Perm()); got != args[0] && !onWindows {
		ts.Fatalf("mode is %s, want %s", got, args[0])
	}
}

// cmdIsLink is `islink FILE`: the file is a symbolic link.
func cmdIsLink(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 1, "islink FILE")
	_, err := os.Readlink(ts.MkAbs(args[0]))
	ts.Check(err)
}

type snapshotKey struct{}

// cmdSnapshot is `snapshot`: it remembers everything under $WORK, for `unchanged`.
func cmdSnapshot(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 0, "snapshot")
	saved, _ := ts.Value(snapshotKey{}).(map[string]string)
	clear(saved)
	maps.Copy(saved, describeWork(ts))
}

// cmdUnchanged is `unchanged`: nothing under $WORK was added, removed or written since `snapshot`.
func cmdUnchanged(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 0, "unchanged")
	if diff := cmp.Diff(ts.Value(snapshotKey{}), describeWork(ts)); diff != "" {
		ts.Fatalf("files changed (-before +after):\n%s", diff)
	}
}

func describeWork(ts *testscript.TestScript) map[string]string {
	files := map[string]string{}
	ts.Check(filepath.WalkDir(ts.Getenv("WORK"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files[path] = info.Mode().String()
		if info.Mode().IsRegular() {
			files[path] += fmt.Sprintf(" %d %x", info.ModTime().UnixNano(), sha256.Sum256([]byte(ts.ReadFile(path))))
		}
		return nil
	}))
	return files
}
