package document

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Seeded, so that a failure repeats. -rapid.seed on the command line tries others.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var (
	keys  = rapid.SampledFrom([]string{"a", "b", "c", "m", "z", "a.b c", "for", "é/\"", "1", "true", "#x", "a: b"})
	texts = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "// no", "/* no", "}", "a,b", `\`, "${X}", "3.10", "no", "null", " x ", "a\nb", "'", "- x", "*x", "a #b"}))
)

func values(depth int) *rapid.Generator[any] {
	return rapid.Custom(func(t *rapid.T) any {
		switch kind := rapid.IntRange(0, min(4, 2+2*depth)).Draw(t, "kind"); kind {
		case 0:
			return texts.Draw(t, "text")
		case 1:
			return rapid.Bool().Draw(t, "bool")
		case 2:
			return Literal(rapid.SampledFrom([]string{"0", "-7", "1.5", "9007199254740993"}).Draw(t, "number"))
		case 3:
			return append([]any{}, rapid.SliceOfN(values(depth-1), 0, 3).Draw(t, "list")...)
		}
		return objects(depth-1).Draw(t, "object")
	})
}

func objects(depth int) *rapid.Generator[Object] {
	return rapid.Custom(func(t *rapid.T) Object {
		object := Object{}
		for _, key := range rapid.SliceOfNDistinct(keys, 0, 4, rapid.ID).Draw(t, "keys") {
			object = append(object, Member{key, values(depth).Draw(t, "value")})
		}
		return object
	})
}

// written is a generated file, with the texts that an edit of other entries has to leave as they are.
type written struct {
	text     string
	entries  map[string][]string
	outside  []string
	comments int
}

// comment returns the text of a comment that stands nowhere else.
func (w *written) comment() string {
	w.comments++
	w.outside = append(w.outside, fmt.Sprintf("note %d }, ", w.comments))
	return w.outside[len(w.outside)-1]
}

func jsonFiles(comments bool) *rapid.Generator[*written] {
	return rapid.Custom(func(t *rapid.T) *written {
		w := &written{entries: map[string][]string{}}
		eol := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol")
		layout := style{eol: eol, unit: rapid.SampledFrom([]string{"", "\t", "    "}).Draw(t, "unit"), colon: rapid.SampledFrom([]string{":", ": ", " :  "}).Draw(t, "colon")}
		gap := func() string {
			switch n := rapid.IntRange(0, 6).Draw(t, "gap"); {
			case n == 5 && comments:
				return " /*" + w.comment() + "*/ "
			case n == 6 && comments:
				return " //" + w.comment() + eol + "  "
			default:
				return []string{"", " ", eol + "  ", eol + "  ", eol + eol + "\t", "", ""}[n]
			}
		}
		var members []string
		for _, key := range rapid.SliceOfNDistinct(keys, 0, 5, rapid.ID).Draw(t, "names") {
			w.entries[key] = []string{string(layout.member(nil, Member{key, objects(1).Draw(t, "entry")}, "  "))}
			members = append(members, gap()+w.entries[key][0]+gap())
		}
		if comments && len(members) > 0 && rapid.Bool().Draw(t, "trailing comma") {
			members = append(members, "")
		}
		before := rapid.SampledFrom([]string{"", BOM}).Draw(t, "BOM") + "{" + gap() + `"n":1.10,"s":"\ud83d\/",` + gap() + `"mcpServers"` + layout.colon + "{"
		after := "}" + gap() + `,"last":{"mcpServers":{"a":1e-7}}}` + gap()
		w.text, w.outside = before+strings.Join(members, ",")+gap()+after, append(w.outside, before, after)
		return w
	})
}

// checkEdits asserts that edits give the intended values, and leave every other entry and comment as written.
func checkEdits(t *rapid.T, syntax Syntax, table []string, w *written) {
	doc, err := Parse(syntax, []byte(w.text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, w.text)
	}
	want, _ := doc.Root.At(table...).Value().(Object)
	var edits []Edit
	for _, name := range rapid.SliceOfNDistinct(keys, 1, 5, rapid.ID).Draw(t, "edited") {
		e := Edit{Table: table, Name: name, Remove: rapid.Bool().Draw(t, "remove")}
		if want = want.Without(name); !e.Remove {
			e.Value = objects(2).Draw(t, "new")
			want = want.With(name, e.Value)
		}
		edits = append(edits, e)
		delete(w.entries, name)
	}
	got := edit(t, syntax, []byte(w.text), edits...)
	if doc, err = Parse(syntax, got); err != nil {
		t.Fatalf("%v in\n%s", err, got)
	}
	if have, _ := doc.Root.At(table...).Value().(Object); Canonical(have) != Canonical(want) {
		t.Fatalf("got %s, want %s", Canonical(have), Canonical(want))
	}
	kept := w.outside
	for _, texts := range w.entries {
		kept = append(kept, texts...)
	}
	for _, text := range kept {
		if !bytes.Contains(got, []byte(text)) {
			t.Fatalf("%q is gone from\n%s\nwhich was\n%s", text, got, w.text)
		}
	}
	if strings.Contains(w.text, "\r\n") && bytes.Count(got, []byte("\n")) != bytes.Count(got, []byte("\r\n")) {
		t.Fatalf("line ends are mixed in %q", got)
	}
}

// checkRoundTrip asserts that adding an entry and removing it gives back the bytes.
func checkRoundTrip(t *rapid.T, syntax Syntax, table []string, w *written) {
	name := keys.Filter(func(key string) bool { return w.entries[key] == nil }).Draw(t, "name")
	added := edit(t, syntax, []byte(w.text), Edit{Table: table, Name: name, Value: objects(2).Draw(t, "new")})
	if got := edit(t, syntax, added, Edit{Table: table, Name: name, Remove: true}); string(got) != w.text {
		t.Fatalf("%q\nbecame\n%q\nand then\n%q", w.text, added, got)
	}
}

func testProperties(t *testing.T, syntax Syntax, table []string, files *rapid.Generator[*written]) {
	t.Run("edits", rapid.MakeCheck(func(t *rapid.T) { checkEdits(t, syntax, table, files.Draw(t, "file")) }))
	t.Run("round trip", rapid.MakeCheck(func(t *rapid.T) {
		// How an empty table was spaced cannot be told once it has had an entry.
		checkRoundTrip(t, syntax, table, files.Filter(func(w *written) bool { return len(w.entries) > 0 }).Draw(t, "file"))
	}))
}

func TestJSONProperties(t *testing.T)  { testProperties(t, JSON, servers, jsonFiles(false)) }
func TestJSONCProperties(t *testing.T) { testProperties(t, JSONC, servers, jsonFiles(true)) }

// fuzz asserts that no input crashes the editor, and that it either refuses or edits what it was asked to.
func fuzz(f *testing.F, syntax Syntax, table []string, samples string) {
	paths, _ := filepath.Glob("../../testdata/samples/" + samples)
	for _, path := range paths {
		f.Add(sample(f, strings.TrimPrefix(filepath.ToSlash(path), "../../testdata/samples/")), "notes")
	}
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		doc, err := Parse(syntax, data)
		if err != nil {
			return
		}
		name = strings.ToValidUTF8(name, "")
		entry := Object{{"command", name}, {"args", []any{"a", "b"}}, {"env", Object{{"K", "v"}}}}
		for _, e := range []Edit{{Table: table, Name: name, Value: entry}, {Table: table, Name: name, Remove: true}} {
			pieces, err := doc.Edit([]Edit{e})
			if err != nil {
				continue
			}
			edited, err := Parse(syntax, bytes.Join(pieces, nil))
			if err != nil {
				t.Fatal(err)
			}
			others := func(d *Document) Object {
				object, _ := d.Root.At(table...).Value().(Object)
				return slices.Concat(object.Without(name), d.Root.Value().(Object).Without(table[0]))
			}
			if !Equal(edited.Root.At(append(table, name)...).Value(), e.Value) || Compact(others(edited)) != Compact(others(doc)) {
				t.Fatalf("%q became %q", data, bytes.Join(pieces, nil))
			}
		}
	})
}

func FuzzJSON(f *testing.F)  { fuzz(f, JSON, servers, "claude/*") }
func FuzzJSONC(f *testing.F) { fuzz(f, JSONC, servers, "*/*.json*") }

// saved gives a file the line ends, byte-order mark and ending of some editor.
func (w *written) saved(t *rapid.T) *written {
	if rapid.Bool().Draw(t, "no final line end") {
		w.text = strings.TrimRight(w.text, "\n")
	}
	w.text = rapid.SampledFrom([]string{"", BOM}).Draw(t, "BOM") + w.text
	eol := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol")
	w.text = strings.ReplaceAll(w.text, "\n", eol)
	for _, texts := range append(slices.Collect(maps.Values(w.entries)), w.outside) {
		for i := range texts {
			texts[i] = strings.ReplaceAll(texts[i], "\n", eol)
		}
	}
	return w
}
