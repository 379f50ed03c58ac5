package login

import (
	"net/url"
	"testing"
)

func parse(t *testing.T, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

// These tests only compare addresses, and connect to none.
func TestAddressesThatAServerMayName(t *testing.T) {
	const far, near = "https://mcp.example.com/mcp", "http://127.0.0.1:1/mcp"
	for _, c := range []struct {
		server, named string
		allowed       bool
	}{
		{far, "https://id.example.com/token", true},
		{far, "http://id.example.com/token", false},
		{far, "https://user@id.example.com/token", false},
		{far, "http://localhost:1/token", false},
		{far, "https://[::ffff:127.0.0.1]/token", false},
		{far, "https://10.0.0.1/token", false},
		{near, "http://localhost:2/token", true},
		{near, "http://localhost.example.com/token", false},
		{near, "ftp://localhost/token", false},
	} {
		if err := (guard{parse(t, c.server)}).check(parse(t, c.named)); (err == nil) != c.allowed {
			t.Errorf("%s names %s: %v", c.server, c.named, err)
		}
	}
}

func TestResourcesThatCoverAServer(t *testing.T) {
	for resource, want := range map[string]bool{
		"https://example.com": true, "https://EXAMPLE.com:443/a/": true, "https://example.com/a/mcp": true,
		"https://example.com/a/m": false, "https://example.com/b": false, "http://example.com": false, "https://example.com.example.org": false,
	} {
		if covers(resource, parse(t, "https://example.com/a/mcp")) != want {
			t.Errorf("%s: want %t", resource, want)
		}
	}
}

func TestServersThatGetNoToken(t *testing.T) {
	for _, s := range []Server{
		{URL: "http://example.com/mcp"},
		{URL: "https://user:password@example.com/mcp"},
		{URL: "https://example.com/mcp", Headers: map[string]string{"AUTHORIZATION": ""}},
	} {
		if new(Logins).Source(s, nil) != nil {
			t.Errorf("%v may have a login", s)
		}
	}
}
