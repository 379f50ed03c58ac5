package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// span is a range of bytes in a string.
type span struct{ start, end int }

// Compiled on first use: most runs meet no text that needs them.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	userinfo   = lazy(`://(?:[^/\s:@\[]*:([^/\s]+|[0-9]*[^0-9/\s][^\s@]*)|([\w.-]{16,}))@`)
	pair       = lazy(`([A-Za-z][\w.-]*)\\?["']?(?:\s*=\s*|:\s*)(?:\\?"([^"\\]*)|'([^']*)|((?:(?:[Bb]earer|Basic|[Tt]oken) )?[^\s&;,"'=/][^\s&;,"']*))`)
	flagValue  = lazy(`(?:^|\s)--?([A-Za-z][\w-]*) +["']?([^\s"'-][^\s"']*)`)
	bearer     = lazy(`\b(?:[Bb]earer|Basic) +([\w.~+/=-]{8,})`)
	privateKey = lazy(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*`)
)

var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glsa_", "sk-", "sk_live_", "sk_test_", "rk_live_",
	"xoxa-", "xoxb-", "xoxc-", "xoxd-", "xoxp-", "xapp-", "AKIA", "ASIA", "AIza", "npm_", "pypi-", "hf_", "ntn_", "secret_",
	"lin_api_", "sntrys_", "sntryu_", "figd_", "shpat_", "dop_v1_", "eyJ", "tvly-", "ctx7sk-", "pplx-", "sbp_", "ATATT", "whsec_", "fc-",
}

var (
	secretEndings = []string{"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "privatekey"}
	secretWords   = []string{"credential", "credentials", "authorization", "cookie", "bearer"}
	// These mean a secret only as a name's last word: GITHUB_PAT, but not PASS_THROUGH.
	secretLastWords = []string{"key", "pat", "pass", "pwd", "auth", "jwt", "sig", "signature"}
	// A name that ends so is about a secret, and does not hold one: TOKEN_FILE.
	harmlessLastWords = []string{
		"file", "path", "dir", "url", "uri", "endpoint", "host", "server", "name", "id", "arn", "type", "mode", "method", "env", "var", "vars",
		"header", "limit", "count", "length", "size", "ttl", "expiry", "timeout", "budget", "helper", "command", "cmd", "store", "storage",
		"scope", "scopes", "enabled", "provider", "source", "prefix", "region", "domain", "address", "format", "port", "stdin", "user", "username",
	}
	harmlessFirstWords = []string{"no", "use", "skip", "disable", "enable", "require", "allow", "max"}
	harmlessKeys       = []string{"public", "publishable", "sort", "primary", "partition", "foreign", "cache", "project", "space", "issue", "team", "idempotency"}
	harmlessValues     = []string{"", "true", "false", "yes", "no", "on", "off", "0", "1", "none", "null", "auto", "oauth", "oauth2", "basic", "bearer", "token"}
	schemes            = []string{"bearer ", "basic ", "token ", "bot ", "apikey "}
)

// SecretName reports whether a variable, header, flag or parameter is named like one that holds a secret.
func SecretName(name string) bool {
	switch name {
	case "", "type", "command", "url": // Every entry has these.
		return false
	}
	words := splitWords(name)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	switch {
	case slices.Contains(harmlessLastWords, last), slices.Contains(harmlessFirstWords, words[0]), name == "PWD":
		return false
	case last == "key" && len(words) > 1 && slices.Contains(harmlessKeys, words[len(words)-2]):
		return false
	case slices.Contains(secretLastWords, last), strings.Contains(strings.Join(words, ""), "apikey"):
		return true
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(secretWords, word) || slices.ContainsFunc(secretEndings, func(s string) bool { return strings.HasSuffix(word, s) })
	})
}

// splitWords splits snake, kebab and camel case into words in lower case.
func splitWords(name string) []string {
	var b strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			b.WriteByte(' ')
		}
		if previous = r; !unicode.IsLetter(r) {
			r = ' '
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(b.String())
}

// guess returns the parts of a text that look like credentials, by the name that the text
// goes under or by their own shape. In text, a reference is a run of the byte hole.
func guess(name, text string) []span {
	var found []span
	named := func(name string, start, end int) {
		if !SecretName(name) {
			return
		}
		for _, scheme := range schemes {
			if len(scheme) <= end-start && strings.EqualFold(text[start:start+len(scheme)], scheme) {
				start += len(scheme)
			}
		}
		if value := text[start:end]; !harmless(value) {
			found = append(found, span{start, end})
		}
	}
	// each calls f with the last group that took part in each match.
	each := func(hint string, pattern func() *regexp.Regexp, f func(name string, start, end int)) {
		if !strings.Contains(text, hint) {
			return
		}
		for at := 0; at < len(text); {
			m := pattern().FindStringSubmatchIndex(text[at:])
			if m == nil {
				return
			}
			last := len(m) - 2
			for m[last] < 0 {
				last -= 2
			}
			name := ""
			if last > 2 && m[2] >= 0 {
				name = text[at+m[2] : at+m[3]]
			}
			f(name, at+m[last], at+m[last+1])
			// A short value is searched again, as in --env=TOKEN=x.
			if name != "" && m[last+1]-m[last] < 4096 {
				at += m[last]
			} else {
				at += m[1]
			}
		}
	}
	shaped := func(_ string, start, end int) {
		if !strings.Contains(text[start:end], hole) {
			found = append(found, span{start, end})
		}
	}
	named(name, 0, len(text))
	each("@", userinfo, shaped)
	if strings.Contains(text, "=") || colonAfterWord(text) {
		each("", pair, func(name string, start, end int) {
			// Where the pair is all of the text, or one of several between semicolons, nothing else ends its value.
			before, plain := strings.CutSuffix(text[:start], name+"=")
			if before = strings.TrimRight(before, "- "); plain && (before == "" || strings.HasSuffix(before, ";")) {
				if rest, _, _ := strings.Cut(text[end:], ";"); before != "" || strings.Contains(text[end+len(rest):], "=") {
					named(name, start, end+len(rest))
				} else {
					named(name, start, len(text))
				}
			}
			named(name, start, end)
		})
	}
	each(" ", flagValue, named)
	each(" ", bearer, func(_ string, start, end int) {
		if strings.ContainsAny(text[start:end], "0123456789=_-") {
			shaped("", start, end)
		}
	})
	each("-----BEGIN", privateKey, shaped)
	return append(found, runs(text, isToken)...)
}

// colonAfterWord reports whether a text has a colon that could follow a name: not one of a scheme or an address.
func colonAfterWord(text string) bool {
	for i := 1; i < len(text); i++ {
		if text[i] == ':' && (text[i-1] < '0' || text[i-1] > '9') && !strings.HasPrefix(text[i:], "://") {
			return true
		}
	}
	return false
}

// harmless reports whether a value under a secret's name is plainly something else.
func harmless(value string) bool {
	switch {
	case strings.Contains(value, hole), slices.Contains(harmlessValues, strings.ToLower(strings.TrimSpace(value))):
		return true
	case strings.HasPrefix(value, "/"):
		return !strings.ContainsAny(value, "+=") && (strings.Count(value, "/") > 1 || strings.Contains(value, "."))
	case len(value) > 2 && (value[1:3] == `:\` || value[1:3] == ":/"):
		return true
	}
	return slices.ContainsFunc([]string{"./", "../", "~/", "op://", "bw://"}, func(p string) bool { return strings.HasPrefix(value, p) })
}

// runs returns the long runs of letters, digits, dashes and underscores that pass a test.
func runs(text string, test func(string) bool) []span {
	var found []span
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) {
			c := text[i]
			jwt := c == '.' && strings.HasPrefix(text[start:], "eyJ")
			if jwt || c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
				continue
			}
		}
		if i-start >= 16 && test(text[start:i]) {
			found = append(found, span{start, i})
		}
		start = i + 1
	}
	return found
}

// isToken knows a token by its issuer's prefix, or by the jumble that only a random string has.
func isToken(run string) bool {
	for _, prefix := range tokenPrefixes {
		if rest, ok := strings.CutPrefix(run, prefix); ok && len(rest) >= 12 {
			// npm_config_registry and sk-learn-mcp-server are words.
			return strings.ContainsAny(rest, "0123456789") || rest != strings.ToLower(rest) || !strings.ContainsAny(rest, "-_")
		}
	}
	kind := func(c byte) byte { return c >> 5 } // digit, upper or lower
	changes := 0
	for i := 1; i < len(run); i++ {
		if kind(run[i]) != kind(run[i-1]) {
			changes++
		}
	}
	return len(run) >= 32 && changes*2 >= len(run) && isOpaque(run) && run != strings.ToLower(run) && run != strings.ToUpper(run)
}

// isOpaque reports whether a run could be a token of no known shape. It could as well be
// an id or a digest, so it is reason to hide a value, and not to refuse one.
func isOpaque(run string) bool {
	digits := len(run) - len(strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, run))
	return len(run) >= 20 && digits >= 3
}
