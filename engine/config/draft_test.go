package config

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// inProcess stands in for the stdio provider.
type inProcess struct{}

func (inProcess) Program(string) string { return "" }

func (inProcess) Describe(string) (*schema.Provider, error) {
	return &schema.Provider{Name: "stdio", Attributes: []*schema.Attribute{
		{Name: "command"}, {Name: "args", Type: schema.Type_LIST}, {Name: "env", Type: schema.Type_MAP},
	}}, nil
}

func (inProcess) Render(servers []*schema.Server) (results []*schema.Result, _ error) {
	for _, s := range servers {
		launch := &schema.Launch{Command: s.Text("command"), Args: s.List("args"), Env: s.Map("env")}
		results = append(results, &schema.Result{Launch: launch})
	}
	return results, nil
}

// awkward draws texts from the pieces that mean something to HCL or to a client. Import refuses one that is not composed.
func awkward() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.StringN(0, 2, -1), rapid.SampledFrom([]string{
		"$", "%", "{", "}", "${", "%{", "$$", "%%", "$${", "${A}", "${A:-", "${env:A}", "~", `"`, `\`, `\n`, "\n", "\r\n", "\t", "for", "null", "#", "/*", "\uFEFF", "é",
	}))
	return rapid.Map(rapid.SliceOfN(piece, 0, 5), func(pieces []string) string { return strings.Join(pieces, "") }).
		Filter(func(text string) bool { return norm.NFC.IsNormalString(text) && !strings.Contains(text, "\x00") })
}

// TestAnyTextSurvives takes an entry to HCL and back.
func TestAnyTextSurvives(t *testing.T) {
	seed := flag.Lookup("rapid.seed")
	if seed.Value.String() == seed.DefValue { // -rapid.seed on the command line tries others.
		_ = flag.Set("rapid.seed", "1")
		_ = flag.Set("rapid.checks", "1000")
	}
	_ = flag.Set("rapid.nofailfile", "true")
	dir, table := t.TempDir(), client.Builtin()
	shape := table.Find("claude-code").Files[schema.User].Shape
	rapid.Check(t, func(t *rapid.T) {
		text := func(label string) string { return awkward().Draw(t, label) }
		variable := rapid.SampledFrom([]string{"for", "null", "if", "A", "a.b", "1", "a-b"}).Draw(t, "variable")
		entry := document.Object{
			{Key: "type", Value: "stdio"},
			{Key: "command", Value: "x"},
			{Key: "args", Value: []any{text("arg")}},
			{Key: "env", Value: document.Object{{Key: variable, Value: text("value")}}},
			{Key: "extra", Value: document.Object{{Key: text("key"), Value: []any{text("item")}}}},
		}
		server := shape.Decode(entry, false)
		residue, ok := shape.Residue(server, entry)
		if !ok {
			t.Fatalf("%s cannot be imported", document.Compact(entry))
		}
		draft := &Draft{Name: "a", Scope: schema.User, Launch: server.Launch, Passthrough: map[string]document.Object{"claude-code": residue}}
		written := draft.HCL(schema.User)
		if err := os.WriteFile(filepath.Join(dir, MainFile), []byte(written), 0o600); err != nil {
			t.Fatal(err)
		}
		c, diags := Parse(Options{
			Dir: dir, Global: true, Clients: table.Names(), Masker: &mask.Masker{}, Display: filepath.Base,
			Allowed: func(string) bool { return true }, Ignored: func(string) bool { return false },
		})
		if diags.Failed() {
			t.Fatalf("%v in\n%s", diags, written)
		}
		declared, diags := c.Evaluate(Inputs{Scopes: schema.Scopes, Providers: inProcess{}, LookupEnv: func(string) (string, bool) { return "", false }})
		if diags.Failed() {
			t.Fatalf("%v in\n%s", diags, written)
		}
		back := shape.Encode(client.Server{Launch: declared.Servers[0].Launch, Passthrough: declared.Servers[0].Passthrough["claude-code"]})
		if len(back.Gaps) > 0 || !document.Equal(back.Value, entry) {
			t.Fatalf("got %s with gaps %v, want %s, from\n%s", document.Compact(back.Value), back.Gaps, document.Compact(entry), written)
		}
	})
}
