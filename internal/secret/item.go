package secret

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
)

// Item describes a stored secret.
type Item struct {
	Name string
	// Repository is empty for a global secret.
	Repository string
	// Type is api_key, token, password or certificate.
	Type string
	// Link is the reference that it stands for, if it has no value of its own.
	Link             string
	Created, Updated time.Time
}

const nameAdvice = "A name has only letters, digits and the signs _ . - /."

// ValidName reports whether a stored secret may have a name. With no colon, it is never taken for another kind of reference.
func ValidName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_.-/", r)
	})
}

func (i Item) check() error {
	switch {
	case !ValidName(i.Name):
		// It is not repeated, since it may be NAME=VALUE.
		return diag.New("that is not a name for a secret", nameAdvice)
	case !slices.Contains([]string{"api_key", "token", "password", "certificate"}, i.Type):
		return diag.New(fmt.Sprintf("%q is not a type of secret", i.Type), "Use api_key, token, password or certificate.")
	}
	return nil
}

// checkValue refuses what cannot be handed to a server.
func checkValue(name, value string) error {
	switch {
	case value == "":
		return diag.New(fmt.Sprintf("the secret %q is empty", name), "Give it a value.")
	case len(value) > MaxValue:
		return diag.New(fmt.Sprintf("the secret %q is over 1 MB", name), "Keep it in a file, and give the server the file's path.")
	case strings.Contains(value, "\x00"):
		return diag.New(fmt.Sprintf("the secret %q has a NUL byte", name), "No variable or header can hold one. Encode the value, as base64 for instance.")
	}
	return nil
}

// guessType goes by the name where that says something, and else by the value's shape.
func guessType(name, value string) string {
	named := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
	}
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) })
	}
	switch {
	case strings.Contains(value, "-----BEGIN "):
		return "certificate"
	case named("pass", "pwd"):
		return "password"
	case named("token", "jwt", "bearer"):
		return "token"
	case named("key"), begins("sk-", "sk_", "rk_", "AKIA", "AIza"):
		return "api_key"
	case named("cert"):
		return "certificate"
	case begins("ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xox", "eyJ", "npm_", "hf_", "Bearer "):
		return "token"
	case len(value) < 20, strings.ContainsAny(value, " @"):
		return "password"
	}
	return "api_key"
}

// Repository names a repository by its origin, which its clones share, and by its main checkout,
// which stays when the origin is added or renamed.
func Repository(origin, checkout string) string { return origin + "\x00" + checkout }

// Same reports whether two names are of one repository, or are both global.
func Same(a, b string) bool {
	originA, checkoutA, _ := strings.Cut(a, "\x00")
	originB, checkoutB, _ := strings.Cut(b, "\x00")
	return a == b || originA != "" && originA == originB || checkoutA != "" && checkoutA == checkoutB
}

// Checkout returns the folder of the repository that an item was set in, or "" for a global one.
func (i Item) Checkout() string { return i.Repository[strings.LastIndexByte(i.Repository, 0)+1:] }
