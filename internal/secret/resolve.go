package secret

import (
	"context"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/engine/diag"
)

// Resolver finds the values of one project's references. It is safe for concurrent use, and must not be copied.
type Resolver struct {
	Store      *Store
	Repository string
	// Project is the folder that relative paths start from.
	Project, Home string
	// Environ is the whole environment of the vaults' programs, and its PATH is where they are looked for.
	Environ []string

	// mu lets one vault's program run at a time, since each may ask the user for approval.
	mu      sync.Mutex
	answers map[string]answer
}

// Resolve returns the value of NAME, bw://ITEM/FIELD, op://VAULT/ITEM/FIELD, dotenv:PATH#KEY or file:PATH.
// The error matches ErrNotFound only if the secret is known not to exist.
func (r *Resolver) Resolve(ctx context.Context, reference string) (value string, err error) {
	switch scheme, rest, hasScheme := strings.Cut(reference, ":"); {
	case ValidName(reference):
		value, err = r.stored(ctx, reference)
	case strings.HasPrefix(reference, "bw://"):
		value, err = r.bitwarden(ctx, rest[len("//"):])
		err = diag.Bitwarden.Mark(err)
	case strings.HasPrefix(reference, "op://"):
		value, err = r.onePassword(ctx, reference)
	case hasScheme && scheme == "dotenv":
		value, err = r.dotenv(rest)
	case hasScheme && scheme == "file":
		value, err = r.file(rest)
	default:
		// It is not repeated, since it may be the value itself.
		err = diag.New("a secret's reference has no known form",
			"Write NAME, bw://ITEM/FIELD, op://VAULT/ITEM/FIELD, dotenv:PATH#KEY or file:PATH. "+nameAdvice)
	}
	if err == nil {
		err = checkValue(reference, value)
	}
	if err != nil {
		return "", err
	}
	return value, nil
}
