package document

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var extensions = []string{"extensions"}

func TestYAMLLayout(t *testing.T) {
	const head, a = "extensions:\n", "  a:\n    x: 1\n"
	const anchored = "base: &b {x: 1, z: 2}\n" + head
	testLayouts(t, YAML, extensions, []layoutCase{
		{"new file", "", `{"a":{"args":["-y","3.10","no","a: b","\n",{"k":1,"l":[]}],"e":{},"z":null}}`, head + "  a:\n    args:\n    - -y\n    - '3.10'\n    - 'no'\n    - 'a: b'\n    - \"\\n\"\n    - k: 1\n      l: []\n    e: {}\n    z: null\n"},
		{"only a marker", "# hi\n---", `{"a":{"x":1}}`, "# hi\n---\n" + head + "  a:\n    x: 1"},
		{"directive", "%YAML 1.2\n---\n" + head, `{"a":{"x":1}}`, "%YAML 1.2\n---\n" + head + a},
		{"empty root", "{}\n", `{"a":{"x":1}}`, head + a},
		{"BOM and CRLF", BOM + "k:\r\n    l:\r\n      - 1\r\n", `{"a":[1]}`, BOM + "k:\r\n    l:\r\n      - 1\r\nextensions:\r\n    a:\r\n      - 1\r\n"},
		{"nothing", "extensions: # none\nk: 1\n", `{"a":{"x":1}}`, "extensions: # none\n" + a + "k: 1\n"},
		{"null", "extensions: ~\n...\n", `{"a":{"x":1}}`, head + a + "...\n"},
		{"empty map", "extensions: {} # none\n", `{"a":{"x":1}}`, "extensions: # none\n" + a},
		{"last entry goes", "extensions: # all\n" + a + "# k\nk: 1\n", `{"a":null}`, "extensions: {} # all\n# k\nk: 1\n"},
		{"flow", "extensions: {b: {x: 1}, c: 1, d}\n", `{"a":{"u":"a,b"},"b":{"x":2},"c":null,"d":1}`, "extensions: {a: {u: 'a,b'}, b: {x: 2}, d: 1}\n"},
		{"above a comment", head + "  # b\n  b: 1\n", `{"a":{"x":1}}`, head + a + "  # b\n  b: 1\n"},
		{"only what differs", head + "  a:\n    x:  1 # one\n    f: [p]\n    l: # list\n    - p\n", `{"a":{"x":2,"f":["q"],"l":["q"],"z":1}}`, head + "  a:\n    x:  2 # one\n    f: [q]\n    l: # list\n    - q\n    z: 1\n"},
		{"block scalar", head + "  a: |+\n    # text\n\nk: 1\n", `{"b":1}`, head + "  a: |+\n    # text\n\n  b: 1\nk: 1\n"},
		{"block scalar ends the file", head + "  a: |\n    text", `{"b":1}`, head + "  b: 1\n  a: |\n    text"},
		{"block scalar comes to end it", head + "  a: |\n    text\n  b: 1", `{"b":null}`, head + "  a: |\n    text\n"},
		{"alias", anchored + "  a: *b\n", `{"a":{"x":1}}`, anchored + a},
		{"merged key changes", anchored + "  a:\n    <<: *b\n", `{"a":{"x":3,"z":2}}`, anchored + "  a:\n    <<: *b\n    x: 3\n"},
		{"merged key goes", anchored + "  a:\n    <<: *b\n", `{"a":{"x":1}}`, anchored + a},
		{"anchor goes with its alias", head + "  a: &x 1\n  b: *x\n", `{"a":null,"b":null}`, "extensions: {}\n"},
	})
}

func TestYAMLValues(t *testing.T) {
	testValues(t, YAML, "l: [1_000, 0x10, 90.0, .5, 007, .inf, 2001-01-02, yes, True, ~, !!str 1]\na: &a {x: 1, z: 1}\nb: {z: 2, <<: [*a]}",
		`{"l":[1000,16,90.0,0.5,"007",".inf","2001-01-02","yes",true,null,"1"],"a":{"x":1,"z":1},"b":{"z":2,"x":1}}`)
}

func TestYAMLFaults(t *testing.T) {
	bomb := "a0: &a0 [x]\n"
	for i := range 50 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	testFaults(t, YAML, map[string]string{
		"k: 1\nj: 'SECRET":               "2:1: it is not valid YAML",
		"k: 1\nj: [SECRET\nl: 1":         "2:1: it is not valid YAML",
		"k: *SECRET":                     "1:4: an alias names no anchor",
		"k: SECRET\x01":                  "1:10: it holds a control",
		"k: 1\nk: SECRET":                `2:1: "k" is already defined`,
		"- SECRET":                       "a map",
		"k: 1\n---\nj: SECRET":           "2:1: it has to hold one",
		"k: &a [*a]":                     "inside the value",
		"k: 1\n<<<<<<< HEAD: SECRET\n":   "2:1: it holds git's conflict markers",
		"k: " + strings.Repeat("[", 1e6): "limit of 200",
		bomb:                             "expand to too much",
	})
	const shared = "extensions:\n  a: &x\n    k: 1\n  b: *x\n"
	testRefusal(t, YAML, shared, Edit{Table: extensions, Name: "a", Value: Object{{"k", true}}}, "&x on line 2")
	testRefusal(t, YAML, string(sample(t, "clients/goose-config.yaml")), Edit{Table: extensions, Name: "notes", Remove: true}, "&slow on line 27")
	testRefusal(t, YAML, "x: &x {a: 1}\nextensions: *x\n", Edit{Table: extensions, Name: "a", Remove: true}, "comes from an alias")
	testRefusal(t, YAML, "x: &x {a: 1}\nextensions: {<<: *x}\n", Edit{Table: extensions, Name: "a", Remove: true}, "merge key")
}

func yamlFiles() *rapid.Generator[*written] {
	return rapid.Custom(func(t *rapid.T) *written {
		w := &written{entries: map[string][]string{}}
		l := yamlLayout{"\n", rapid.SampledFrom([]string{"  ", "    "}).Draw(t, "unit"), rapid.SampledFrom([]string{"", "  "}).Draw(t, "list")}
		gap := func() string {
			if rapid.Bool().Draw(t, "comment") {
				return rapid.SampledFrom([]string{"", l.unit}).Draw(t, "indent") + "#" + w.comment() + "\n"
			}
			return rapid.SampledFrom([]string{"", "\n"}).Draw(t, "gap")
		}
		flow := rapid.IntRange(0, 3).Draw(t, "flow") == 0
		var members []string
		for _, name := range rapid.SliceOfNDistinct(keys, 0, 5, rapid.ID).Draw(t, "names") {
			m := Member{name, objects(2).Draw(t, "entry")}
			text := yamlFlowMember(m)
			switch form := rapid.IntRange(0, 4).Draw(t, "form"); {
			case flow, form == 0:
			case form == 1:
				text = Compact(name) + ":\n" + l.unit + "  a: " + rapid.SampledFrom([]string{"|\n", ">-\n", "one\n"}).Draw(t, "scalar") + l.unit + "    two"
			default:
				text = strings.TrimSpace(l.member(m, l.unit))
			}
			w.entries[name], members = []string{text}, append(members, gap()+l.unit+text)
		}
		w.text = rapid.SampledFrom([]string{"", "---\n"}).Draw(t, "marker") + gap() + "é: 1.10\nextensions:"
		if flow {
			w.text += " {\n" + strings.Join(members, ",\n") + "\n }\n"
		} else {
			w.text += "\n" + strings.Join(members, "\n") + "\n"
		}
		if rapid.Bool().Draw(t, "more") {
			w.text, w.outside = w.text+gap()+"last: 'x'\n", append(w.outside, "last: 'x'")
		}
		return w.saved(t)
	})
}

func TestYAMLProperties(t *testing.T) { testProperties(t, YAML, extensions, yamlFiles()) }

func FuzzYAML(f *testing.F) { fuzz(f, YAML, extensions, "clients/*.yaml") }
