package process

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBatchFileGetsText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b")
	_ = os.Mkdir(dir, 0o700)
	for name, text := range map[string]string{"npx": "#!/bin/sh\n", "npx.cmd": `@"` + server()[0] + `" ` + serverArgument + " show %*\r\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, word := range []string{"-y", "", "a b", "a&b|c>d^e", `c:\d\`, "!VALUE!", "%VALUE%"} {
		got := outputOf(t, Spec{Argv: []string{"npx", word}, Env: []string{"Path=" + dir, "VALUE=v"}})
		if want := `["` + strings.ReplaceAll(word, `\`, `\\`) + `"]`; !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSandboxIsRefused(t *testing.T) {
	_, err := Start(Spec{Argv: server("echo"), Sandbox: &Sandbox{}})
	wantError(t, err, "Docker")
}
