package test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const storedRelease = "../testdata/stored/0.2.0"

// storedProject puts the files of a release back at the paths that they name. The checkout may be hidden afterwards.
func storedProject(t *testing.T) *project {
	t.Helper()
	m := newMachine(t)
	must(t, os.CopyFS(m.root, os.DirFS(storedRelease)))
	m.mount(m.root, "/mnt", "", syscall.MS_BIND, "")
	m.root, m.home = "/mnt", "/mnt/home"
	m.env["HOME"], m.env["XDG_STATE_HOME"] = m.home, "/mnt/home/state"
	p := m.newProject("shop")
	p.start("chmod", "-R", "go=", m.home).exits(0)
	for _, built := range []func() (string, error){binary, fixtureServer} {
		program, err := built()
		must(t, err)
		p.putOnPath(program)
	}
	return p
}

// covers requires that got has all that want has. An object may have gained fields.
func covers(t tester, where string, want, got any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			covers(t, where+"."+key, value, object[key])
		}
	case []any:
		list, _ := got.([]any)
		same(t, "the length of "+where, len(want), len(list))
		for i, value := range want {
			covers(t, fmt.Sprintf("%s[%d]", where, i), value, list[i])
		}
	default:
		same(t, where, want, got)
	}
}

func TestFaultStoredFilesOpen(t *testing.T) {
	_, err := fixtureServer()
	must(t, err)
	isolated(t, func() {
		p := storedProject(t)
		c := p.ui()
		for question, want := range readJSON(t, "/mnt/readings.json") {
			var answer string
			if strings.HasPrefix(question, "GET ") {
				answer = c.ask(question, "", http.StatusOK)
			} else {
				answer = p.mcpform(strings.Fields(question)...).exits(0)
			}
			var got any
			must(t, json.Unmarshal([]byte(answer), &got))
			covers(t, question, want, got)
		}

		same(t, "a secret", "stored-value", strings.TrimSpace(p.mcpform("secret", "get", "shop").exits(0)))
		same(t, "a global secret", "global-value", strings.TrimSpace(p.mcpform("secret", "get", "everywhere", "--global").exits(0)))
		same(t, "the login's token", "Bearer stored-access", p.sentTo("127.0.0.1:7001"))

		// The launcher gives a secret only to an entry that the approvals have.
		same(t, "a launcher entry of format 1", "stored-value", p.open("files").call("env", `{"name":"SHOP_KEY"}`))
		contains(t, p.open("taped").call("echo", `{"message":"again"}`), "again")

		pins := readJSON(t, p.path("mcpform.lock"))["pins"]
		p.mcpform("apply", "saved.plan").exits(0)
		same(t, "the pins in the rewritten lock", pins, readJSON(t, p.path("mcpform.lock"))["pins"])
		p.settled()
		p.mcpform("destroy", "-y").exits(0)
		same(t, "what the lock, the ledger and the journal did not own", servers{{"user", "own"}: "theirs"}, p.found())

		first, _ := filepath.Glob(p.state("backups/*"))
		p.mcpform("restore", "-y", filepath.Base(first[1])).exits(0)
		same(t, "a restored entry", "notes-1", p.found()[address{"local", "notes"}])
		p.mcpform("restore", "-y", "--whole-file", filepath.Base(first[0])).exits(0)
		same(t, "a restored file", `{"theme": "dark", "mcpServers": {"own": {"command": "theirs"}}}`+"\n", read(t, p.claudeState()))
	})
}

// sentTo returns the authorisation with which mcpform asks a server at an address.
func (p *project) sentTo(address string) string {
	p.t.Helper()
	sent := make(chan string, 100)
	listener, err := net.Listen("tcp", address)
	must(p.t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		sent <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusTeapot)
	})}}
	server.Start()
	p.start("sh", "-c", `echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}' | mcpform proxy --url "$0"`, server.URL+"/mcp").wait()
	server.Close()
	close(sent)
	return <-sent
}

func TestFaultStoredFilesOfANewerVersionAreRefused(t *testing.T) {
	_, err := fixtureServer()
	must(t, err)
	isolated(t, func() {
		p := storedProject(t)
		// These make the empty files that mcpform locks.
		p.mcpform("backup", "prune").exits(0)
		p.mcpform("secret", "set", "other", "--link", "file:other").exits(0)
		c := p.ui()
		must(t, c.cmd.Process.Signal(os.Interrupt))
		c.wait()
		planning := []string{"plan", "apply -y", "destroy -y", "restore -y"}
		for pattern, commands := range map[string][]string{
			p.path("mcpform.lock"):              append([]string{"check", "lock"}, planning...),
			p.path("saved.plan"):                {"apply saved.plan"},
			p.state("ledger.json"):              planning,
			p.state("journal.json"):             planning,
			p.state("approvals.json"):           planning,
			p.state("backups/*/backup.json"):    {"restore -y", "backup show"},
			p.state("secrets/store.json"):       {"secret get shop", "secret list", "secret rm shop", "secret set shop --link file:other"},
			p.state("recordings/*/header.json"): {"traffic show", "traffic export last"},
			p.state("console/history.db"):       {"ui --listen 0"},
		} {
			paths, _ := filepath.Glob(pattern)
			path := paths[len(paths)-1]
			today := read(t, path)
			newer := regexp.MustCompile(`("format_version": ?)\d`).ReplaceAll([]byte(today), []byte("${1}9"))
			if filepath.Ext(path) == ".db" {
				newer[63] = 9 // The last byte of SQLite's user_version.
			}
			write(t, path, string(newer))
			before := p.files()
			for _, command := range commands {
				p.mcpform(strings.Fields(command)...).fails("newer mcpform", "Upgrade mcpform")
				same(t, "files after "+command, before, p.files())
			}
			write(t, path, today)
		}
		p.mcpform("run", "--format=9", "--name=files", "--scope=project", "--", "touch", "started").fails("newer mcpform", "Upgrade mcpform")
		_, err := os.Stat(p.path("started"))
		same(t, "the server has not started", true, os.IsNotExist(err))
	})
}
