package secret

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
)

// severalResults is how bw complains of a name that several items contain.
const severalResults = "More than one result"

// bitwardenItem is what is needed of an item's JSON.
type bitwardenItem struct {
	ID, Name, Notes string
	Login           struct {
		Username, Password string
		URIs               []struct{ URI string }
	}
	Fields []struct{ Name, Value string }
}

// bitwarden reads ITEM/FIELD. An item's name may have slashes, and a field's may not.
func (r *Resolver) bitwarden(ctx context.Context, reference string) (string, error) {
	at := strings.LastIndexByte(reference, '/')
	if at < 1 || at == len(reference)-1 {
		return "", diag.New(fmt.Sprintf("%q does not name an item and a field", "bw://"+reference), "Write bw://ITEM/FIELD, as in bw://github/password.")
	}
	name, field := reference[:at], reference[at+1:]
	if strings.HasPrefix(name, "-") {
		return "", diag.New(fmt.Sprintf("Bitwarden would take the name %q for a flag", name), "Name the item by its id.")
	}
	items, err := r.bitwardenSearch(ctx, name)
	if err != nil {
		return "", err
	}
	item, err := exactItem(name, items)
	if err != nil {
		return "", err
	}
	return item.field(field)
}

func bitwardenProgram() vault {
	return vault{
		program: "bw", product: "Bitwarden", own: []string{"BW_"},
		install: "Install it with `npm install -g @bitwarden/cli`.",
		dropped: []string{"BW_CLEANEXIT", "BW_RESPONSE", "BW_QUIET", "BW_RAW", "BW_PRETTY"},
	}
}

// bitwardenSearch returns the items that Bitwarden finds for a name or an id.
func (r *Resolver) bitwardenSearch(ctx context.Context, name string) ([]bitwardenItem, error) {
	bw := bitwardenProgram()
	items := make([]bitwardenItem, 1)
	var into any = &items[0]
	a, err := r.ask(ctx, bw, "get", "item", name, "--nointeraction")
	if err == nil && a.several {
		// One of them may have the very name.
		into = &items
		a, err = r.ask(ctx, bw, "list", "items", "--search", name, "--nointeraction")
	}
	if err != nil {
		return nil, err
	} else if !a.failed && json.Unmarshal(a.stdout, into) == nil {
		return items, nil
	}
	return nil, bitwardenFailure(a, "put the BW_SESSION that it prints in the environment of the client that starts the server.")
}

// bitwardenFailure explains an answer that has no items, and is nil if there simply are none. session says what to do with a new session.
func bitwardenFailure(a answer, session string) error {
	switch {
	case strings.Contains(a.complaint, "not logged in"):
		return diag.New("you are not logged in to Bitwarden", "Run `bw login`, and "+session)
	case strings.Contains(a.complaint, "Vault is locked"):
		return diag.New("the Bitwarden vault is locked", "Run `bw unlock`, and "+session)
	case !a.failed:
		return diag.New("Bitwarden's answer is not an item", "See whether `bw status` says that the vault is unlocked.")
	case strings.HasSuffix(a.complaint, "Not found."):
		return nil
	}
	return diag.New("Bitwarden failed: "+a.complaint, "See whether `bw status` works, and says that the vault is unlocked.")
}

// exactItem picks the item of a name or an id, since a search also finds those that merely contain it.
func exactItem(name string, found []bitwardenItem) (bitwardenItem, error) {
	var exact []bitwardenItem
	var ids, near []string
	for _, item := range found {
		if item.Name == name || strings.EqualFold(item.ID, name) {
			exact, ids = append(exact, item), append(ids, item.ID)
		} else if len(near) < 5 {
			near = append(near, fmt.Sprintf("%q", item.Name))
		}
	}
	switch {
	case len(exact) == 1:
		return exact[0], nil
	case len(exact) > 1:
		return bitwardenItem{}, diag.New(fmt.Sprintf("Bitwarden has %d items named %q", len(exact), name), "Name one by its id: "+strings.Join(ids, ", ")+".")
	case len(near) > 0:
		// This is more likely a slip than an absence, so no default hides it.
		return bitwardenItem{}, diag.New(fmt.Sprintf("Bitwarden has no item named exactly %q, only %s", name, strings.Join(near, ", ")), "Write the whole name, or the item's id.")
	}
	return bitwardenItem{}, notFound(fmt.Sprintf("Bitwarden has no item %q", name), "Check the name, or run `bw sync` if the item is new.")
}

// field returns a standard field, or a custom one, which also stands in for a standard one that is empty.
func (item bitwardenItem) field(name string) (string, error) {
	standard := map[string]string{"password": item.Login.Password, "username": item.Login.Username, "notes": item.Notes, "uri": ""}
	if len(item.Login.URIs) > 0 {
		standard["uri"] = item.Login.URIs[0].URI
	}
	value, isStandard := standard[name]
	names := []string{"password", "username", "notes", "uri"}
	var custom []string
	for _, field := range item.Fields {
		if names = append(names, field.Name); field.Name == name {
			custom = append(custom, field.Value)
		}
	}
	switch custom = slices.Compact(custom); {
	case value != "", isStandard && len(custom) == 0:
		return value, nil
	case len(custom) == 1:
		return custom[0], nil
	case len(custom) > 1:
		return "", diag.New(fmt.Sprintf("the Bitwarden item %q has several fields named %q", item.Name, name), "Rename all but one, and run `bw sync`.")
	}
	return "", notFound(fmt.Sprintf("the Bitwarden item %q has no field %q", item.Name, name),
		suggest(name, names, "Use password, username, notes, uri or a custom field's name, or run `bw sync` if the field is new."))
}
