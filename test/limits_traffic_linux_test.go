package test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

var serverLimits = []limit{
	{what: "a message", heavy: true, memory: 700, cpu: 40, try: func(e *edge, n int) {
		const call = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"pid","arguments":{"text":"…"}}}`
		c := e.proxy("--no-record")
		sized := func(n int) answer {
			c.lastID++
			c.send(padded(fmt.Sprintf(call, c.lastID), n) + "\n")
			return c.receive()
		}
		c.text(sized(n))
		e.names(sized(n + 1).Error.Message)
		c.call("big", fmt.Sprintf(`{"bytes":%d}`, n-200))
		e.names(c.try("big", fmt.Sprintf(`{"bytes":%d}`, n)).Error.Message)
		c.echoes("still there")

		session, err := e.listener().connect("http", false)
		must(e.t, err)
		_, err = session.exchange(padded(fmt.Sprintf(call, 1), n))
		must(e.t, err)
		_, err = session.exchange(padded(fmt.Sprintf(call, 2), n+1))
		e.names(fmt.Sprint(err))
		must(e.t, session.echoes("3", "still there"))

		e.declaresFixture("")
		e.input = strings.NewReader(padded(`{"text":"…"}`, n-1000))
		e.works("call", "a", "pid", "--input", "-")
		e.input = endless{}
		e.refuses("call", "a", "pid", "--input", "-")
	}},
	{what: "pages of a server's list", heavy: true, try: func(e *edge, n int) {
		e.both(n, func(n int) {
			e.lists(func(cursor string) string {
				return fmt.Sprintf(`{"tools":[{"name":"t%s","inputSchema":{}}],"nextCursor":%s}`, cursor, after(cursor, n))
			})
		}, "tools", "a", "--timeout", "10m")
	}},
	{what: "size of a server's list", heavy: true, memory: 800, try: func(e *edge, n int) {
		e.both(n, func(n int) {
			sizes := map[string]int{"": n / 2, "1": n - n/2}
			e.lists(func(cursor string) string {
				return padded(fmt.Sprintf(`{"tools":[{"name":"t%s","inputSchema":{"title":"…"}}],"nextCursor":%s}`, cursor, after(cursor, 2)), sizes[cursor])
			})
		}, "tools", "a", "--timeout", "10m")
	}},
	{what: "a server's pinned tools", heavy: true, memory: 250, try: func(e *edge, n int) {
		e.both(n, func(n int) {
			e.lists(func(string) string { return `{"tools":[` + padded(`{"name":"t","description":"…"}`, n) + `]}` })
		}, "lock", "--tools", "--upgrade")
	}},
	{what: "nesting in a pinned tool", try: func(e *edge, n int) {
		e.both(n, func(n int) {
			e.lists(func(string) string {
				return `{"tools":[{"name":"t","inputSchema":` + nested(`{"a":`, "1", "}", n-1) + `}]}`
			})
		}, "lock", "--tools", "--upgrade")
	}},
	{what: "a line of a log", try: func(e *edge, n int) {
		e.declaresFixture("")
		e.works("call", "a", "stderr", "text="+padded("a…", n))
		e.works("call", "a", "stderr", "text="+padded("b…", n+1))
		contains(e.t, e.works("logs", "a"), padded("a…", n)+"\n", padded("b…", n)+" [cut]\n")
	}},
	{what: "a line of a service's log", try: constants("internal/container/watch.go maxLine")},
	{what: "a log", try: func(e *edge, n int) {
		e.declaresFixture("")
		e.works("call", "a", "stderr", "bytes="+strconv.Itoa(5*n))
		var sizes []int
		for _, pattern := range []string{"logs/*", "logs/*/*"} {
			paths, _ := filepath.Glob(e.state(pattern))
			for _, path := range paths {
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
					sizes = append(sizes, int(info.Size()))
				}
			}
		}
		if len(sizes) != 2 || max(sizes[0], sizes[1]) > n || max(sizes[0], sizes[1]) < n-1000 {
			e.t.Fatalf("the log's files have %v bytes", sizes)
		}
	}},
}

// lists applies the server "a", which answers tools/list with what page gives.
func (e *edge) lists(page func(cursor string) string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct{ Cursor string }
		}
		_ = json.NewDecoder(r.Body).Decode(&m) // What is no request is accepted.
		answer := `"error":{"code":-32601,"message":"no such method"}`
		switch {
		case m.ID == nil:
			w.WriteHeader(http.StatusAccepted)
			return
		case m.Method == "initialize":
			answer = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}`
		case m.Method == "tools/list":
			answer = `"result":` + page(m.Params.Cursor)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, m.ID, answer)
	}))
	e.t.Cleanup(server.Close)
	e.configure("server \"http\" \"a\" {\n  url = %q\n}\n", server.URL)
	e.works("apply", "-y")
}

// proxy connects to the fixture through a proxy that is under the caps.
func (e *edge) proxy(flags ...string) *peer {
	c := intercepting(e.project, flags...)
	e.serving(c.process)
	return c
}

func (e *edge) listener() *listening {
	l := e.listen(append([]string{"--no-record"}, e.fixtureBehind("stdio", false)...)...)
	e.serving(l.process)
	return l
}

var proxyLimits = []limit{
	{what: "servers behind a listener", heavy: true, try: func(e *edge, n int) {
		l := e.listener()
		for range n {
			_, err := l.connect("sse", false)
			must(e.t, err)
		}
		_, err := l.connect("http", false)
		contains(e.t, fmt.Sprint(err), "503")
		e.names(err.Error())
	}},
	{what: "requests that wait for one server", try: func(e *edge, n int) {
		c, err := e.listener().connect("sse", false)
		must(e.t, err)
		c.events = nil // No answer is waited for.
		const hang = `{"jsonrpc":"2.0","id":#,"method":"tools/call","params":{"name":"hang"}}`
		_, err = c.exchange("[" + strings.TrimSuffix(numbered(hang+",", n), ",") + "]")
		must(e.t, err)
		_, err = c.exchange(strings.Replace(hang, "#", `"more"`, 1))
		contains(e.t, fmt.Sprint(err), "503")
		e.names(err.Error())
	}},
	{what: "what waits for a slow client", try: constants("internal/mcp/listen/stream.go maxBacklog")},
	{what: "held messages", try: func(e *edge, n int) { e.holds(n, 100) }},
	{what: "size of held messages", heavy: true, memory: 1200, cpu: 60, try: func(e *edge, n int) { e.holds(128, n/128) }},
	{what: "messages that a watcher is behind", try: constants("internal/traffic/control/watch.go maxBehind")},
	{what: "bytes that a watcher is behind", try: constants("internal/traffic/control/watch.go maxBehindBytes")},
	{what: "a message that a watcher gets whole", try: constants("internal/traffic/control/message.go maxWatched")},
	{what: "messages kept for a later watcher", try: constants("internal/traffic/control/hub.go maxRecent")},
	{what: "bytes kept for a later watcher", try: constants("internal/traffic/control/hub.go maxRecentBytes")},
	{what: "rows of `traffic watch`, or the console's Live", try: constants("internal/traffic/screen/model.go maxRows", "web/src/pages/traffic/feed.ts maxRows")},
	{what: "size of those rows", try: constants("internal/traffic/screen/model.go maxBytes", "web/src/pages/traffic/feed.ts maxBytes")},
}

// holds requires that so many messages of a size are held and can go on, and that one more is dropped.
func (e *edge) holds(count, size int) {
	c := e.proxy("--no-record", "--intercept", "--tool", "pid", "--direction", "client_to_server")
	for range count {
		c.send(padded(c.callLine("pid", `{"text":"…"}`), size+len("\n")))
	}
	e.names(c.try("pid", "{}").Error.Message)
	e.works("traffic", "forward", "--all")
	for range count {
		line, err := c.out.ReadString('\n')
		must(e.t, err)
		contains(e.t, line, `"result"`)
	}
}

var recordingLimits = []limit{
	{what: "a recording", heavy: true, cpu: 120, try: func(e *edge, n int) {
		const size = 1000
		calls := e.export(n, size)
		e.works("traffic", "import", "export.json")
		contains(e.t, e.works("traffic", "show", "last", "--from", strconv.Itoa(2*calls+1)), "echo")
		server, err := fixtureServer()
		must(e.t, err)
		program, _ := binary()
		for _, target := range [][]string{{server}, {program, "traffic", "serve", "last"}} {
			contains(e.t, e.works(append([]string{"traffic", "replay", "last", "-y", "--ignore", "*serverInfo", "--"}, target...)...), fmt.Sprintf("%d of %[1]d answers", calls))
		}
		standIn := newPeer(e.t, e.command(program, "traffic", "serve", "last"), nil)
		e.serving(standIn.process)
		standIn.echoes(padded(fmt.Sprint(calls, "…"), size))
		e.works("traffic", "export", "last", "-o", "export.json")
		e.export(n+1, size)
		e.refuses("traffic", "import", "export.json")

		c := e.proxy()
		for range n/2/1e6 + 1 {
			c.echoes(padded("…", 1e6))
		}
		c.leave()
		e.names(e.works("traffic", "show", "last", "-n", "1"))
	}},
	{what: "recordings", heavy: true, try: func(e *edge, n int) {
		oldest := e.imports(time.Hour)
		for i := range n - 2 {
			must(e.t, os.CopyFS(e.state("recordings/copy"+strconv.Itoa(i)), os.DirFS(oldest)))
		}
		e.prunes(oldest, func() {})
	}},
	{what: "size of all recordings", try: func(e *edge, n int) {
		oldest := e.imports(time.Hour)
		messages := filepath.Join(e.imports(0), "messages")
		sparse(e.t, messages, n-2*len(read(e.t, messages)))
		e.prunes(oldest, func() {})
	}},
	{what: "days since a recording's last message", try: func(e *edge, n int) {
		limit := time.Duration(n) * 24 * time.Hour
		oldest := e.imports(limit - time.Hour)
		e.prunes(oldest, func() { e.ages(oldest, limit+time.Hour) })
	}},
	{what: "what waits for a slow disk", try: constants("internal/traffic/prune.go Backlog")},
	{what: "requests after one that is unanswered", heavy: true, try: func(e *edge, n int) {
		// The oldest is forgotten somewhere between the limit and twice that.
		for later, want := range map[int]bool{n: true, 2 * n: false} {
			ping := exported("#", "client_to_server", `{"id":#,"method":"ping"}`) + ","
			e.write("export.json", exportHead+numbered(ping, later+1)+exported("999999", "server_to_client", `{"id":1,"result":{}}`)+"]}")
			e.works("traffic", "import", "export.json")
			same(e.t, "whether the answer is correlated", want, strings.Contains(e.works("traffic", "export", "last"), `"m1"`+",") &&
				strings.Count(e.works("traffic", "export", "last"), `"m1"`) == 2)
		}
	}},
}

const exportHead = `{"started_at":"2027-01-02T10:00:00Z","transport":"stdio","messages":[`

func exported(sequence, direction, raw string) string {
	return fmt.Sprintf(`{"id":"m%s","sequence":%[1]s,"timestamp":"2027-01-02T10:00:00Z","direction":%q,"transport":"stdio","raw":%s}`, sequence, direction, raw)
}

// export writes export.json with calls of echo, which are stored in exactly total bytes. It returns their number.
func (e *edge) export(total, size int) (calls int) {
	file, err := os.Create(e.path("export.json"))
	must(e.t, err)
	out, sequence := bufio.NewWriter(file), 0
	add := func(before, direction, raw string) {
		sequence++
		total -= len(fmt.Sprintf("%d\t1798884000000000\t1\t>\tstdio\t\t\t\n", sequence))
		if strings.Contains(raw, "…") {
			raw = padded(raw, total)
		}
		total -= len(raw)
		_, _ = out.WriteString(before + exported(strconv.Itoa(sequence), direction, raw)) // Flush has the error.
	}
	add(exportHead, "client_to_server", legacyHello)
	add(",", "client_to_server", `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	for total > 4*size+1000 {
		calls++
		text := padded(fmt.Sprint(calls, "…"), size)
		add(",", "client_to_server", fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"message":"%s"}}}`, calls, text))
		add(",", "server_to_client", fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":"%s"}],"isError":false}}`, calls, text))
	}
	add(",", "client_to_server", `{"jsonrpc":"2.0","method":"notifications/last","params":{"text":"…"}}`)
	_, _ = out.WriteString("]}")
	must(e.t, out.Flush())
	must(e.t, file.Close())
	return calls
}

// imports adds a small recording of some age, and returns its folder.
func (e *edge) imports(age time.Duration) string {
	e.export(1000, 1)
	var imported struct{ ID string }
	e.works("traffic", "import", "export.json")
	must(e.t, json.Unmarshal([]byte(e.works("traffic", "export", "last")), &imported))
	dir := e.state("recordings/" + imported.ID)
	e.ages(dir, age)
	return dir
}

func (e *edge) ages(recording string, age time.Duration) {
	must(e.t, os.Chtimes(filepath.Join(recording, "messages"), time.Time{}, time.Now().Add(-age)))
}

// prunes requires that the oldest recording outlives one more, and alone goes with the one after that.
func (e *edge) prunes(oldest string, between func()) {
	all := func() []string { paths, _ := filepath.Glob(e.state("recordings/*")); return paths }
	e.imports(0)
	before := all()
	contains(e.t, fmt.Sprint(before), oldest)
	between()
	e.imports(0)
	lacks(e.t, fmt.Sprint(all()), oldest)
	same(e.t, "recordings", len(before), len(all()))
}
