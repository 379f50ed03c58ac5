package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestCommandReference keeps the second half of docs/commands.md the same as --help.
// Run it with UPDATE_DOCS=1 to rewrite the page.
func TestCommandReference(t *testing.T) {
	const page, marker = "../../docs/commands.md", "<!-- The rest is generated: UPDATE_DOCS=1 go test ./cmd/mcpform -run CommandReference -->\n"
	var reference strings.Builder
	for _, c := range append([]*cobra.Command{(&app{}).root("")}, ownCommands()...) {
		text := c.Long
		if text == "" {
			text = c.Short + "."
		}
		flags := c.LocalNonPersistentFlags().FlagUsages()
		if !c.HasParent() {
			flags = c.PersistentFlags().FlagUsages()
		}
		fmt.Fprintf(&reference, "\n## %s\n\n```text\n%s\n\n%s\n", strings.TrimSuffix(c.UseLine(), " [flags]"), text, c.Example)
		if flags != "" {
			fmt.Fprintf(&reference, "\n%s", flags)
		}
		reference.WriteString("```\n")
	}

	old, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	head, _, _ := strings.Cut(string(old), marker)
	want := head + marker + reference.String()
	if os.Getenv("UPDATE_DOCS") != "" {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(old) != want {
		t.Errorf("%s is out of date: see the comment in it", page)
	}
}
