package document

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestClientSamples(t *testing.T) {
	entry := value(t, `{"command":"npx","args":["-y","a b"],"env":{"K":"${V}"}}`)
	for _, c := range []struct {
		file   string
		syntax Syntax
		key    string
	}{
		{"vscode-mcp.jsonc", JSONC, "servers"},
		{"zed-settings.jsonc", JSONC, "context_servers"},
		{"zed-settings-no-servers.jsonc", JSONC, "context_servers"},
		{"opencode.jsonc", JSONC, "mcp"},
		{"gemini-settings.jsonc", JSONC, "mcpServers"},
		{"claude-desktop-windows.json", JSON, "mcpServers"},
		{"copilot-mcp-config.json", JSON, "mcpServers"},
		{"cline-mcp-settings.json", JSON, "mcpServers"},
		{"codex-config.toml", TOML, "mcp_servers"},
		{"codex-config-inline.toml", TOML, "mcp_servers"},
		{"codex-config-toml11.toml", TOML, "mcp_servers"},
		{"goose-config.yaml", YAML, "extensions"},
	} {
		for _, name := range []string{"aaa", "other", "zzz"} {
			t.Run(c.file+"/"+name, func(t *testing.T) {
				original, table := sample(t, "clients/"+c.file), []string{c.key}
				added := edit(t, c.syntax, original, Edit{Table: table, Name: name, Value: entry})
				rest := original
				for _, b := range added {
					rest = bytes.TrimPrefix(rest, []byte{b})
				}
				if len(rest) > 0 {
					t.Errorf("adding did more than insert:\n%s", added)
				}
				got := edit(t, c.syntax, added, Edit{Table: table, Name: name, Remove: true})
				if strings.Contains(c.file, "no-servers") {
					got = edit(t, c.syntax, got, Edit{Name: c.key, Remove: true})
				}
				if !bytes.Equal(got, original) {
					t.Errorf("got\n%s", got)
				}
			})
		}
	}
}

func TestCodexSampleKeepsTheRest(t *testing.T) {
	original := string(sample(t, "clients/codex-config.toml"))
	doc, err := Parse(TOML, []byte(original))
	if err != nil {
		t.Fatal(err)
	}
	tracker := doc.Root.At("mcp_servers", "tracker").Value().(Object).With("url", "https://new.example.com").With("tool_timeout_sec", Number(90))
	got := edit(t, TOML, []byte(original), Edit{Table: codexServers, Name: "notes", Remove: true}, Edit{Table: codexServers, Name: "tracker", Value: tracker})
	notes := original[strings.Index(original, "[mcp_servers.notes]"):strings.Index(original, "\n[projects")]
	want := strings.NewReplacer(notes, "", "[mcp_servers.notes.env]\nNOTES_MODE = \"read-only\"\n", "", "tracker.example.com/mcp", "new.example.com").Replace(original)
	if string(got) != want {
		t.Errorf("got\n%s", got)
	}
}

func TestGeminiSampleGainsNoTrailingComma(t *testing.T) {
	got := edit(t, JSONC, sample(t, "clients/gemini-settings.jsonc"), Edit{Table: servers, Name: "weather", Remove: true})
	if bytes.Count(withoutComments(got, true), []byte(",")) != bytes.Count(withoutComments(bytes.ReplaceAll(got, []byte("}"), []byte("0}")), true), []byte(",")) {
		t.Errorf("got\n%s", got)
	}
}

// BenchmarkEdit parses a file and makes as many edits as it has entries: a third each of additions, updates and removals.
func BenchmarkEdit(b *testing.B) {
	for _, syntax := range []Syntax{TOML, JSONC, YAML} {
		for _, n := range []int{1000, 10000} {
			b.Run(fmt.Sprintf("%s/%d", syntax, n), func(b *testing.B) {
				var fill, edits []Edit
				for i := range n {
					name := fmt.Sprintf("s%05d", i)
					entry := Object{{"command", "npx"}, {"args", []any{"-y", name}}, {"env", Object{{"K", "v"}}}}
					fill = append(fill, Edit{Table: servers, Name: name, Value: entry})
					if i%3 == 0 {
						name += "x"
					}
					edits = append(edits, Edit{Table: servers, Name: name, Value: entry.With("command", "uvx"), Remove: i%3 == 1})
				}
				data := edit(b, syntax, nil, fill...)
				for b.Loop() {
					edit(b, syntax, data, edits...)
				}
			})
		}
	}
}
