package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
)

const megabyte = 1_000_000

// A workload is the job that every tool in a case is given.
type workload struct {
	servers  int
	user     bool     // user scope, not project scope
	fileSize int      // bytes already in ~/.claude.json, in user scope
	clients  []string // in user scope; nil for Claude Code alone
	allStdio bool     // no HTTP servers, which Claude Desktop's file cannot hold
}

// A server is an HTTP server if it has a URL, and otherwise the command
// `srv --id ID`. None is ever started or contacted.
type server struct {
	name, id, url string
}

// declared returns the servers s0, s1 and so on: even ones stdio, and odd ones HTTP unless all are stdio.
func (w workload) declared() []server {
	servers := make([]server, w.servers)
	for i := range servers {
		id := strconv.Itoa(i)
		servers[i] = server{name: "s" + id, id: id}
		if i%2 == 1 && !w.allStdio {
			servers[i].url = "http://127.0.0.1:9/mcp/" + id
		}
	}
	return servers
}

// clientFile returns the place in a sandbox of Claude Code's file.
func (w workload) clientFile() string {
	if w.user {
		return "home/.claude.json"
	}
	return "project/.mcp.json"
}

// projectEntry is one member of "projects" in ~/.claude.json. Its index has a
// fixed width, so that all entries have one length. It is all ASCII, the best
// case for Node.js, which doubles a string's size for one wide character.
const projectEntry = `
    "/home/dev/src/project-%07[1]d": {
      "allowedTools": [
        "Bash(git status:*)",
        "Bash(go test:*)"
      ],
      "history": [
        {
          "display": "Explain why the \"retry\" test in project %07[1]d fails on a slow machine, then fix it without raising the timeout.\nKeep the public interface as it is.",
          "pastedContents": {}
        },
        {
          "display": "Review the last three commits for error handling that hides the cause, and list what you would change, most serious first.",
          "pastedContents": {}
        }
      ],
      "mcpContextUris": [],
      "mcpServers": {},
      "enabledMcpjsonServers": [],
      "disabledMcpjsonServers": [],
      "hasTrustDialogAccepted": true,
      "projectOnboardingSeenCount": 3,
      "lastCost": 0.4215,
      "lastDuration": 183204,
      "lastSessionId": "00000000-0000-4000-8000-00000%07[1]d"
    }`

// projects returns how many entries bring ~/.claude.json to its size.
func (w workload) projects() int {
	return w.fileSize / len(fmt.Sprintf(projectEntry+",", 0))
}

// existing returns the client's file as it is before an apply, or nil if there is none.
func (w workload) existing() []byte {
	if w.fileSize == 0 {
		return nil
	}
	data := []byte("{\n  \"numStartups\": 412,\n  \"projects\": {")
	for i := range w.projects() {
		data = fmt.Appendf(data, projectEntry+",", i)
	}
	data = bytes.TrimSuffix(data, []byte(","))
	return append(data, "\n  },\n  \"hasCompletedOnboarding\": true,\n  \"mcpServers\": {}\n}\n"...)
}

// verify confirms that Claude Code's file holds exactly the declared servers, and
// all the projects that it held before.
func (w workload) verify(data []byte) error {
	var file struct {
		Servers  map[string]struct{ Command, URL string } `json:"mcpServers"`
		Projects map[string]struct{}                      `json:"projects"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	if len(file.Servers) != w.servers {
		return fmt.Errorf("%d servers, want %d", len(file.Servers), w.servers)
	}
	for _, s := range w.declared() {
		entry := file.Servers[s.name]
		if entry.URL != s.url || (s.url == "" && entry.Command != "srv") {
			return fmt.Errorf("server %s is not as declared", s.name)
		}
	}
	if len(file.Projects) != w.projects() {
		return fmt.Errorf("%d projects, want %d", len(file.Projects), w.projects())
	}
	return nil
}
