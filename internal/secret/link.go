package secret

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
)

const maxLink = 2000

// checkLink refuses a link to anything but a source outside the store, so that links never form a chain.
func checkLink(link, value string) error {
	source, err := launcher.Source(link)
	switch {
	case value != "":
		return diag.New("a secret has a value or a link, and not both", "Leave one of them out.")
	case len(link) > maxLink:
		return diag.New(fmt.Sprintf("a link may have %d bytes, and this is longer", maxLink), "Give the reference, and not the value.")
	case err != nil, source == "store", !utf8.ValidString(link), strings.ContainsFunc(link, unicode.IsControl):
		// It is not repeated, since it may be the value itself.
		return diag.New("that is not a reference that a secret can be linked to", "Write bw://ITEM/FIELD, op://VAULT/ITEM/FIELD, dotenv:PATH#KEY or file:PATH.")
	}
	return nil
}

// stored returns the value of a name in the store, or of what it is linked to.
func (r *Resolver) stored(ctx context.Context, name string) (string, error) {
	value, item, err := r.Store.Get(r.Repository, name)
	if err != nil || item.Link == "" {
		return value, err
	}
	value, err = r.Resolve(ctx, item.Link)
	if list, explained := errors.AsType[diag.List](err); explained {
		list[0].Summary = fmt.Sprintf("the secret %q is linked to %s, but %s", name, item.Link, list[0].Summary)
	}
	return value, err
}

// Target returns what a reference is linked to, or else the reference itself. It runs no vault's program.
func (r *Resolver) Target(reference string) string {
	if !ValidName(reference) {
		return reference
	}
	_, item, _ := r.Store.Get(r.Repository, reference) // Resolve reports what is wrong.
	return cmp.Or(item.Link, reference)
}

// VaultItem is what may be shown of an item in a vault.
type VaultItem struct {
	ID, Name string
	// Fields names those that have a value, and that a reference can reach.
	Fields []string
}

// Reference returns the reference to one of the item's fields. It has the id, which outlasts a change of name.
func (i VaultItem) Reference(field string) string { return "bw://" + i.ID + "/" + field }

// SearchBitwarden describes the items that Bitwarden finds for some words.
func (r *Resolver) SearchBitwarden(ctx context.Context, words string) ([]VaultItem, error) {
	// Leading dashes would make a flag of them.
	if words = strings.TrimLeft(words, "- \t"); words == "" {
		return nil, nil
	}
	a, err := r.ask(ctx, bitwardenProgram(), "list", "items", "--search", words, "--nointeraction")
	if err != nil {
		return nil, err
	}
	var items []bitwardenItem
	if a.failed || json.Unmarshal(a.stdout, &items) != nil {
		return nil, bitwardenFailure(a, "start mcpform again with the BW_SESSION that it prints in its environment.")
	}
	found := make([]VaultItem, len(items))
	for i, item := range items {
		names := []string{"password", "username", "notes", "uri"}
		for _, field := range item.Fields {
			if field.Name != "" && !strings.Contains(field.Name, "/") && !slices.Contains(names, field.Name) {
				names = append(names, field.Name)
			}
		}
		found[i] = VaultItem{item.ID, item.Name, slices.DeleteFunc(names, func(name string) bool {
			value, _ := item.field(name)
			return value == ""
		})}
	}
	return found, nil
}
