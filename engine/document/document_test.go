package document

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var servers = []string{"mcpServers"}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../testdata/samples", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func value(t fataler, text string) any {
	t.Helper()
	v, err := Decode(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func edit(t fataler, syntax Syntax, data []byte, edits ...Edit) []byte {
	t.Helper()
	var paths [][]string
	for _, e := range edits {
		paths = append(paths, e.Table)
	}
	doc, err := Parse(syntax, data, paths...)
	if err != nil {
		t.Fatalf("%v in\n%s", err, data)
	}
	pieces, err := doc.Edit(edits)
	if err != nil {
		t.Fatalf("%v: %+v in\n%s", err, edits, data)
	}
	return bytes.Join(pieces, nil)
}

type layoutCase struct {
	name, before string
	// set holds the entries of mcpServers to write, as JSON, with null for those to remove.
	set, after string
}

func testLayouts(t *testing.T, syntax Syntax, table []string, cases []layoutCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var edits []Edit
			for _, m := range value(t, c.set).(Object) {
				edits = append(edits, Edit{Table: table, Name: m.Key, Value: m.Value, Remove: m.Value == nil})
			}
			if got := string(edit(t, syntax, []byte(c.before), edits...)); got != c.after {
				t.Errorf("got\n%s\nwant\n%s\n(%q)", got, c.after, got)
			}
		})
	}
}

func TestJSONLayout(t *testing.T) {
	testLayouts(t, JSONC, servers, []layoutCase{
		{"new file", "", `{"a":{"x":1}}`, "{\n  \"mcpServers\": {\n    \"a\": {\n      \"x\": 1\n    }\n  }\n}\n"},
		{"only a comment", "// hi", `{"a":1}`, "// hi\n{\n  \"mcpServers\": {\n    \"a\": 1\n  }\n}\n"},
		{"minified", `{"k":1,"mcpServers":{"b":2}}`, `{"a":[1,2],"c":{"x":1}}`, `{"k":1,"mcpServers":{"a":[1,2],"b":2,"c":{"x":1}}}`},
		{"null table", "{\n\t\"mcpServers\": null\n}", `{"a":1}`, "{\n\t\"mcpServers\": {\n\t\t\"a\": 1\n\t}\n}"},
		{"BOM and CRLF", BOM + "{\r\n  \"k\": 1\r\n}\r\n", `{"a":1}`, BOM + "{\r\n  \"k\": 1,\r\n  \"mcpServers\": {\r\n    \"a\": 1\r\n  }\r\n}\r\n"},
		{"last entry goes", "{\n  \"mcpServers\": {\n    \"a\": 1\n  }\n}", `{"a":null}`, "{\n  \"mcpServers\": {}\n}"},
		{"comma before a comment", "{\"mcpServers\": {\n  \"a\": 1 // one\n}}", `{"b":2}`, "{\"mcpServers\": {\n  \"a\": 1, // one\n  \"b\": 2\n}}"},
		{"comments stay", "{\"mcpServers\": {\n  // about a\n  \"a\": 1, // one\n  \"b\": 2,\n}}", `{"a":null,"c":3}`, "{\"mcpServers\": {\n  // about a\n  // one\n  \"b\": 2,\n  \"c\": 3,\n}}"},
		{
			"only the field that differs", "{\"mcpServers\": {\n  \"a\": {\n    \"n\": 1.10, // why\n    \"args\": [\"x\"]\n  }\n}}", `{"a":{"n":1.1,"args":["x","y"]}}`,
			"{\"mcpServers\": {\n  \"a\": {\n    \"n\": 1.10, // why\n    \"args\": [\"x\", \"y\"]\n  }\n}}",
		},
	})
}

func TestOddValuesSurvive(t *testing.T) {
	original := sample(t, "claude/odd-values.claude.json")
	local := []string{"projects", "/home/dev/src/shop", "mcpServers"}
	entry := value(t, `{"command":"a<b \ud83d","big":123456789012345678901234567890}`)
	got := edit(t, JSON, original, Edit{Table: servers, Name: "x", Value: entry}, Edit{Table: local, Name: "y", Value: Object{}})
	want := strings.NewReplacer(`by hand"}}`, `by hand"},"x":{"command":"a<b \ud83d","big":123456789012345678901234567890}}`,
		`00004}`, `00004,"mcpServers":{"y":{}}}`).Replace(string(original))
	if string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"k\": \"SECRET":                      "2:15: it ends in the middle",
		"{\n  // SECRET\n}":                         "2:3: a comment",
		"{\"k\": 1, // SECRET\n}":                   "1:10: a comment",
		"{\"k\": \"SECRET\",\n}":                    "a trailing comma",
		"{\"k\": SECRET}":                           "1:7: it is not valid JSON",
		`{"k": "C:\SECRET"}`:                        "backslash",
		"{} SECRET":                                 "1:4: it is not valid JSON",
		`["SECRET"]`:                                "an object",
		"\xff\xfe{\x00}\x00":                        "UTF-16",
		"{\n<<<<<<< HEAD\n":                         "2:1: it holds git's conflict markers",
		`{"k":` + strings.Repeat("[", 1e6):          "limit of 200",
		`{"mcpServers":` + strings.Repeat("[", 1e6): "limit of 200",
	} {
		_, err := Parse(JSON, []byte(text), servers)
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestRepeatedKeysAreReadLastWinsAndNotEdited(t *testing.T) {
	doc, err := Parse(JSON, sample(t, "claude/duplicate-keys.mcp.json"), servers)
	if err != nil {
		t.Fatal(err)
	}
	if got := Compact(doc.Root.At(servers...).Value()); got != `{"wiki":{"type":"http","url":"https://new.example.test/mcp"}}` {
		t.Errorf("read %s", got)
	}
	if _, err := doc.Edit([]Edit{{Table: servers, Name: "wiki", Remove: true}}); err == nil || !strings.Contains(err.Error(), "more than once") {
		t.Errorf("edit gave %v", err)
	}
}

func TestResolve(t *testing.T) {
	conflict := func(ours, theirs string) []byte {
		return []byte("{\n  \"mcpServers\": {\n<<<<<<< HEAD\n" + ours + "\n||||||| base\n    \"gone\": 0\n=======\n" + theirs + "\n>>>>>>> topic\n  }\n}\n")
	}
	managed := func(_ int, name string) bool { return name == "ours" }
	got, err := Resolve(JSON, conflict(`    "a": 1, "ours": 1`, `    "b": 2, "ours": 2`), [][]string{servers}, managed)
	if want := "{\n  \"mcpServers\": {\n    \"a\": 1, \"b\": 2, \"ours\": 1\n  }\n}\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
	for _, data := range [][]byte{conflict(`"a": 1`, `"a": 2`), conflict(`}, "k": {"x": 1`, `}, "k": {"x": 2`)} {
		if _, err := Resolve(JSON, data, [][]string{servers}, managed); err == nil {
			t.Errorf("one side's work was dropped from\n%s", data)
		}
	}
}

func testValues(t *testing.T, syntax Syntax, text, want string) {
	t.Helper()
	doc, err := Parse(syntax, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if got := Compact(doc.Root.Value()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func testFaults(t *testing.T, syntax Syntax, faults map[string]string) {
	t.Helper()
	for text, want := range faults {
		_, err := Parse(syntax, []byte(text))
		fault, ok := errors.AsType[*Error](err)
		if !ok || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") || fault.Conflict != strings.Contains(want, "conflict") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func testRefusal(t *testing.T, syntax Syntax, text string, e Edit, want string) {
	t.Helper()
	doc, err := Parse(syntax, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := doc.Edit([]Edit{e}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.40q: got %v, want %q", text, err, want)
	}
}
