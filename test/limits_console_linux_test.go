package test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var consoleLimits = []limit{
	{what: "wrong tokens from one address", try: rated("GET /nothing", "Bearer wrong")},
	{what: "logins from one address", try: rated("POST /auth/login", "")},
	{what: "requests without a login from one address", try: rated("GET /nothing", "")},
	{what: "changes from one address", try: rated("POST /nothing", "Bearer TOKEN")},
	{what: "reads from one address", heavy: true, try: rated("GET /nothing", "Bearer TOKEN")},
	{what: "a request's body", heavy: true, memory: 300, try: func(e *edge, n int) {
		c := e.console()
		body := func(n int) string { return padded(`{"toolName": "pid", "input": {"text": "…"}}`, n) }
		c.ends(c.job("POST /servers/project:a/test", body(n)), "completed")
		e.names(c.ask("POST /servers/project:a/test", body(n+1), http.StatusBadRequest))
	}},
	{what: "an import's body", heavy: true, memory: 500, try: func(e *edge, n int) {
		c := e.console()
		body := func(n int) string {
			return padded(`{"files": {"more.mcpform.hcl": "# …\n"}}`+strings.Repeat(" ", 1000), n)
		}
		e.names(c.ask("POST /config/import", body(n+1), http.StatusBadRequest))
		same(e.t, "the file", "", read(e.t, e.path("more.mcpform.hcl")))
		c.ask("POST /config/import", body(n), http.StatusOK)
	}},
	{what: "values in one edit", try: func(e *edge, n int) {
		c := e.console()
		body := func(n int) string {
			return `{"changes": [{"path": "args", "list": [` + strings.TrimSuffix(numbered(`{"kind": "text", "text": "w#"},`, n), ",") + `]}]}`
		}
		c.ask("PUT /servers/project:a/config", body(n), http.StatusOK)
		before := read(e.t, e.path("mcpform.hcl"))
		e.names(c.ask("PUT /servers/project:a/config", body(n+1), http.StatusBadRequest))
		same(e.t, "the HCL", before, read(e.t, e.path("mcpform.hcl")))
	}},
	{what: "items on a page of a list", try: func(e *edge, n int) {
		c := e.console()
		c.ask("GET /servers?limit="+strconv.Itoa(n), "", http.StatusOK)
		e.names(c.ask("GET /servers?limit="+strconv.Itoa(n+1), "", http.StatusBadRequest))
	}},
	{what: "jobs that run", try: func(e *edge, n int) {
		c := e.console()
		for range n + 1 {
			c.job("POST /servers/project:a/test", `{"toolName": "hang"}`)
		}
		count := func(status string) int {
			return strings.Count(c.ask("GET /jobs", "", http.StatusOK), `"status":"`+status+`"`)
		}
		waitFor(e.t, "the jobs to run", func() bool { return count("running") >= n })
		same(e.t, "jobs that wait", 1, count("pending"))
	}},
	{what: "jobs that are open", heavy: true, try: func(e *edge, n int) {
		c := e.console()
		for range n {
			c.job("POST /servers/project:a/test", `{"toolName": "hang"}`)
		}
		e.names(c.ask("POST /servers/project:a/test", `{"toolName": "hang"}`, http.StatusTooManyRequests))
	}},
	{what: "a test's result", heavy: true, memory: 250, try: func(e *edge, n int) {
		c := e.console()
		result := func(size int) string {
			return c.ends(c.job("POST /servers/project:a/test", fmt.Sprintf(`{"toolName": "big", "input": {"bytes": %d}}`, size)), "completed")
		}
		lacks(e.t, result(n-200), "[cut]")
		contains(e.t, result(n), "[cut]")
	}},
	{what: "calls of one server in the history", heavy: true, cpu: 60, try: func(e *edge, n int) {
		c := e.console()
		for i := 1; i <= n+1; i++ {
			c.ends(c.job("POST /servers/project:a/test", `{"toolName": "pid"}`), "completed")
			same(e.t, "calls", strconv.Itoa(min(i, n)), c.field(c.ask("GET /servers/project:a/test-history", "", http.StatusOK), "total"))
		}
	}},
	{what: "jobs, or calls, in the history", try: constants("internal/history/history.go maxRows")},
	{what: "size of the jobs, or calls, in the history", try: constants("internal/history/history.go maxBytes")},
	{what: "lines of a service's log that Logs starts with", try: constants("internal/console/observe.go maxLogLines")},
	{what: "lines in the Logs tab", try: constants("web/src/pages/try/Logs.tsx most")},
}

// console starts a console under the caps, with the fixture as its server.
func (e *edge) console() *console {
	e.declaresFixture("")
	c := e.ui("--no-open")
	e.serving(c.process)
	return c
}

// rated is the case of a rate. A machine that is slower than the rate is never refused, and that is right.
func rated(pattern, authorization string) func(*edge, int) {
	return func(e *edge, burst int) {
		then := regexp.MustCompile(`then ([\d,]+) a (\w+)`).FindStringSubmatch(e.figure.text)
		rate := float64(number(e.t, then[1])) / map[string]float64{"second": 1, "minute": 60}[then[2]]
		c, start := e.console(), time.Now()
		method, path, _ := strings.Cut(pattern, " ")
		for passed := 0; passed < 3*burst; passed++ {
			if allowed := float64(burst) + rate*time.Since(start).Seconds(); float64(passed) > allowed {
				e.t.Fatalf("%d requests passed, and only %.0f may", passed, allowed)
			}
			request, err := http.NewRequest(method, c.url+"/api/v1"+path, nil)
			must(e.t, err)
			request.Header.Set("Authorization", strings.Replace(authorization, "TOKEN", c.token, 1))
			response, err := c.client.Do(request)
			must(e.t, err)
			text, _ := io.ReadAll(response.Body)
			must(e.t, response.Body.Close())
			if response.StatusCode == http.StatusTooManyRequests {
				same(e.t, "whether a whole burst passed", true, passed >= burst)
				e.names(string(text))
				return
			}
		}
	}
}
