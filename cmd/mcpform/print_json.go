package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
)

// json prints a result. An object of mcpform's own says its format_version; a json.RawMessage is another's, and stays as it is.
func (p *printer) json(value any) {
	text := indented(value)
	if _, foreign := value.(json.RawMessage); !foreign && !strings.Contains(text, "\n  \"format_version\":") && strings.HasPrefix(text, "{\n") {
		text = fmt.Sprintf("{\n  \"format_version\": %d,%s", plan.FormatVersion, text[1:])
	}
	_, _ = p.WriteString(text) // Flush reports a failure.
}

// standard prints JSON whose form is not mcpform's to add to, such as SARIF.
func (p *printer) standard(value any) { _, _ = p.WriteString(indented(value)) }

func indented(value any) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		panic(err) // Only mcpform's own types come here.
	}
	return escape(b.String(), "\n")
}

// alwaysJSON lets a command that prints nothing else take --json, which then gives its errors as JSON too.
func (a *app) alwaysJSON(command *cobra.Command) {
	a.flags(command)
	_ = command.Flags().MarkHidden("json")
}

// printJSON ends a command that has failed, or whose result is wanted as JSON.
func (a *app) printJSON(result any, err error) error {
	if err == nil {
		a.out.json(result)
	}
	return err
}

// partly ends a command that has printed its result, though some of its work may have failed.
func (a *app) partly(diags diag.List) error {
	if a.json = false; !diags.Failed() { // The result is the one JSON document.
		a.diagnostics(diags)
	}
	return diags.Err()
}

// each does one thing to each id, and goes on after a failure. done says what, as in "Removed", and key is its name in JSON.
func (a *app) each(done, key string, ids []string, do func(id string) (string, error)) error {
	succeeded, failed := []string{}, diag.List{}
	for _, id := range ids {
		id, err := do(id)
		if failed.Add(err); err == nil {
			succeeded = append(succeeded, id)
		}
	}
	a.did(done, key, succeeded, failed)
	return a.partly(failed)
}

// did prints the result of each.
func (a *app) did(done, key string, ids []string, failed diag.List) {
	if a.json {
		a.out.json(map[string]any{key: append([]string{}, ids...), "diagnostics": failed.Sorted()})
		return
	}
	for _, id := range ids {
		a.out.line("%s %s.", done, bold.of(id))
	}
}
