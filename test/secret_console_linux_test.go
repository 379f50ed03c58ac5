package test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// console starts the console, which takes its variables from the environment.
func (h *hunt) console() *console {
	for name, place := range map[string]string{"flag": "flag", "file": "varfile", "arg": "vararg", "header": "varheader", "query": "varquery"} {
		h.env["MCPFORM_VAR_"+name] = h.words[place]
	}
	h.env["MCPFORM_TOKEN"] = h.words["console"]
	c := h.ui("--no-open")
	c.token = h.env["MCPFORM_TOKEN"]
	return c
}

// send sends a request like `POST /secrets {"name": "a"}`, and notes it.
func (h *hunt) send(ctx context.Context, c *console, line string) *http.Response {
	method, rest, _ := strings.Cut(h.expand(line), " ")
	path, body, _ := strings.Cut(rest, " ")
	if !strings.HasPrefix(path, "/api/") {
		path = "/api/v1" + path
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	must(h.t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.client.Do(request)
	must(h.t, err)
	h.driven[method+" "+request.URL.Path] = true
	return response
}

// ask sends lines of a status, or ? for any, and a request. It waits for jobs, searches all, and returns the last answer.
// $digest, $jobId and $id are what the latest answer with such a field had first.
func (h *hunt) ask(c *console, script string) (text string) {
	h.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		want, line, _ := strings.Cut(strings.TrimSpace(line), " ")
		response := h.send(context.Background(), c, line)
		body, err := io.ReadAll(response.Body)
		must(h.t, err)
		must(h.t, response.Body.Close())
		text = string(body)
		if h.search("the answer to "+line, "", fmt.Sprint(response.Header, text)); want != "?" && want != fmt.Sprint(response.StatusCode) {
			h.t.Errorf("%s: status %d, want %s\n%.1000s", line, response.StatusCode, want, text)
		}
		for _, name := range []string{"digest", "jobId", "id"} {
			if match := regexp.MustCompile(`"` + name + `":"?([^",]+)`).FindStringSubmatch(text); match != nil {
				h.words[name] = match[1]
			}
		}
		if response.StatusCode == http.StatusAccepted {
			waitFor(h.t, "a job to end", func() bool {
				text = c.ask(h.expand("GET /jobs/$jobId"), "", http.StatusOK)
				h.search("the job of "+line, "", text)
				return strings.Contains(text, `"completedAt"`)
			})
		}
		h.searchFiles(line)
	}
	return text
}

// follow searches a stream of events up to the first line that has a phrase.
func (h *hunt) follow(c *console, line, phrase string) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	response := h.send(ctx, c, line)
	defer response.Body.Close()
	for events, event := bufio.NewReader(response.Body), ""; !strings.Contains(event, phrase); {
		var err error
		event, err = events.ReadString('\n')
		must(h.t, err)
		h.search("the stream of "+line, "", event)
	}
}

func (h *hunt) everyRoute() {
	h.setUp()
	h.words["typedjson"], h.words["storedjson"] = string(jsonOf(h.t, h.words["typed"])), string(jsonOf(h.t, h.words["stored"]))
	h.words["otherjson"] = string(jsonOf(h.t, h.words["other"]))
	c := h.console()
	var list struct{ Items []struct{ ID string } }
	must(h.t, json.Unmarshal([]byte(h.ask(c, "200 GET /servers?limit=100")), &list))
	for i, server := range list.Items {
		h.words["server"] = server.ID
		h.ask(c, `
			200 GET /servers/$server
			? POST /servers/$server/test {"toolName": "echo", "input": {"message": $otherjson, "password": $typedjson}, "trust": true}
			? GET /servers/$server/test-history
			? GET /servers/$server/logs`)
		// No one console has to last for the whole test.
		if i%8 == 7 || i == len(list.Items)-1 {
			h.finish(c.process)
			c = h.console()
		}
	}
	h.ask(c, `
		200 GET /api/health
		200 GET /openapi.json
		200 GET /auth/session
		401 POST /auth/login {"token": $typedjson}
		200 GET /clients
		200 GET /providers
		202 POST /servers/project:kept/inspect {}
		200 GET /servers/project:kept/inspection
		202 POST /servers/project:failing/inspect {}
		200 GET /servers/project:failing/inspection
		202 POST /servers/local:varied/inspect {}
		200 GET /servers/local:varied/inspection
		200 GET /servers/project:kept/test-history
		200 GET /servers/project:kept/test-history/$id
		200 GET /servers/project:kept/metrics
		409 POST /servers/project:kept/start
		409 POST /servers/project:kept/stop
		200 GET /gateway
		404 POST /gateway/start {}
		404 POST /gateway/stop {}
		200 GET /secrets/bitwarden?search=shop
		? POST /secrets {"name": "typed", "value": $typedjson}
		400 POST /secrets {"name": "typed", "link": $typedjson}
		400 POST /secrets {"name": "typed", "value": [$typedjson]}
		400 POST /secrets {"name": "typed", "value": $typed}
		200 GET /secrets
		? DELETE /secrets/repository:typed`)
	h.follow(c, "GET /servers/project:kept/logs/stream?tail=100", "(sensitive)")
	h.trafficRoutes(c)
	h.ask(c, `
		200 GET /config/export
		200 GET /config/unmanaged
		200 POST /config/unmanaged/import {"names": ["theirs", "theirremote", "committed"]}
		200 POST /config/import {"json": "{\"pasted\": {\"command\": \"x\", \"env\": {\"API_KEY\": \"$pasted\"}}}"}
		400 POST /config/import {"json": "{\"pasted\": {\"env\": {\"API_KEY\": $pasted}}}"}
		400 POST /config/import {"files": {"x.mcpform.hcl": "locals { token = \"$pasted }"}}
		201 POST /servers {"name": "added", "command": "x", "args": ["--token", "$added"], "env": {"API_TOKEN": {"kind": "text", "text": "$added"}}}
		400 POST /servers {"name": "nothing", "url": "htp://app:$added@example.com"}
		200 PUT /servers/project:plain/config {"changes": [{"path": "env", "key": "API_KEY", "value": {"kind": "text", "text": "$addedheader"}}]}
		200 GET /catalog
		200 GET /catalog/hosted
		202 POST /catalog/hosted/install {"config": {"hosted.key": "$installed"}}
		202 POST /servers/local:varied/disable
		202 POST /servers/local:varied/enable
		? DELETE /servers/local:own
		200 GET /plan?global=true
		200 GET /plan
		202 POST /apply {"digest": "$digest"}
		200 GET /backups
		200 GET /backups/$id/plan?wholeFile=true
		200 GET /backups
		202 POST /backups/$id/restore {}
		200 GET /jobs?limit=100
		200 GET /jobs/$jobId
		? DELETE /jobs/$jobId
		? POST /auth/logout`)

	var document struct{ Paths map[string]map[string]any }
	must(h.t, json.Unmarshal([]byte(h.run("0 ui --openapi")), &document))
	var routes []string
	for path, methods := range document.Paths {
		for method := range methods {
			route := strings.ToUpper(method) + " " + path
			routes = append(routes, route)
			pattern := regexp.MustCompile("^" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, "[^/]+") + "$")
			h.driven[route] = slices.ContainsFunc(slices.Collect(maps.Keys(h.driven)), pattern.MatchString)
		}
	}
	h.requireAll(routes)
	h.finish(c.process)
}

func (h *hunt) trafficRoutes(c *console) {
	client := h.connect(h.argv("proxy kept"), nil, keptPlaces)
	h.ask(c, `
		200 GET /traffic/live/proxies
		200 POST /traffic/live/intercept {"tools": ["echo"], "direction": "client_to_server"}`)
	for _, end := range []string{"held/$held/forward", "held/$held/drop", `held/$held/modify {"text": $edit}`, "forward"} {
		h.hold(client)
		h.follow(c, "GET /traffic/live/stream", h.words["held"])
		h.words["edit"] = string(jsonOf(h.t, h.run("0 traffic held $held")))
		h.ask(c, `
			200 GET /traffic/live/held
			200 GET /traffic/live/held/$held
			400 POST /traffic/live/held/$held/modify {"text": $typedjson}
			? POST /traffic/live/`+end)
		client.receive()
	}
	h.ask(c, "200 POST /traffic/live/passthrough {}")
	client.leave()
	h.ask(c, `
		200 GET /traffic
		200 GET /traffic/last
		200 GET /traffic/last/messages/2
		200 GET /traffic/last/export
		200 POST /traffic/last/replay/plan {"name": "varied"}
		202 POST /traffic/last/replay {"name": "varied", "digest": "$digest"}
		200 POST /traffic/last/replay/plan {"url": "http://app:$theiruser@$host/mcp?token=$theirquery"}
		202 POST /traffic/last/replay {"url": "http://app:$theiruser@$host/mcp?token=$theirquery", "digest": "$digest"}
		? DELETE /traffic/last`)
}
