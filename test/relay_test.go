package test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcpform/mcpform/internal/fixture"
)

// wide has characters of two, three and four bytes. Its length is odd, so when it is repeated, reads end inside each.
const wide = "é€😀ab"

// routes are the ways from the launcher to a server: stdio, and the bridge with each form of answer.
var routes = []string{"stdio", "json", "stream", "sse"}

// launched applies the fixture, with some flags, behind the launcher, and connects to it.
func launched(t *testing.T, flags ...string) *peer {
	t.Helper()
	server, err := fixtureServer()
	must(t, err)
	p := newMachine(t).newProject("shop")
	write(t, p.path("mcpform.hcl"), fmt.Sprintf(`
server "stdio" "one" {
  command  = nonsensitive(%q)
  args     = %s
  launcher = true
}
`, server, hclList(flags)))
	p.apply()
	return p.open("one")
}

func hclList(words []string) string {
	var list strings.Builder
	for _, word := range words {
		fmt.Fprintf(&list, "%q, ", word)
	}
	return "[" + list.String() + "]"
}

// remoteFixture is the fixture behind HTTP, which wants the token.
type remoteFixture struct {
	t       *testing.T
	route   string
	drip    bool // it sends a byte at a time
	address string
	stop    func()
}

// start starts a server that knows no session, at the address of the one before.
func (f *remoteFixture) start() {
	f.t.Helper()
	server := fixture.New(fixture.Options{Stream: f.route == "stream", RequireHeader: "Authorization: Bearer " + token})
	listener, err := net.Listen("tcp", f.address)
	must(f.t, err)
	web := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.drip {
			w = dripping{w}
		}
		server.ServeHTTP(w, r)
	})}}
	web.Start()
	f.address, f.stop = listener.Addr().String(), func() { _ = web.Config.Close() }
	f.t.Cleanup(f.stop)
}

// dripping flushes each byte, and lets the reader take those of a wide character one by one.
type dripping struct{ http.ResponseWriter }

func (d dripping) Unwrap() http.ResponseWriter { return d.ResponseWriter }

func (d dripping) Write(data []byte) (int, error) {
	drip(string(data), func(piece string) {
		_, _ = d.ResponseWriter.Write([]byte(piece)) // A lost byte shows in the answer.
		_ = http.NewResponseController(d.ResponseWriter).Flush()
	})
	return len(data), nil
}

func drip(text string, send func(string)) {
	for i := range len(text) {
		if send(text[i : i+1]); text[i] >= 0x80 {
			time.Sleep(2 * time.Millisecond)
		}
	}
}

// bridged starts the server, applies it with a secret header, and connects to it.
func bridged(f *remoteFixture) *peer {
	f.t.Helper()
	f.address = "127.0.0.1:0"
	f.start()
	p := newMachine(f.t).newProject("shop")
	write(f.t, p.path("mcpform.hcl"), bridgeHCL("one", f.address, f.route == "sse"))
	p.setSecret("shop", token)
	p.apply()
	return p.open("one")
}

func bridgeHCL(name, address string, sse bool) string {
	transport, path := "http", "mcp"
	if sse {
		transport, path = "sse", "sse"
	}
	return fmt.Sprintf(`
server "http" %q {
  transport = %q
  url       = "http://%s/%s"
  headers   = { Authorization = "Bearer ${secret("shop")}" }
}
`, name, transport, address, path)
}

// onEachRoute runs a test with a client of the fixture. They take turns, since large frames take much memory.
func onEachRoute(t *testing.T, drip bool, body func(t *testing.T, c *peer)) {
	for _, route := range routes {
		t.Run(route, func(t *testing.T) {
			if route == "stdio" {
				body(t, launched(t))
			} else {
				body(t, bridged(&remoteFixture{t: t, route: route, drip: drip}))
			}
		})
	}
}

// It runs alone, since other tests' processes would share the program's pages and lower its proportional memory.
func TestLargeFramesPassUnchanged(t *testing.T) {
	message := strings.Repeat(wide, 20<<20/len(wide))
	onEachRoute(t, false, func(t *testing.T, c *peer) {
		restsSmall(t, "at the start", c)
		c.echoes(message)
		restsSmall(t, "after 20 MB each way", c)
		c.leave()
	})
}

func TestSplitCharactersPassUnchanged(t *testing.T) {
	onEachRoute(t, true, func(t *testing.T, c *peer) {
		drip(c.callLine("echo", `{"message":"`+wide+`"}`), c.send)
		same(t, "message", wide, c.text(c.receive()))
		c.leave()
	})
}

func TestOversizedFramesGetAnError(t *testing.T) {
	t.Parallel()
	const size = 65 << 20
	onEachRoute(t, false, func(t *testing.T, c *peer) {
		contains(t, c.try("big", fmt.Sprintf(`{"bytes":%d}`, size)).Error.Message, "64 M")
		c.echoes("after a large answer")
		contains(t, c.try("echo", `{"message":"`+strings.Repeat("x", size)+`"}`).Error.Message, "64 M")
		c.echoes("after a large request")
		restsSmall(t, "after 65 MB each way", c)
		c.leave()
	})
}

func TestFloodOnStandardErrorDoesNotBlock(t *testing.T) {
	c := launched(t, "-banner", "Listening on stdio")
	same(t, "answer", "printed", c.call("stderr", `{"bytes":20000000}`))
	c.echoes("after the flood")
	c.leave()
	// A client that never read the launcher's own standard error would not have blocked it either.
	if size := c.stderr.Len(); size > 4096 {
		t.Fatalf("the launcher passed %d bytes on to its standard error", size)
	}
}

func TestBridgeCarriesOnAfterItsServerRestarts(t *testing.T) {
	for _, route := range routes[1:] {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			server := &remoteFixture{t: t, route: route}
			c := bridged(server)
			c.echoes("before")
			server.stop()
			if a := c.try("echo", `{"message":"to nobody"}`); a.Error.Message == "" {
				t.Fatalf("no error while the server is down: %+v", a)
			}
			server.start()
			c.echoes("after")
			c.leave()
		})
	}
}
