package secret

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
)

// onePassword reads op://VAULT/ITEM/[SECTION/]FIELD. With that prefix, a reference cannot be taken for a flag.
func (r *Resolver) onePassword(ctx context.Context, reference string) (string, error) {
	if parts := strings.Split(strings.TrimPrefix(reference, "op://"), "/"); len(parts) < 3 || slices.Contains(parts, "") {
		return "", diag.New(fmt.Sprintf("%q does not name a vault, an item and a field", reference), "Write op://VAULT/ITEM/FIELD.")
	}
	a, err := r.ask(ctx, vault{
		program: "op", product: "1Password", own: []string{"OP_"},
		install: "Install it: https://developer.1password.com/docs/cli/get-started/",
	}, "read", "--no-newline", reference)
	if err != nil || !a.failed {
		return string(a.stdout), err
	}
	summary := fmt.Sprintf("1Password cannot read %s: %s", reference, a.complaint)
	// A vault that is not found may be in another account, so it is not known that the secret does not exist.
	if strings.Contains(a.complaint, "isn't an item") || strings.Contains(a.complaint, "does not have a field") {
		return "", notFound(summary, "Copy the secret reference from the item in 1Password.")
	}
	return "", diag.New(summary, "Unlock 1Password and run `op signin`, or set OP_SERVICE_ACCOUNT_TOKEN. Check the reference with `op read`.")
}
