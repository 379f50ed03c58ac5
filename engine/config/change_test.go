package config

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"pgregory.net/rapid"

	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// withLimits is a provider with a nested block.
type withLimits struct{ inProcess }

func (withLimits) Describe(name string) (*schema.Provider, error) {
	p, err := inProcess{}.Describe(name)
	p.Attributes = append(p.Attributes, &schema.Attribute{Name: "cwd"}, &schema.Attribute{Name: "limits", Type: schema.Type_BLOCK, Attributes: []*schema.Attribute{
		{Name: "memory"}, {Name: "cpus", Type: schema.Type_NUMBER},
	}})
	return p, err
}

type fataler interface{ Fatalf(string, ...any) }

// serverIn evaluates a folder, and returns its server "a" with an editor.
func serverIn(t fataler, dir string) (*Server, *Editor) {
	options := Options{Dir: dir, Global: true, Home: "/home/", Clients: []string{"claude-code"}, Masker: &mask.Masker{}, Display: filepath.Base}
	c, diags := Parse(options)
	declared, more := c.Evaluate(Inputs{Scopes: schema.Scopes, Providers: withLimits{}, LookupEnv: func(string) (string, bool) { return "", false }})
	if err := append(diags, more...).Err(); err != nil {
		t.Fatalf("%v in\n%s", err, c.files[MainFile].Text)
	}
	editor, _ := Edit(options)
	return declared.Servers[slices.IndexFunc(declared.Servers, func(s *Server) bool { return s.Name == "a" })], editor
}

func changeIn(t fataler, dir string, changes ...Change) error {
	server, editor := serverIn(t, dir)
	provider, _ := withLimits{}.Describe("")
	err := editor.Change(server, provider.Attributes, changes, func(_, _ string, _ int, text *schema.Text) *schema.Text { return text })
	if err == nil {
		_, err = editor.Save()
	}
	return err
}

func store(t fataler, dir string, data []byte) {
	if err := os.WriteFile(filepath.Join(dir, MainFile), data, 0o600); err != nil {
		t.Fatalf("%v", err)
	}
}

func stored(dir string) []byte {
	data, _ := os.ReadFile(filepath.Join(dir, MainFile))
	return data
}

// valuesOf flattens what a server evaluates to.
func valuesOf(s *Server) map[string]string {
	out := map[string]string{}
	put := func(path string, text *schema.Text) {
		if text != nil {
			out[path] = distinct(text)
		}
	}
	put("command", s.values.Text("command"))
	put("cwd", s.values.Text("cwd"))
	put("limits.memory", s.values.Value("limits", "memory").GetText())
	if cpus := s.values.Value("limits", "cpus"); cpus != nil {
		put("limits.cpus", schema.Literal(fmt.Sprint(cpus.Number)))
	}
	for i, text := range s.values.List("args") {
		put(fmt.Sprint("args ", i), text)
	}
	for key, text := range s.values.Map("env") {
		put("env "+key, text)
	}
	return out
}

// distinct spells a text so that no literal looks like a reference.
func distinct(text *schema.Text) (out string) {
	for _, s := range text.Segments {
		switch s.Kind {
		case schema.Kind_LITERAL:
			out += s.Value
		case schema.Kind_PATH:
			out += "/" + s.Value + "/"
		default:
			out += fmt.Sprintf("\x00%v %q %v %q\x00", s.Kind, s.Value, s.Fallback != nil, s.GetFallback())
		}
	}
	return out
}

// messyBlock draws a block in any layout. Each comment has a number, and the name of what it is inside of.
func messyBlock(t *rapid.T) string {
	count := 0
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "layout") }
	gap := func(owner string, choices ...string) string {
		count++
		return strings.ReplaceAll(pick(choices...), "@", fmt.Sprintf("note%d-%s", count, owner))
	}
	value := func() string {
		return pick(`"x"`, `"y]}"`, `"# not, a comment"`, `env("A")`, `"Bearer ${secret("s", "d")}"`, `"$${B}/b"`, `"${path.home}/é"`, `literal("$${C}")`, `"--token"`, `"hunter2-1"`, `"hunter2-2"`)
	}
	join := func(owner, open, closer string, items []string, separators, last []string) string {
		text := open + gap(owner, "", " ", "\n", " # @\n    ", " /* @ */ ", "\n\n  // @\n\t")
		for i, item := range items {
			if i == len(items)-1 {
				separators = last
			}
			text += item + gap(owner, separators...)
		}
		return text + closer
	}
	var args, env []string
	for i := range rapid.IntRange(0, 4).Draw(t, "args") {
		args = append(args, value())
		if i > 0 {
			env = append(env, pick("K%d = ", `"K%d": `, "K%d   =")+value())
			env[i-1] = strings.Replace(env[i-1], "%d", fmt.Sprint(i), 1)
		}
	}
	commas := []string{",", ", ", ",\n    ", ", # @\n    ", " /* @ */ , ", ", /* @\n */ ", ",\n\n    # @\n    "}
	ends := []string{"", " ", "\n  ", " # @\n  "}
	parts := []string{
		"cwd=" + value(),
		"args = " + join("args", "[", "]", args, append(commas, "\n  , ", " # @\n  , "), append(ends, commas...)),
		"env = " + join("env", "{", "}", env, append(commas, "\n    ", " // @\n"), append(ends, commas...)),
		gap("limits", "limits {}", `limits { memory = "1g" }`, "limits { /* @ */ cpus = 2 }", "limits { # @\n\tcpus = 2\n\tmemory = \"1g\"\n  }"),
	}
	parts = rapid.Permutation(parts).Draw(t, "order")[:rapid.IntRange(0, 4).Draw(t, "parts")]
	parts = append(parts, "command = "+value())
	if len(parts) == 1 && rapid.Bool().Draw(t, "one line") {
		return `server "stdio" "a" {` + gap("", "", " ", " /* @ */ ") + parts[0] + gap("", "", " ", " /* @\n */ ") + "}"
	}
	text := `server "stdio" "a" {` + gap("", "\n", " # @\n")
	for _, part := range rapid.Permutation(parts).Draw(t, "order") {
		text += gap("", "  ", "\t", "", "\n  ", "  # @\n  ", "  /* @ */ ") + part + gap("", "\n", "  \n", " # @\n", " /* @\n*/\n")
	}
	return text + gap("", "}", "  # @\n}", "/* @ */ }")
}

func anyWord(t *rapid.T) Word {
	text := func() string { return awkward().Draw(t, "text") }
	switch kind := rapid.SampledFrom([]string{KindText, KindText, "env", "secret", "path"}).Draw(t, "kind"); {
	case kind == KindText:
		return Word{Kind: kind, Text: text()}
	case kind == "path" || rapid.Bool().Draw(t, "no default"):
		return Word{Kind: kind, Text: "home", Prefix: text(), Suffix: text()}
	default:
		return Word{Kind: kind, Text: "NAME", Default: new(text())}
	}
}

// anyChange draws a change, and makes it in the model too.
func anyChange(t *rapid.T, form *Form, model map[string]string) Change {
	drop := func(prefix string) {
		maps.DeleteFunc(model, func(path, _ string) bool { return strings.HasPrefix(path, prefix) })
	}
	word := func(path string) Word {
		w := anyWord(t)
		text, err := w.Segments()
		if err != nil {
			t.Skip(err)
		}
		model[path] = distinct(text)
		return w
	}
	c := Change{Path: rapid.SampledFrom([]string{"command", "cwd", "args", "args", "env", "env", "env", "limits", "limits.memory", "limits.cpus"}).Draw(t, "path")}
	if c.Path == "env" {
		c.Key = rapid.SampledFrom([]string{"", "K1", "K2", "K3", "for", "a.b", "A_LONGER_NAME"}).Draw(t, "key")
	}
	switch c.Unset = c.Path == "limits" || c.Path != "command" && rapid.IntRange(0, 3).Draw(t, "unset") == 0; {
	case c.Unset:
		drop(strings.TrimSpace(c.Path + " " + c.Key))
	case c.Path == "limits.cpus":
		c.Value, model[c.Path] = &Word{Text: "0.50"}, "0.5"
	case c.Path == "env" && c.Key == "":
		drop("env")
		c.Map = map[string]Word{"K2": word("env K2"), "N": word("env N")}
	case c.Path == "args":
		var old []Word
		if i := slices.IndexFunc(form.Fields, func(f Field) bool { return f.Path == "args" }); i >= 0 {
			old = form.Fields[i].List
		}
		was := maps.Clone(model)
		drop("args")
		c.List = []Word{}
		for i, from := range rapid.SliceOfN(rapid.IntRange(-1, len(old)-1), 0, 5).Draw(t, "items") {
			if path := fmt.Sprint("args ", i); from < 0 {
				c.List = append(c.List, word(path))
			} else {
				c.List, model[path] = append(c.List, old[from]), was[fmt.Sprint("args ", from)]
			}
		}
	default:
		c.Value = new(word(strings.TrimSpace(c.Path + " " + c.Key)))
	}
	return c
}

func TestChangesKeepEverythingElse(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		_ = flag.Set("rapid.seed", "1")
		_ = flag.Set("rapid.checks", "300")
	}
	_ = flag.Set("rapid.nofailfile", "true")
	const head, tail = "# première\r\nserver  \"stdio\" \"before\" { command=\"a\" }\n\n", " # end\n\r\nlocals {\n\tx=1\r\n}"
	dir, comment := t.TempDir(), regexp.MustCompile(`note\d+-\w*`)
	rapid.Check(t, func(t *rapid.T) {
		mark := rapid.SampledFrom([]string{"", "\xef\xbb", "\xff\xfe", "\xfe\xff"}).Draw(t, "encoding")
		encode := func(text string) []byte {
			if mark == "" {
				return []byte(text)
			}
			data, _ := encodings[mark].NewEncoder().Bytes([]byte(text))
			return data
		}
		store(t, dir, encode(head+strings.ReplaceAll(messyBlock(t), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))+tail))
		for range 3 {
			server, _ := serverIn(t, dir)
			before, was, model, form := stored(dir), string(server.config.source(server.block)), valuesOf(server), server.Form()

			var echo []Change
			for _, f := range form.Fields {
				echo = append(echo, Change{Path: f.Path, FieldValue: f.FieldValue})
			}
			if err := changeIn(t, dir, echo...); err != nil || !bytes.Equal(before, stored(dir)) {
				t.Fatalf("sending the form back (%v) changed\n%s\nto\n%s", err, before, stored(dir))
			}

			c := anyChange(t, form, model)
			if err := changeIn(t, dir, c); err != nil {
				t.Fatalf("%+v: %v in\n%s", c, err, was)
			}
			changed, _ := serverIn(t, dir)
			is := string(changed.config.source(changed.block))
			fail := func(what string) { t.Fatalf("%+v: %s, from\n%s\nto\n%s", c, what, was, is) }
			if got := valuesOf(changed); !maps.Equal(got, model) {
				fail(fmt.Sprintf("got %q, want %q", got, model))
			}
			if !bytes.HasPrefix(stored(dir), encode(head)) || !bytes.HasSuffix(stored(dir), encode(tail)[len(encode("")):]) {
				fail("bytes outside the block have changed")
			}
			for _, note := range comment.FindAllString(was, -1) {
				if !strings.Contains(is, note) && (!c.Unset || c.Key != "" || !strings.HasSuffix(note, "-"+c.Path)) {
					fail(note + " is lost")
				}
			}
			for name, a := range server.block.Body.Attributes {
				if source := a.SrcRange.SliceBytes(server.config.files[MainFile].Text); name != c.Path && !strings.Contains(is, string(source)) {
					fail(name + " has changed")
				}
			}
		}
	})
}

func TestAdditionsAreLaidOutAndComeOutAgain(t *testing.T) {
	const original = `server "stdio" "a" {
  command = "npx" # the runner
  args = [
    "-y", # yes
    "files",
  ]

  env = {
    LEVEL = "info"
  }
}
`
	text := func(s string) FieldValue { return FieldValue{Value: &Word{Text: s}} }
	changes := []Change{
		{Path: "env", Key: "A", FieldValue: text("1")}, {Path: "env", Key: "MUCH_LONGER", FieldValue: text("${HOME}")},
		{Path: "limits.memory", FieldValue: text("1g")}, {Path: "limits.cpus", FieldValue: text("2")}, {Path: "timeout", FieldValue: text("90s")},
		{Path: "tools", FieldValue: FieldValue{List: []Word{{Text: "read"}, {Text: "write"}}}}, {Path: "description", FieldValue: text(`"x" %{y}`)},
	}
	const want = `server "stdio" "a" {
  command = "npx" # the runner
  args = [
    "-y", # yes
    "files",
  ]

  env = {
    LEVEL = "info"
    A     = "1"

    MUCH_LONGER = literal("$${HOME}")
  }
  timeout = "90s"
  tools   = ["read", "write"]

  description = "\"x\" %%{y}"

  limits {
    memory = "1g"
    cpus   = 2
  }
}
`
	dir := t.TempDir()
	store(t, dir, []byte(original))
	if err := changeIn(t, dir, changes...); err != nil || string(stored(dir)) != want || string(hclwrite.Format([]byte(want))) != want {
		t.Fatalf("%v, with\n%s", err, stored(dir))
	}
	for _, c := range changes {
		if err := changeIn(t, dir, Change{Path: c.Path, Key: c.Key, Unset: true}); err != nil {
			t.Fatal(err)
		}
	}
	if string(stored(dir)) != original {
		t.Fatalf("got\n%s", stored(dir))
	}
}
