package launcher_test

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/schema"
)

// written returns a spec's entry as a client passes it on: the arguments after "run", and the variables.
func written(spec *launcher.Spec) (args []string, env map[string]string) {
	texts, variables := spec.Encode()
	for _, text := range texts[1:] {
		args = append(args, text.Fill(""))
	}
	env = map[string]string{}
	for name, text := range variables {
		env[name] = text.Fill("")
	}
	return args, env
}

func parse(args []string, env map[string]string) (*launcher.Spec, error) {
	return launcher.Parse(args, func(name string) (string, bool) { value, ok := env[name]; return value, ok })
}

// piece is a segment without what may differ after a round trip.
type piece struct {
	Kind     schema.Kind
	Value    string
	Fallback *string
}

// difference compares two specs, however their literal text is divided. It does not rely on Encode.
func difference(want, got *launcher.Spec) string {
	return cmp.Diff(want, got, cmpopts.IgnoreUnexported(schema.Launch{}, schema.Sandbox{}),
		cmp.FilterPath(func(p cmp.Path) bool { return p.String() != "Tools" }, cmpopts.EquateEmpty()),
		cmp.Transformer("Pieces", func(text *schema.Text) (pieces []piece) {
			if text != nil {
				pieces = []piece{{}}
			}
			for _, s := range text.GetSegments() {
				if s.Kind == schema.Kind_LITERAL {
					pieces[len(pieces)-1].Value += s.Value
				} else {
					pieces = append(pieces, piece{s.Kind, s.Value, s.Fallback}, piece{})
				}
			}
			return pieces
		}))
}

// awkward makes text out of what clients, flags and the format itself give a meaning to.
func awkward() *rapid.Generator[string] {
	part := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"$", "${", "${A}", "$A", "${env:A}", "${input:a}", "{", "}", "{env:A}", "{file:a}", "env:", "file:", "~", "~/", "%", "%41", "%A%",
		"@", "[", "]", "@[", "@[env:A]", "@[entry:1]", "@[text:", "|", ":", ",", "=", "-", "--", "--url=", `"`, `\`, " ", "\n", "A",
	}))
	return rapid.Map(rapid.SliceOfN(part, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
}

// hidden is in every sensitive segment.
const hidden = "MARKER"

func anyText() *rapid.Generator[*schema.Text] {
	segment := rapid.Custom(func(t *rapid.T) *schema.Segment {
		s := &schema.Segment{Kind: rapid.SampledFrom([]schema.Kind{schema.Kind_LITERAL, schema.Kind_ENV, schema.Kind_SECRET, schema.Kind_PATH}).Draw(t, "kind")}
		switch s.Value = awkward().Draw(t, "value"); s.Kind {
		case schema.Kind_PATH:
			s.Value = rapid.SampledFrom([]string{"home", "project"}).Draw(t, "folder")
		case schema.Kind_ENV:
			s.Value = rapid.SampledFrom([]string{"A", "b_1", "NPM_TOKEN"}).Draw(t, "variable")
			fallthrough
		case schema.Kind_SECRET:
			s.Fallback = rapid.Ptr(awkward(), true).Draw(t, "default")
		default:
			if s.Sensitive = rapid.Bool().Draw(t, "sensitive"); s.Sensitive {
				s.Value += hidden
			}
		}
		return s
	})
	return rapid.Map(rapid.SliceOfN(segment, 0, 3), func(segments []*schema.Segment) *schema.Text { return &schema.Text{Segments: segments} })
}

func anySpec(t *rapid.T) *launcher.Spec {
	texts := rapid.SliceOfN(anyText(), 0, 2)
	l := &schema.Launch{Transport: rapid.SampledFrom([]schema.Transport{schema.Transport_STDIO, schema.Transport_HTTP, schema.Transport_SSE}).Draw(t, "transport")}
	if l.Transport == schema.Transport_STDIO {
		l.Command, l.Args = anyText().Draw(t, "command"), texts.Draw(t, "args")
		l.Env = rapid.MapOfN(rapid.SampledFrom([]string{"A", "a", "NODE_OPTIONS", "MCPFORM_TEXT_1"}), anyText(), 0, 2).Draw(t, "env")
		l.MaxRestarts, l.Memory = rapid.Ptr(rapid.Uint32(), true).Draw(t, "restarts"), rapid.Uint64().Draw(t, "memory")
		if rapid.Bool().Draw(t, "has cwd") {
			l.Cwd = anyText().Draw(t, "cwd")
		}
		if rapid.Bool().Draw(t, "has sandbox") {
			l.Sandbox = &schema.Sandbox{ReadWrite: texts.Draw(t, "writable"), ReadOnly: texts.Draw(t, "readable")}
		}
	} else {
		l.Url = anyText().Draw(t, "url")
		l.Headers = rapid.MapOfN(rapid.SampledFrom([]string{"Authorization", "x-key", "X$A"}), anyText(), 0, 2).Draw(t, "headers")
	}
	spec := &launcher.Spec{
		Name: awkward().Draw(t, "name"), Config: awkward().Draw(t, "config"), Launch: l, Timeout: time.Duration(rapid.Int64Min(0).Draw(t, "timeout")),
		Scope: rapid.SampledFrom([]schema.Scope{schema.User, schema.Project, schema.Local}).Draw(t, "scope"),
	}
	if rapid.Bool().Draw(t, "has tools") {
		spec.Tools = append([]string{}, rapid.SliceOfN(awkward(), 0, 2).Draw(t, "tools")...)
	}
	return spec
}

// check runs a property with a fixed seed; -rapid.seed on the command line tries others.
func check(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		_ = flag.Set("rapid.seed", "1")
		_ = flag.Set("rapid.checks", "1000")
	}
	_ = flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, property)
}

func TestAnySpecSurvives(t *testing.T) {
	check(t, func(t *rapid.T) {
		spec := anySpec(t)
		args, env := written(spec)
		got, err := parse(args, env)
		if err != nil {
			t.Fatalf("%q: %v", args, err)
		}
		if diff := difference(spec, got); diff != "" {
			t.Fatalf("%q (-want +got):\n%s", args, diff)
		}
		// An approval is recorded for the one, and looked up for the other.
		if diff := cmp.Diff(spec.Canonical(), got.Canonical()); diff != "" {
			t.Fatalf("the canonical form changed:\n%s", diff)
		}
		if strings.Contains(strings.Join(args, " "), hidden) {
			t.Fatalf("sensitive text is in the arguments: %q", args)
		}
	})
}

func TestNoClientExpandsAnEntry(t *testing.T) {
	clients := client.Builtin()
	check(t, func(t *rapid.T) {
		args, env := written(anySpec(t))
		for _, word := range slices.AppendSeq(args, maps.Values(env)) {
			if strings.Contains(word, "$") || strings.HasPrefix(word, "~") {
				t.Fatalf("some client would expand %q", word)
			}
			for _, c := range clients {
				for _, file := range c.Files {
					spelling := file.Shape.Spelling
					if spelling.References(word) != nil || slices.ContainsFunc(spelling.Mangles, func(start string) bool { return strings.Contains(word, start) }) {
						t.Fatalf("%s would expand %q", c.Title, word)
					}
				}
			}
		}
	})
}

// TestFormat1StaysReadable holds entries as they are in users' repositories. Never change them.
func TestFormat1StaysReadable(t *testing.T) {
	literal := schema.Literal
	reference := func(kind schema.Kind, name string, fallback *string) *schema.Text {
		return &schema.Text{Segments: []*schema.Segment{{Kind: kind, Value: name, Fallback: fallback}}}
	}
	env := map[string]string{
		"MCPFORM_ENV_TOKEN": "@[secret:bw://a/b]", "MCPFORM_TEXT_1": "--key=k", "MCPFORM_HEADER_X_API_KEY": "Key @[env:KEY|a%7Cb%5D]",
	}
	for line, want := range map[string]*launcher.Spec{
		"--format=1 --name=files --scope=project --config=apps/web --cwd=docs --sandbox --allow-path=@[path:project]/out --read-path=@[text:~]/notes " +
			"--max-restarts=0 --memory=536870912 --timeout=1m30s --tool=read --tool=a,b --env=TOKEN -- npx -y @[entry:1] @[text:%24]{A}": {
			Name: "files", Scope: schema.Project, Config: "apps/web", Tools: []string{"read", "a,b"}, Timeout: 90 * time.Second,
			Launch: &schema.Launch{
				Command: literal("npx"), Args: []*schema.Text{literal("-y"), literal("--key=k"), literal("${A}")}, Cwd: literal("docs"),
				Env: map[string]*schema.Text{"TOKEN": reference(schema.Kind_SECRET, "bw://a/b", nil)}, MaxRestarts: new(uint32(0)), Memory: 512 << 20,
				Sandbox: &schema.Sandbox{
					ReadWrite: []*schema.Text{schema.Join(reference(schema.Kind_PATH, "project", nil), literal("/out"))}, ReadOnly: []*schema.Text{literal("~/notes")},
				},
			},
		},
		"--format=1 --name=api --scope=user --no-tools --header=X-Api-Key --transport=sse --url=https://a.test/%20": {
			Name: "api", Scope: schema.User, Tools: []string{},
			Launch: &schema.Launch{
				Transport: schema.Transport_SSE, Url: literal("https://a.test/%20"),
				Headers: map[string]*schema.Text{"X-Api-Key": schema.Join(literal("Key "), reference(schema.Kind_ENV, "KEY", new("a|b]")))},
			},
		},
	} {
		got, err := parse(strings.Fields(line), env)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if diff := difference(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", line, diff)
		}
	}
}

// FuzzParse demands that whatever is read can be written, and then reads the same.
func FuzzParse(f *testing.F) {
	f.Add("--format=1\n--name=a\n--scope=user\n--env=A\n--tool=b\n--\nx\n@[entry:1]", "@[secret:a|b]")
	f.Add("--format=1\n--header=A\n--transport=sse\n--url=@[env:A]", "@[text:%24]")
	f.Add("--format=2", "")
	f.Add("--\n@[entry:1]", "@[entry:1]")
	f.Add("--\n@[env:%", "@[")
	f.Fuzz(func(t *testing.T, lines, value string) {
		spec, err := launcher.Parse(strings.Split(lines, "\n"), func(string) (string, bool) { return value, true })
		if err != nil {
			return
		}
		spec.Needs()
		spec.NeedsProject()
		args, env := written(spec)
		again, err := parse(args, env)
		if err != nil {
			t.Fatalf("%q: %v", args, err)
		}
		if diff := cmp.Diff(spec.Canonical(), again.Canonical()); diff != "" {
			t.Fatalf("%q:\n%s", args, diff)
		}
	})
}

func TestWithheld(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "BW_SESSION bw_session BW_PASSWORD BW_CLIENTID BW_CLIENTSECRET BWS_ACCESS_TOKEN OP_SESSION_me OP_CONNECT_TOKEN OP_SERVICE_ACCOUNT_TOKEN MCPFORM_SECRET_KEY",
		false: "PATH OPENAI_API_KEY OP_ACCOUNT GITHUB_TOKEN MCPFORM_KEYRING",
	} {
		for name := range strings.FieldsSeq(names) {
			if launcher.Withheld(name) != want {
				t.Errorf("Withheld(%s) is %t", name, !want)
			}
		}
	}
}
