package policy

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpform/mcpform/schema"
)

func TestGlobIsARegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[ab*]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab]{0,8}`).Draw(t, "text")
		if want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(text); glob(pattern, text) != want {
			t.Fatalf("want %v", want)
		}
	})
}

// What a pattern allows, net/url finds under the pattern's host and path.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"https://a.example.com/team/x", "https://u:p@a.example.com.:443/team/%2e%2e/x?a#b", `https://evil.com\@a.example.com/team/`} {
		f.Add(seed)
	}
	p := Policy{Allow: list(f, URLs, "https://*.example.com/team/*")}
	f.Fuzz(func(t *testing.T, written string) {
		u, err := url.Parse(written)
		if !passes(p, &schema.Launch{Url: schema.Literal(written)}) || err != nil {
			return
		}
		host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
		if u.Scheme != "https" || !strings.HasSuffix(host, ".example.com") || !strings.HasPrefix(path.Clean(u.Path)+"/", "/team/") {
			t.Fatalf("%q passes", written)
		}
	})
}

// Whatever a pattern allows, it also denies; and nothing panics.
func FuzzPattern(f *testing.F) {
	f.Add(uint8(0), "npx -y @acme/* *", "npx -y @acme/a b")
	f.Add(uint8(0), "npx a@^1", "npx a@1.2.3")
	f.Add(uint8(0), "mcpform *", "mcpform run --format=1 -- sh -c docker+run+a")
	f.Add(uint8(1), "https://*.a.com:*/x*", "https://b.a.com:1/x")
	f.Add(uint8(2), "*.io/a/*:1", "r.io/a/b:1")
	f.Fuzz(func(t *testing.T, n uint8, pattern, written string) {
		kind := []Kind{Commands, URLs, Images}[n%3]
		parsed, err := Parse(kind, pattern)
		if err != nil {
			return
		}
		lists, l := map[Kind][]Pattern{kind: {parsed}}, launch(kind, written)
		allowed, spared := passes(Policy{Allow: lists}, l), passes(Policy{Deny: lists}, l)
		passes(Policy{Allow: map[Kind][]Pattern{URLs: {}, Images: {}}, RequirePins: true}, l)
		// Variables and versions are read more widely to allow.
		if allowed && spared && !strings.ContainsAny(pattern+written, "=@") {
			t.Fatalf("%q allows %q, and does not deny it", pattern, written)
		}
	})
}
