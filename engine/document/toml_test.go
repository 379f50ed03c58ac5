package document

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"
)

var codexServers = []string{"mcp_servers"}

func TestTOMLLayout(t *testing.T) {
	const a, b, c = "[mcp_servers.a]\nx = 1\n", "[mcp_servers.b]\nx = 1\n", "[mcp_servers.c]\nx = 1\n"
	testLayouts(t, TOML, codexServers, []layoutCase{
		{"new file", "", `{"a":{"x":1},"b.c":{"p":"C:\\x","args":["\n"],"env":{"K":"v"}}}`, a + "\n[mcp_servers.\"b.c\"]\np = 'C:\\x'\nargs = [\"\\n\"]\nenv = { K = \"v\" }\n"},
		{"only a comment", "# hi", `{"a":{"x":1}}`, "# hi\n\n[mcp_servers.a]\nx = 1"},
		{"BOM and CRLF", BOM + "k = 1\r\n", `{"a":{"x":1}}`, BOM + "k = 1\r\n\r\n[mcp_servers.a]\r\nx = 1\r\n"},
		{"first of all", "# c\n" + c, `{"a":{"x":1},"b":{"x":1}}`, a + "\n" + b + "\n# c\n" + c},
		{"directive", "#:schema s\n" + c, `{"a":{"x":1}}`, "#:schema s\n\n" + a + c},
		{"between comments", a + "# y = 2\n\n# c\n" + c, `{"b":{"x":1}}`, a + "# y = 2\n\n" + b + "\n# c\n" + c},
		{"indented", "  [mcp_servers.a]\n    x = 1\n", `{"b":{"x":1}}`, "  [mcp_servers.a]\n    x = 1\n\n  [mcp_servers.b]\n    x = 1\n"},
		{"top entries go", a + "\n" + b + "\n" + c, `{"a":null,"b":null}`, c},
		{"scattered", a + "\n# t\n[t]\n\n[mcp_servers.a.env]\nK = 1\n\n[[mcp_servers.a.l]]\n\n" + b, `{"a":null}`, "# t\n[t]\n\n" + b},
		{"field and entry at one place", a, `{"a":{"x":1,"y":2},"b":{"x":1}}`, a + "y = 2\n\n" + b},
		{"only what differs", "[mcp_servers.a]\nn = 90.0 # why\nx = 1 # one\nl = [\n  1,\n]\n", `{"a":{"n":90,"x":2,"l":[1,2]}}`, "[mcp_servers.a]\nn = 90.0 # why\nx = 2 # one\nl = [\n  1,\n  2,\n]\n"},
		{"only a sub-table", "[mcp_servers.a.env]\nK = 1\n", `{"a":{"x":1,"env":{"K":1}}}`, a + "\n[mcp_servers.a.env]\nK = 1\n"},
		{"dotted", "[mcp_servers]\na.x = 1\nb.x = 1\na.e.k = 1\n", `{"a":{"x":1,"y":2,"e":{}}}`, "[mcp_servers]\na.x = 1\na.y = 2\nb.x = 1\na.e = {}\n"},
		{"inline", "mcp_servers = { b.x = 1, c = {}, b.y = 2 }", `{"a":{"x":1},"b":null,"c":{"x":1}}`, "mcp_servers = { a = { x = 1 }, c = { x = 1 } }"},
		{"TOML 1.1", "mcp_servers = {\n  a = {}, # one\n}\n", `{"b":{"x":1}}`, "mcp_servers = {\n  a = {}, # one\n  b = { x = 1 },\n}\n"},
	})
}

func TestTOMLValues(t *testing.T) {
	testValues(t, TOML, "n = [1_000, 0x10, 0o7, 0b11, +1, 90.0, +1_0e-2, -inf, nan, 1979-05-27]\n[[l]]\n[[l.m]]\nx = 1\n[[l]]",
		`{"n":[1000,16,7,3,1,90.0,10e-2,"-inf","nan","1979-05-27"],"l":[{"m":[{"x":1}]},{}]}`)
}

func TestTOMLFaults(t *testing.T) {
	testFaults(t, TOML, map[string]string{
		"k = 1\nj = SECRET":                    "2:5: it is not valid TOML",
		`k = "C:\SECRET"`:                      "backslash",
		"k = 1\nk = 'SECRET'":                  `2:1: "k" is already defined`,
		"[a]\n[b]\n[a]":                        "3:2:",
		"a.b = 1\n[a]":                         "already defined",
		"a = {}\n[a.b]":                        "already defined",
		"a = [{ b = 1, b = 2 }]":               "already defined",
		"[[a]]\n[a]":                           "already defined",
		"k = 1979-13-45":                       "1:5:",
		"k = 99999999999999999999":             "1:5:",
		"k = 1\n<<<<<<< HEAD\n":                "2:1: it holds git's conflict markers",
		"k = " + strings.Repeat("[", 1e6):      "limit of 200",
		strings.Repeat("k.", 1e4) + "k = 1":    "limit of 200",
		"[" + strings.Repeat("k.", 1e4) + "k]": "limit of 200",
	})
	testRefusal(t, TOML, "", Edit{Table: codexServers, Name: "a", Value: value(t, `{"env":{"K":null}}`)}, "env.K is null")
}

func TestTOMLResolve(t *testing.T) {
	data := "k = 1\n\n<<<<<<< HEAD\n[mcp_servers.b]\n=======\n[mcp_servers.a]\n>>>>>>> topic\nx = 1\n"
	got, err := Resolve(TOML, []byte(data), [][]string{codexServers}, func(int, string) bool { return false })
	if want := "k = 1\n\n[mcp_servers.a]\nx = 1\n\n[mcp_servers.b]\nx = 1\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

// tomlPairs writes an object as pairs, some of them with dotted keys.
func tomlPairs(t *rapid.T, prefix string, object Object) (pairs []string) {
	for _, m := range object {
		if inner, _ := m.Value.(Object); len(inner) > 0 && rapid.Bool().Draw(t, "dotted") {
			pairs = append(pairs, tomlPairs(t, prefix+tomlName(m.Key)+".", inner)...)
		} else {
			pairs = append(pairs, prefix+tomlName(m.Key)+" = "+tomlValue(m.Value))
		}
	}
	return pairs
}

func tomlFiles() *rapid.Generator[*written] {
	return rapid.Custom(func(t *rapid.T) *written {
		w := &written{entries: map[string][]string{}}
		gap := func() string {
			if rapid.Bool().Draw(t, "comment") {
				return rapid.SampledFrom([]string{"", "\n"}).Draw(t, "blank") + "#" + w.comment() + "\n"
			}
			return rapid.SampledFrom([]string{"", "\n", "\n\n"}).Draw(t, "gap")
		}
		inline := rapid.IntRange(0, 3).Draw(t, "inline") == 0
		var pairs, sections []string
		for _, name := range rapid.SliceOfNDistinct(keys, 0, 5, rapid.ID).Draw(t, "names") {
			entry := objects(2).Draw(t, "entry")
			if inline || rapid.IntRange(0, 2).Draw(t, "form") == 0 {
				w.entries[name] = tomlPairs(t, "", Object{{name, entry}})
				pairs = append(pairs, w.entries[name]...)
				continue
			}
			section := func(path string, members Object) {
				w.entries[name] = append(w.entries[name], strings.Join(append([]string{"[mcp_servers." + path + "]"}, tomlPairs(t, "", members)...), "\n"))
			}
			for _, m := range entry {
				if inner, ok := m.Value.(Object); ok && rapid.Bool().Draw(t, "sub-table") {
					section(tomlName(name)+"."+tomlName(m.Key), inner)
					entry = entry.Without(m.Key)
				}
			}
			if len(entry) > 0 || w.entries[name] == nil {
				section(tomlName(name), entry)
			}
			sections = append(sections, w.entries[name]...)
		}
		pairs = rapid.Permutation(pairs).Draw(t, "pairs")
		switch {
		case inline:
			comma := rapid.SampledFrom([]string{", ", ",\n  ", ", # }\n"}).Draw(t, "comma")
			w.text = "mcp_servers = { " + strings.Join(pairs, comma) + " }\n"
		case len(pairs) > 0 && rapid.Bool().Draw(t, "at the root"):
			w.text = "mcp_servers." + strings.Join(pairs, "\nmcp_servers.") + "\n"
		case len(pairs) > 0:
			sections = append(sections, "[mcp_servers]\n"+strings.Join(pairs, "\n"))
		}
		other := "[other]\ns = '''\n[mcp_servers.a]\n'''"
		w.outside = append(w.outside, other)
		for _, section := range rapid.Permutation(append(sections, other)).Draw(t, "sections") {
			w.text += gap() + section + "\n"
		}
		return w.saved(t)
	})
}

func TestTOMLProperties(t *testing.T) { testProperties(t, TOML, codexServers, tomlFiles()) }

func FuzzTOML(f *testing.F) { fuzz(f, TOML, codexServers, "clients/*.toml") }

// FuzzTOMLValidity holds the scanner's check of keys against the library's decoder.
func FuzzTOMLValidity(f *testing.F) {
	f.Add("a.b = 1\n[c.d]\n[c]\ne.f = { g = [0x1, 1.0] }\n[[h]]\n[h.i]\n[[h]]\n[a.j]\n")
	f.Fuzz(func(t *testing.T, text string) {
		var decoded map[string]any
		_, err := Parse(TOML, []byte(text))
		if want := toml.Unmarshal([]byte(strings.TrimPrefix(text, BOM)), &decoded); (err == nil) != (want == nil) && len(text) < MaxDepth {
			t.Fatalf("%q: got %v, want %v", text, err, want)
		}
	})
}
