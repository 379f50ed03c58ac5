package catalog

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpform/mcpform/schema"
)

// registry serves the Registry's API for com.example/s0 to s9, two to a page.
type registry struct {
	*httptest.Server
	t        *testing.T
	cache    string
	requests atomic.Int32
	// busy is how many requests get a 429, and deleted the number of the entry that is.
	busy, deleted atomic.Int32
}

func newRegistry(t *testing.T) *registry {
	r := &registry{t: t, cache: t.TempDir()}
	r.deleted.Store(-1)
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if r.requests.Add(1); r.busy.Add(-1) >= 0 {
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	var rows []string
	for i := range int32(10) {
		name, status := fmt.Sprintf("com.example/s%d", i), map[bool]string{true: "deleted", false: "active"}[i == r.deleted.Load()]
		row := fmt.Sprintf(`{"server":{"name":%q,"version":"1","description":"topic%d"},"_meta":{"io.modelcontextprotocol.registry/official":{"status":%q}}}`, name, i, status)
		switch {
		case status == "deleted" && request.FormValue("include_deleted") != "true":
		case request.URL.EscapedPath() == fmt.Sprintf("/v0.1/servers/com.example%%2Fs%d/versions/latest", i):
			fmt.Fprint(w, row)
			return
		case strings.Contains(name, request.FormValue("search")):
			rows = append(rows, row)
		}
	}
	if request.URL.Path != "/v0.1/servers" || request.FormValue("version") != "latest" {
		http.NotFound(w, request)
		return
	}
	from, _ := strconv.Atoi(request.FormValue("cursor"))
	to, next := min(from+2, len(rows)), ""
	if to < len(rows) {
		next = strconv.Itoa(to)
	}
	fmt.Fprintf(w, `{"servers":[%s],"metadata":{"nextCursor":%q}}`, strings.Join(rows[from:to], ","), next)
}

func open(t *testing.T, address string, options Options) *Catalog {
	t.Helper()
	catalogs, err := Open([]string{address}, options)
	if err != nil {
		t.Fatal(err)
	}
	catalogs[0].pause, catalogs[0].patience = time.Millisecond, time.Hour
	return catalogs[0]
}

func (r *registry) open() *Catalog { return open(r.t, r.URL, Options{Cache: r.cache}) }

// expect checks what a search finds, with its notes or its error.
func expect(t *testing.T, c *Catalog, term string, parts ...string) {
	t.Helper()
	found, err := c.Search(context.Background(), []string{term})
	got := fmt.Sprintf("found %d; %v", len(found), err)
	for _, note := range c.Notes {
		got += "; " + note.Summary + ". " + note.Detail
	}
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("search %s: %q lacks %q", term, got, part)
		}
	}
}

func TestPagesAreFollowedAndCached(t *testing.T) {
	r := newRegistry(t)
	r.busy.Store(3)
	expect(t, r.open(), "topic9", "found 1; <nil>")
	expect(t, r.open(), "topic", "found 10; <nil>")
	if got := r.requests.Load(); got != 3+5 {
		t.Errorf("%d requests, want 8", got)
	}
	c := r.open()
	_ = c.recall()
	c.copy.Whole = time.Now().Add(-72 * time.Hour)
	c.keep()
	r.Close()
	expect(t, r.open(), "topic", "found 10", "fetched 3 days ago")
	expect(t, open(t, r.URL, Options{Cache: r.cache, Refresh: true}), "topic", "found 0", "cannot fetch")
	if e, err := r.open().Find(t.Context(), "com.example/s4"); e == nil || e.Description != "topic4" {
		t.Errorf("offline: %v, %v", e, err)
	}
}

func TestASlowRegistryIsAskedForNames(t *testing.T) {
	r := newRegistry(t)
	c := r.open()
	c.patience = -1
	expect(t, c, "/s7", "found 1", "only for names")
	expect(t, r.open(), "/s8", "found 1", "only for names")
	if got := r.requests.Load(); got != 3 {
		t.Errorf("%d requests, want 3", got)
	}
	r.Close()
	expect(t, r.open(), "/s7", "found 1", "the part of it that is cached")
}

func TestADeletionIsSeenDespiteTheCopy(t *testing.T) {
	r := newRegistry(t)
	expect(t, r.open(), "topic3", "found 1")
	r.deleted.Store(3)
	if e, err := r.open().Find(t.Context(), "com.example/s3"); e == nil || e.Status != "deleted" {
		t.Errorf("got %v, %v", e, err)
	}
	expect(t, r.open(), "topic3", "found 0; <nil>")
	if e, err := r.open().Find(t.Context(), "com.example/none"); e != nil || err != nil {
		t.Errorf("got %v, %v", e, err)
	}
}

func TestADamagedCopyIsFetchedAgainAndANewerOneRefused(t *testing.T) {
	r := newRegistry(t)
	expect(t, r.open(), "topic", "found 10")
	file := r.open().cacheFile()
	data, _ := os.ReadFile(file)
	_ = os.WriteFile(file, data[:len(data)/2], 0o600)
	expect(t, r.open(), "topic", "found 10")
	_ = os.WriteFile(file, bytes.Replace(data, []byte(`"format_version":1`), []byte(`"format_version":2`), 1), 0o600)
	expect(t, r.open(), "topic", "a newer mcpform")
}

func TestCatalogsThatMisbehave(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"429 Too Many": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"asks to wait 1h": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		},
		"in a circle": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"servers":[],"metadata":{"nextCursor":"a"}}`)
		},
		"2000 pages": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"servers":[],"metadata":{"nextCursor":"a%s"}}`, r.FormValue("cursor"))
		},
		"limit of 100 MB":  func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "200000000") },
		"is not a catalog": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"error":"log in"}`) },
	} {
		server := httptest.NewServer(handler)
		expect(t, open(t, server.URL, Options{}), "word", want)
		server.Close()
	}
}

func TestASilentCatalogTimesOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	c := open(t, server.URL, Options{})
	c.timeout = 50 * time.Millisecond
	expect(t, c, "word", "did not answer in time")
}

func TestALargeFileIsReadAgainWhenItChanges(t *testing.T) {
	options := Options{Dir: t.TempDir(), Cache: t.TempDir()}
	for _, name := range []string{"first", "first", "other"} {
		text := fmt.Sprintf(`{"name":"a/%s","version":"1"}`, name) + strings.Repeat(" ", 2<<20)
		if err := os.WriteFile(options.Dir+"/list.json", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		expect(t, open(t, "list.json", options), name, "found 1")
	}
}

func TestTheVariableMovesTheNamedCatalogs(t *testing.T) {
	for variable, want := range map[string]string{"own": "[own] own own", "a, docker=b": "[a docker] a b", "official=a,docker=b": "[official docker] a b"} {
		defaults, addresses := configured(variable)
		if got := fmt.Sprint(defaults, " ", addresses[Official], " ", addresses[Docker]); got != want {
			t.Errorf("%s: got %s, want %s", variable, got, want)
		}
	}
}

// FuzzEntries checks that no catalog makes a launch refer to anything of the user's, or starts an unknown program.
func FuzzEntries(f *testing.F) {
	f.Add(`{"name":"a/b","packages":[{"registryType":"npm","identifier":"a","version":"1.0.0","runtimeArguments":["-p","a","b"],"packageArguments":[{"name":"--x","value":"{y}${Z}","variables":{"y":{"default":"1"}}}]}]}`)
	f.Add(`{"name":"a/b","packages":[{"registryType":"oci","identifier":"a:1","transport":{"type":"sse","url":"http://h:1/{x}"},"runtimeArguments":["-e","A","-eB=c","-v","/a:/b","-p","1:2"]}],"remotes":[{"url":"https://a/{b}"}]}`)
	f.Add("registry:\n  a: {image: a, user: '{{a.u|or:1}}', volumes: ['{{a.p|or:/x|mount_as:/y}}'], env: [{name: A, value: '${B}'}]}\n  b: {remote: {url: 'https://b', headers: {A: '${C}'}}}")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := read("catalog", []byte(text))
		if err != nil {
			return
		}
		for _, e := range p.entries {
			if back := rowOf(e).entry(); back.ID != e.ID || back.source != e.source || bytes.ContainsRune(rowOf(e), '\n') {
				t.Fatalf("the row of %q reads back as %q", e.ID, back.ID)
			}
			for _, w := range e.Ways() {
				if w.Obstacle != "" {
					continue
				}
				l, _, err := w.Launch(Answers{})
				if err == nil && (l.Names(schema.Kind_ENV) != nil || l.Names(schema.Kind_SECRET) != nil || l.Command != nil && !among("npx uvx dnx", l.Command.Fill(""))) {
					t.Fatalf("it launches %v", l)
				}
			}
		}
	})
}
