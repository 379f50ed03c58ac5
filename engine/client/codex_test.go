package client

import (
	"testing"

	"github.com/mcpform/mcpform/engine/document"
)

func TestCodexTrustInLowerCase(t *testing.T) {
	config, err := document.Parse(document.TOML, []byte(`projects.'c:\users\dev\shop'.trust_level = "trusted"`))
	if err != nil {
		t.Fatal(err)
	}
	read := func(string, document.Syntax) *document.Node { return config.Root }
	for system, want := range map[string]Trust{"windows": Trusted, "linux": Untrusted} {
		m := Machine{OS: system, Project: `C:\Users\Dev\Shop`, Main: `C:\Users\Dev\Shop`, Getenv: func(string) string { return "" }}
		if got := codex().Trust(m, read); got != want {
			t.Errorf("on %s: got %s, want %s", system, got, want)
		}
	}
}
