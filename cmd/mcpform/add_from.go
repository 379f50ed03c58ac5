package main

import (
	"errors"
	"os"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/catalog"
	"github.com/mcpform/mcpform/internal/workspace"
)

// install adds the flags of add --from, and returns what carries it out.
func (a *app) install(flags *planFlags) func(w *workspace.Workspace, name string) (*workspace.Edited, error) {
	var r workspace.Installing
	set := flags.command.Flags()
	id := set.String("from", "", "take it from a catalog, by its `ID` or ID@VERSION")
	set.StringVar(&r.Via, "via", "", "with --from: the package or remote to take, by the `NAME` that show gives it")
	values := set.StringArray("set", nil, "with --from: give an input, as `KEY=VALUE`")
	set.BoolVar(&r.SecretArgs, "secret-args", false, "with --from: let the entry put secrets in the server's arguments")
	catalogs := catalogFlags(flags.command)
	return func(w *workspace.Workspace, name string) (*workspace.Edited, error) {
		r.Selection, r.Name, r.Values = flags.request().Selection, name, map[string][]string{}
		for _, pair := range *values {
			key, value, ok := strings.Cut(pair, "=")
			if r.Values[key] = append(r.Values[key], value); !ok {
				return nil, diag.New("--set takes KEY=VALUE", "")
			}
		}
		entry, err := lookUp(w, *catalogs, *id)
		if err != nil {
			return nil, err
		}
		if entry.Status != "deleted" {
			a.diagnostics(entry.Diagnostics)
		}
		if interactive() {
			r.Ask = a.askInput
		}
		return w.Install(entry, r)
	}
}

// askInput asks for the values of an input until it has some, or can do without.
func (a *app) askInput(in *catalog.Input) (values []string, err error) {
	a.note("%s  %s", bold.of(in.Key), in.About())
	for {
		var value string
		if in.Secret {
			value, err = a.readSecret(in.Key)
		} else {
			a.prompt("Value of %s%s: ", in.Key, map[bool]string{true: " (another, or nothing)"}[values != nil])
			value, err = readLine(os.Stdin)
		}
		switch problem := in.Check(value); {
		case err != nil:
			return nil, errors.New("cancelled; nothing has been written")
		case value == "" && (values != nil || in.Default != nil):
			return values, nil
		case value == "" && in.Skippable:
			return []string{}, nil
		case value == "":
			a.note("It needs a value.")
		case problem != nil && !strings.Contains(value, "${"):
			a.note("%s.", problem)
		case in.Repeated:
			values = append(values, value)
		default:
			return []string{value}, nil
		}
	}
}
