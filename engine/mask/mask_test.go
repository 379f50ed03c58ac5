package mask

import (
	"strings"
	"testing"
)

// The made-up tokens are put together here, so that no scanner takes this file for a leak.
var (
	github = "ghp" + "_abcdefghijklmnopqrstuvwxyz0123456789"
	jumble = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
)

// text finds ${NAME} and ${NAME:-default}, as a client would.
func text(name, value string) Text {
	t := Text{Name: name, Value: value}
	for _, m := range interpolation().FindAllStringIndex(value, -1) {
		variable, fallback, _ := strings.Cut(strings.TrimSuffix(value[m[0]+2:m[1]], "}"), ":-")
		t.References = append(t.References, Reference{m[0], m[1], variable, fallback})
	}
	return t
}

func TestCredentials(t *testing.T) {
	for _, c := range [][3]string{
		{"GITHUB_TOKEN", "abc", "*"}, {"PGPASSWORD", "1234", "*"}, {"apiKey", "abc", "*"}, {"X-Api-Key", "abc", "*"}, {"--token", "abc", "*"},
		{"SECRET_KEY_BASE", "abc", "*"}, {"AWS_SECRET_ACCESS_KEY", "/aB3+dE6/gH9", "*"},
		{"Authorization", "Bearer abc", "Bearer *"},
		{"X", github, "*"}, {"", "--x=" + github, "--x=*"}, {"", "https://h/s/" + jumble + "/mcp", "https://h/s/*/mcp"},
		{"DB", "postgres://app:p@ss@localhost/shop?a=1", "postgres://app:*@localhost/shop?a=1"},
		{"url", "https://h/mcp?team=a&api_key=abc&x=1", "https://h/mcp?team=a&api_key=*&x=1"},
		{"", "--password=abc", "--password=*"}, {"", "--env=TOKEN=abc", "--env=TOKEN=*"}, {"", "srv --token abc --v", "srv --token * --v"},
		{"", "--password=Tr0ub&4,x y", "--password=*"}, {"", "Server=h;Password=my x;a=1", "Server=h;Password=*;a=1"}, {"", "pg://u:pa/ss@h/db", "pg://u:*@h/db"},
		{"", "Authorization: Bearer abc", "Authorization: Bearer *"}, {"", "Server=x;Password=abc;", "Server=x;Password=*;"},
		{"HEADERS", `{"Authorization": "Bearer abc", "V": "1"}`, `{"Authorization": "Bearer *", "V": "1"}`},
		{"X", "-----BEGIN RSA PRIVATE KEY-----\nabc", "*"},
		{"X", "${API_TOKEN:-abc}", "${API_TOKEN:-*}"}, {"Authorization", "Bearer ${X:-abc}", "Bearer ${X:-*}"},
		{"X", "postgres://${U}:abc@h", "postgres://${U}:*@h"}, {"X", "postgres://u:${P:-abc}@h", "postgres://u:${P:-*}@h"},
	} {
		m, in := &Masker{}, text(c[0], c[1])
		if got, want := m.Hide(in), strings.ReplaceAll(c[2], "*", Hidden); got != want || m.Credentials(in) == nil {
			t.Errorf("%s = %q: got %q, want %q", c[0], c[1], got, want)
		}
	}
}

func TestHarmless(t *testing.T) {
	for _, c := range [][2]string{
		{"GITHUB_TOKEN", "${GITHUB_TOKEN}"}, {"GITHUB_TOKEN", "${GITHUB_TOKEN:-}"}, {"Authorization", "Bearer ${X}"}, {"Authorization", "Token token=${X}"},
		{"TOKEN", ""}, {"TOKEN_FILE", "token.txt"}, {"MAX_TOKENS", "4096"}, {"USE_AUTH", "always"}, {"AUTH", "true"}, {"SORT_KEY", "name"},
		{"GOOGLE_APPLICATION_CREDENTIALS", "/home/dev/key.json"}, {"SSH_KEY", "~/.ssh/id"}, {"PWD", "x"}, {"KEYBOARD", "us"}, {"AUTHOR", "ada"},
		{"LOG_LEVEL", "${LOG_LEVEL:-warn}"}, {"DB", "postgres://app:${P}@localhost:5432/shop"}, {"", "ssh://git@example.com:22/x"},
		{"", "@modelcontextprotocol/server-filesystem@2026.8.31"}, {"", "https://h:8080/a@b"}, {"", "http://[::1]:80/@x"}, {"", "npm_config_registry_mirror"}, {"", "sk-learn-mcp-server"},
		{"", "ghcr.io/x/y@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"}, {"ID", "123e4567-e89b-12d3-a456-426614174000"},
		{"", "--token-file=secrets.txt"}, {"", "Basic usage of this"}, {"clientId", "team-app"},
	} {
		m, in := &Masker{}, text(c[0], c[1])
		if got := m.Hide(in); got != c[1] || m.Credentials(in) != nil {
			t.Errorf("%s = %q became %q", c[0], c[1], got)
		}
	}
}

func TestPrivateShowsOnlyReferences(t *testing.T) {
	for value, want := range map[string]string{"info": Hidden, "${X}": "${X}", "Bearer ${X}": "Bearer ${X}", "abc${X}": Hidden, "${X:-abc}": "${X:-" + Hidden + "}"} {
		in := text("A", value)
		in.Private, in.Foreign = true, true
		if got := new(Masker).Hide(in); got != want {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
}

func TestKnownAndPublic(t *testing.T) {
	m := &Masker{}
	m.Secret("hunter22")
	m.Public("demo")
	if got := m.Message("a hunter22 b"); got != "a "+Hidden+" b" {
		t.Errorf("got %q", got)
	}
	if m.Credentials(text("Authorization", "Bearer demo")) != nil || m.Credentials(text("Authorization", "Bearer demo2")) == nil {
		t.Error("Public has to overrule the guess for its own value only")
	}
}

func TestParts(t *testing.T) {
	for secret, want := range map[string]string{
		"https://app:pass-word@example.com/s/0123456789abcdef/mcp?k=query-value&v=2": "0123456789abcdef pass-word query-value",
		"team abcdefgh": "abcdefgh", `{"type": "service_account", "password": "in-an-object"}`: "in-an-object", "/home/someone/a-folder-with-a-long-name": "",
	} {
		if got := strings.Join(Parts(secret), " "); got != want {
			t.Errorf("%s has the parts %q, want %q", secret, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	line := `env = { TOKEN = "abcdef", LEVEL = "info", B = "Bearer ${env("TOKEN")}" }`
	at := strings.Index(line, `"info"`)
	got, marks := new(Masker).Line("", line, [2]int{at, at + 6})
	if want := strings.Replace(line, "abcdef", Hidden, 1); got != want || got[marks[0]:marks[1]] != `"info"` {
		t.Errorf("got %q with %v", got, marks)
	}
	if got, _ := new(Masker).Line(`  "--token",`, `  "abcdef",`, [2]int{}); strings.Contains(got, "abcdef") {
		t.Errorf("got %q", got)
	}
}

func FuzzHide(f *testing.F) {
	f.Add("TOKEN", `a=b "c": ${X:-d} x://u:p@h --key v`)
	f.Fuzz(func(t *testing.T, name, value string) {
		m := &Masker{}
		in := Text{Name: name, Value: value + " " + github}
		line, _ := m.Line(name, in.Value, [2]int{0, len(value)})
		if strings.Contains(m.Hide(in), github) || strings.Contains(line, github) || strings.Contains(m.Message(in.Value), github) {
			t.Errorf("the token shows after %q", value)
		}
	})
}
