package test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
)

// TestFaultSecret puts a marker in every place that a secret can be, uses every command and route, and looks for the
// markers in each output and file. docs/security.md names the places where one may be.
func TestFaultSecret(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]func(*hunt){
		"text":    (*hunt).everyCommand,
		"json":    func(h *hunt) { h.extra = append(h.extra, "--json"); h.everyCommand() },
		"broken":  (*hunt).brokenFiles,
		"console": (*hunt).everyRoute,
		"control": (*hunt).findsWhatLeaks,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			body(markedMachine(t))
		})
	}
}

// findsWhatLeaks shows that the search can fail.
func (h *hunt) findsWhatLeaks() {
	var leaks []string
	h.report = func(format string, args ...any) { leaks = append(leaks, fmt.Sprintf(format, args...)) }
	h.run("0 secret set stored < $stored\n0 secret get stored")
	value := h.words["stored"]
	for i, text := range []string{url.QueryEscape(value), string(jsonOf(h.t, value)), base64.StdEncoding.EncodeToString([]byte("user:" + value))} {
		write(h.t, h.state(fmt.Sprint("backups/", i)), text)
	}
	h.searchFiles("nothing")
	same(h.t, "the leaks found: "+strings.Join(leaks, "\n"), 4, len(leaks))
}

// looking are the commands that change nothing, and start no server.
const looking = `
	? validate
	? plan --diff
	? plan --policy policy.hcl
	? check --all
	? check --all --policy policy.hcl --format github
	? check --all --policy policy.hcl --format sarif
	? check --all --policy policy.hcl --format markdown
	? check --recursive
	? fmt --check
	? list
	? list --client codex
	? list --client goose
	? explain varied
	? explain launched
	? explain addressed-mcp
	? explain ownremote
	? explain theirs
	? explain inyaml
	? explain x
	? clients
	? doctor
	? secret list
	? backup list
	? backup show
	? outdated
	? restore
	? destroy
	? eject`

func (h *hunt) everyCommand() {
	h.setUp()
	h.login("unwilling", 1)
	h.run(looking)
	h.run(`
		1 status
		2 status --trust
		0 status --client codex --trust`)
	for _, name := range []string{"kept", "varied", "launched", "remote-mcp", "addressed-mcp", "tracker", "own", "ownremote", "theirs", "theirremote"} {
		h.words["name"] = name
		h.run(`
			0 call $name echo message=hello
			1 read $name fixture://nothing`)
	}
	h.run(`
		0 tools kept
		0 prompts kept
		0 resources kept
		0 read kept fixture://greeting
		1 call kept crash
		1 call plain env name=UNSET
		1 tools failing
		1 tools remote-refuse
		0 logs kept
		0 logs varied
		0 lock kept varied remote-mcp addressed-mcp tracker own --tools
		2 verify
		1 lock failing remote-broken addressed-hangup missing --tools
		0 get
		0 providers
		0 schema
		0 version
		0 help
		0 search hosted
		0 show hosted
		? search hosted --catalog http://app:$catalog@$host/catalog.yaml?token=$catalog
		? show hosted --catalog http://app:$catalog@$host/catalog.yaml?token=$catalog
		1 search hosted --catalog http://app:$catalog@$host/hangup?token=$catalog
		1 search hosted --catalog http://app:$catalog@$host/broken?token=$catalog
		0 ui --openapi
		1 start kept
		1 stop kept
		1 restart kept`)
	h.traffic()
	h.edits()

	all, err := helps()
	must(h.t, err)
	h.driven["secret get"] = true // It is there to print a secret.
	h.requireAll(slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(name string) bool {
		return strings.Contains(all[name], " [command]") || strings.HasPrefix(name, "completion")
	}))
}

// connect plays a client of a command's standard input and output. That is the one channel that gets a server's words
// as they are, so it requires that the markers of some places did reach the server.
func (h *hunt) connect(args []string, env map[string]string, places string) *peer {
	program, err := binary()
	must(h.t, err)
	c := newPeer(h.t, h.command(program, args...), env)
	// A client may hand one server the secret of another.
	said := c.call("echo", string(jsonOf(h.t, map[string]string{"message": h.words["other"] + "."})))
	for _, place := range strings.Fields(places) {
		if _, repeated := h.found(said)[place]; !repeated {
			h.t.Errorf("%v: the server did not repeat the marker %s", args, place)
		}
	}
	return c
}

// hold leaves a call with a secret held in a proxy, and makes $held its id.
func (h *hunt) hold(c *peer) {
	c.send(c.callLine("echo", string(jsonOf(h.t, map[string]string{"message": h.expand("$stored $other")}))))
	h.words["held"] = h.awaitHeld(1)[0]
}

const keptPlaces = "stored global linked onepassword dotenv whole argument environment inherited other"

func (h *hunt) traffic() {
	watch := h.mcpform(h.argv("traffic watch")...)
	h.driven["run"] = true
	launched := readJSON(h.t, h.locate("~/.claude.json"))
	var user entry
	must(h.t, json.Unmarshal(jsonOf(h.t, descend(launched, []string{"mcpServers", "launched"})), &user))
	kept := h.launcherEntry("kept")
	for name, value := range kept.Env {
		kept.Env[name] = os.Expand(value, func(name string) string { name, _, _ = strings.Cut(name, ":-"); return h.env[name] })
	}
	for _, c := range []*peer{
		h.connect(user.Args, user.Env, "flag varfile varenv vardefault vararg"),
		h.connect(kept.Args, kept.Env, keptPlaces),
		h.connect(h.argv("proxy varied"), nil, "flag varfile varenv vardefault vararg"),
		h.connect(h.argv("proxy remote-mcp"), nil, "header query userinfo"),
		h.connect(h.argv("proxy addressed-mcp"), nil, "varheader varquery"),
		h.connect(h.argv("proxy tracker"), nil, ""),
		h.connect(h.argv("proxy --url http://app:$theiruser@$host/mcp?token=$theirquery -H X-Api-Key:$theirheader"), nil, "theiruser theirquery theirheader"),
		h.connect(h.argv("proxy -- $fixture -blab -- --token $theirarg"), nil, "theirarg inherited"),
	} {
		c.leave()
		h.finish(c.process)
	}

	h.listeners()

	c := h.connect(h.argv("proxy kept"), nil, keptPlaces)
	h.run("0 traffic intercept --tool echo --direction client_to_server")
	for _, end := range []string{"0 traffic forward $held", "0 traffic drop $held", "0 traffic modify $held --file edit.json"} {
		h.hold(c)
		write(h.t, h.path("edit.json"), strings.Replace(h.run("0 traffic held\n0 traffic held $held"), `message":`, `message": "x", "more":`, 1))
		h.run("1 traffic modify $held < {$typed\n" + end)
		c.receive()
	}
	h.run("0 traffic passthrough")
	c.leave()
	h.finish(c.process)
	h.finish(watch)
	h.run(`
		0 traffic list
		0 traffic show last --full
		0 traffic export last -o export.json
		? traffic replay last -y
		2 traffic replay last -y varied
		1 traffic replay last -y failing
		0 traffic serve last < {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"message":"x"}}}
		0 traffic import export.json
		1 traffic import vars.hcl
		1 proxy failing < {"jsonrpc":"2.0","id":1,"method":"ping"}
		? proxy remote-hangup < {"jsonrpc":"2.0","id":1,"method":"ping"}
		0 traffic rm --all`)
}

// listeners searches what a listening proxy says by itself, to its terminal and to a client, of a server that fails.
func (h *hunt) listeners() {
	for _, name := range []string{"failing", "missing", "remote-hangup"} {
		l := h.listen(append(h.argv("proxy " + name)[1:], "--no-record")...)
		l.token = h.words["console"]
		_, err := l.connect("http", false)
		h.search("the listener's answer for "+name, "", fmt.Sprint(err))
		h.finish(l.process)
	}
}

// edits changes the entries by hand and through mcpform, and leaves.
func (h *hunt) edits() {
	for _, place := range []string{"flag", "vararg", "ownenv", "varheader"} {
		replace(h.t, h.locate("~/.claude.json"), h.words[place], h.words["edited"])
	}
	h.markers["edited"].homes = append(h.markers["edited"].homes, inPrivateFile)
	h.run(`
		0 plan --diff
		2 check --all --format markdown
		0 explain varied
		0 allow -y
		0 apply -y
		0 backup show
		0 restore -y
		0 backup create
		0 restore -y --whole-file
		0 disable varied -y
		0 enable varied -y
		0 add added -y --env API_TOKEN=$added -- $fixture --password $added
		0 add addedremote -y --url http://app:$addedheader@$host/mcp?token=$addedheader -H Authorization:$addedheader
		1 add nothing --url htp://app:$addedheader@example.com
		1 add nothing --env $added -- x
		1 add nothing --url $origin -H $addedheader
		1 plan --var $typed
		1 secret set nothing $typed
		1 secret set nothing --link $typed
		1 call kept sleep --input {"password":$typed}
		0 add --from hosted -y --set hosted.key=$installed
		0 import --from pasted.json
		0 import --client claude-code
		0 import --client codex
		1 init
		0 apply -y
		0 backup show
		0 fmt
		0 remove own -y
		0 forget ownremote
		0 eject -y
		0 list
		0 backup show
		0 restore -y
		0 logout tracker
		0 secret rm other
		0 destroy -y
		0 backup show
		0 backup prune --keep 1
		0 purge --list
		0 purge -y --break-servers --skip-provider docker --skip-provider gateway`)
}

// brokenFiles puts a secret on the faulty line of each kind of file. The short run tries a sample of the commands on each.
func (h *hunt) brokenFiles() {
	h.setUp()
	random := rand.New(rand.NewPCG(*seed, 0))
	lines := strings.Split(strings.TrimSpace(looking), "\n")
	lines = append(lines, "? status", "? lock", "? get", "? apply", "? allow", "? verify", "? plan --json", "? list --json")
	for i, file := range h.archive("broken") {
		path := h.locate(file.Name)
		before := read(h.t, path)
		h.plant(file.Name, string(file.Data))
		failed := h.t.Failed()
		h.run(map[string]string{
			".env": "1 tools kept", ".mcp.json": "? list --json", "pasted.json": "1 import --from pasted.json",
			"~/.codex/config.toml": "? list --client codex", "~/.config/goose/config.yaml": "? list --client goose",
		}[file.Name] + "\n? plan")
		for _, n := range random.Perm(len(lines))[:rounds(2, len(lines))] {
			h.run(lines[n])
		}
		c := h.console()
		h.ask(c, `
			? GET /servers
			? GET /plan
			? GET /config/export
			? GET /config/unmanaged`)
		h.finish(c.process)
		if !failed && h.t.Failed() {
			h.t.Logf("that was with file %d, %s", i+1, file.Name)
		}
		if write(h.t, path, before); before == "" {
			must(h.t, os.Remove(path))
		}
	}
}
