package main

import (
	"fmt"
	"strings"
	"time"
)

// The tools' names, which are also those of their executables.
const (
	mcpform   = "mcpform"
	agentsync = "agentsync"
	dotagents = "dotagents"
	ruler     = "ruler"
	rulesync  = "rulesync"
	addMCP    = "add-mcp"

	inspector    = "mcp-inspector"
	mcpRemote    = "mcp-remote"
	supergateway = "supergateway"
	compose      = "docker-compose"
	jq           = "jq"
)

// files maps paths that begin with home/ or project/ to their content.
type files map[string]string

// calls holds the arguments of one or more runs of a tool, which are timed together.
type calls [][]string

// A tool says how to make one program do a workload.
type tool struct {
	name       string
	versionArg string               // "" if only its npm package tells the version
	config     func(workload) files // nil if it needs none
	apply      func(workload) calls
	check      calls                               // in project scope
	driftExit  int                                 // check's exit code on drift
	list       func(url string) calls              // lists an HTTP server's tools
	bridge     func(url string) []string           // serves an HTTP server on stdio
	publish    func(command, port string) []string // serves a stdio server over streamable HTTP
}

// tools lists the report's columns.
var tools = []*tool{
	{
		name: mcpform, versionArg: "version", config: mcpformConfig,
		apply: byScope("apply -y", "apply -y"),
		check: call("check"), driftExit: 2,
		list: func(string) calls { return call("tools x") },
		bridge: func(url string) []string {
			return []string{"run", "--format=1", "--name=x", "--scope=user", "--url=" + url}
		},
		publish: func(command, port string) []string {
			return []string{"proxy", "--listen", "127.0.0.1:" + port, "--", command}
		},
	},
	{
		name: agentsync, versionArg: "--version", config: agentsyncConfig,
		apply: byScope("apply --scope project", "apply --scope user"),
		check: call("status --scope project --exit-code"), driftExit: 2,
	},
	{
		name: dotagents, versionArg: "--version", config: dotagentsConfig,
		apply: byScope("install", "--user install"),
	},
	{
		name: ruler, versionArg: "--version", config: rulerConfig,
		apply: func(workload) calls { return call("apply") }, // it has no user scope
	},
	{
		name: rulesync, versionArg: "--version", config: rulesyncConfig,
		apply: byScope("generate", "generate -g"),
		check: call("generate --check"), driftExit: 1,
	},
	{name: addMCP, versionArg: "--version", apply: addMCPCalls},
	{name: inspector, list: func(url string) calls { return call("--cli " + url + " --transport http --method tools/list") }},
	{name: mcpRemote, bridge: func(url string) []string {
		return []string{url, "--allow-http", "--transport", "http-only", "--silent"}
	}},
	{
		name:   supergateway,
		bridge: func(url string) []string { return []string{"--streamableHttp", url, "--logLevel", "none"} },
		publish: func(command, port string) []string {
			return []string{"--stdio", command, "--outputTransport", "streamableHttp", "--stateful", "--port", port, "--logLevel", "none"}
		},
	},
	{name: compose, versionArg: "version"},
	{name: jq, versionArg: "--version"},
}

func call(args string) calls { return calls{strings.Fields(args)} }

func byScope(project, user string) func(workload) calls {
	return func(w workload) calls {
		if w.user {
			return call(user)
		}
		return call(project)
	}
}

// spell writes a server in a tool's syntax. Both formats take the name as
// argument 1; argument 2 is the id for stdio, and the URL for http.
func spell(s server, stdio, http string) string {
	if s.url != "" {
		return fmt.Sprintf(http, s.name, s.url)
	}
	return fmt.Sprintf(stdio, s.name, s.id)
}

// spellAll spells each server of a workload, with sep between them.
func spellAll(w workload, stdio, http, sep string) string {
	entries := make([]string, 0, w.servers)
	for _, s := range w.declared() {
		entries = append(entries, spell(s, stdio, http))
	}
	return strings.Join(entries, sep)
}

// quoteAll writes a list of plain names, as JSON and HCL both have it.
func quoteAll(names []string) string { return `["` + strings.Join(names, `", "`) + `"]` }

func mcpformConfig(w workload) files {
	end := "}\n"
	if w.user {
		end = "  scope = \"user\"\n}\n"
	}
	settings := ""
	if w.clients != nil {
		settings = "mcpform {\n  clients = " + quoteAll(w.clients) + "\n}\n\n"
	}
	return files{"project/mcpform.hcl": settings + spellAll(w,
		"server \"stdio\" %q {\n  command = \"srv\"\n  args = [\"--id\", %q]\n"+end,
		"server \"http\" %q {\n  url = %q\n"+end, "\n")}
}

func agentsyncConfig(w workload) files {
	dir := "project/.agentsync/"
	if w.user {
		dir = "home/.agentsync/"
	}
	config := files{dir + "agentsync.toml": "[agents]\nclaude = { enabled = true }\n"}
	for _, s := range w.declared() {
		config[dir+"mcp/"+s.name+".toml"] = spell(s,
			"[server]\ntype = \"stdio\"\ncommand = \"srv\"\nargs = [\"--id\", %[2]q]\n",
			"[server]\ntype = \"http\"\nurl = %[2]q\n")
	}
	return config
}

func dotagentsConfig(w workload) files {
	path := "project/agents.toml"
	if w.user {
		path = "home/.agents/agents.toml"
	}
	return files{
		path: "version = 1\nagents = [\"claude\"]\nmcp = [\n" + spellAll(w,
			`{ name = %q, command = "srv", args = ["--id", %q] }`,
			`{ name = %q, url = %q }`, ",\n") + "\n]\n",
		// Without a recent answer here, each command waits on an online update check.
		"home/.dotagents/update-check.json": fmt.Sprintf(
			`{"lastCheck":%d,"latestVersion":"0.0.0"}`, time.Now().UnixMilli()),
	}
}

func rulerConfig(w workload) files {
	return files{
		"project/.ruler/AGENTS.md": "Be brief.\n",
		"project/.ruler/ruler.toml": "default_agents = [\"claude\"]\n[mcp_servers]\n" + spellAll(w,
			`%s = { command = "srv", args = ["--id", %q] }`,
			`%s = { url = %q }`, "\n") + "\n",
	}
}

func rulesyncConfig(w workload) files {
	var targets []string
	for _, name := range w.clients {
		targets = append(targets, clients[name].rulesync)
	}
	if targets == nil {
		targets = []string{"claudecode"}
	}
	return files{
		"project/rulesync.jsonc": `{"targets":` + quoteAll(targets) + `,"features":["mcp"]}`,
		"project/.rulesync/mcp.json": `{"mcpServers": {` + spellAll(w,
			`%q: {"type": "stdio", "command": "srv", "args": ["--id", %q]}`,
			`%q: {"type": "http", "url": %q}`, ",\n") + "}}\n",
	}
}

// addMCPCalls returns one call for each server, as add-mcp has no configuration file.
func addMCPCalls(w workload) calls {
	all := make(calls, 0, w.servers)
	for _, s := range w.declared() {
		args := []string{spell(s, "srv --id %[2]s", "%[2]s"), "-n", s.name, "-a", "claude-code", "-y"}
		if w.user {
			args = append(args, "-g")
		}
		all = append(all, args)
	}
	return all
}
