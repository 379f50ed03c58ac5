package main

import (
	"slices"
	"strings"
)

// An action is the command that a case times.
type action int

const (
	// apply writes the servers, starting from no state and no entries.
	apply action = iota
	// check confirms that what the tool has applied is in sync.
	check
)

// A benchCase is one row of the report.
type benchCase struct {
	name     string
	action   action
	workload workload
	peers    []string // the tools timed beside mcpform
	targets  []target
	setUp    setUp // in place of action and workload, for a row of the second table
	docker   bool  // it needs an engine
	exposed  bool  // a peer listens on all interfaces
}

// includes reports whether a tool takes part in the case.
func (c *benchCase) includes(toolName string) bool {
	return toolName == mcpform || slices.Contains(c.peers, toolName)
}

// serves reports whether the case has a running server.
func (c *benchCase) serves() bool { return c.setUp != nil }

// Targets that several cases have.
var (
	quickStart  = []target{startsWithin{times: 2}}
	smallAtRest = []target{restsUnder{bytes: 30 * megabyte}}
	flat        = []target{staysFlat{times: 1.25}}
)

// Cases that another case's target refers to.
const (
	apply1000 = "project apply, 1,000"
	check1000 = "check, 1,000"
	oneClient = "user apply, 10 stdio, 1 client"
)

// cases lists the rows in the order in which they run.
var cases = []*benchCase{
	{
		name:     "project apply, 10",
		workload: workload{servers: 10},
		peers:    []string{agentsync, dotagents, ruler, rulesync, addMCP},
		targets:  []target{faster{times: 15, than: []string{dotagents, ruler, rulesync, addMCP}}},
	},
	{
		name:     apply1000,
		workload: workload{servers: 1000},
		peers:    []string{agentsync, dotagents, ruler, rulesync},
		targets: []target{
			faster{times: 2, than: []string{agentsync}},
			faster{times: 9, than: []string{dotagents}},
		},
	},
	{
		name:     "project apply, 10,000",
		workload: workload{servers: 10000},
		targets:  []target{scales{times: 12, from: apply1000}},
	},
	{
		name:     "check, 10",
		action:   check,
		workload: workload{servers: 10},
		peers:    []string{agentsync, rulesync},
		targets:  []target{faster{times: 15, than: []string{rulesync}}},
	},
	{
		name:     check1000,
		action:   check,
		workload: workload{servers: 1000},
		peers:    []string{agentsync, rulesync},
		targets: []target{
			faster{times: 2, than: []string{agentsync}},
			faster{times: 9, than: []string{dotagents}, in: apply1000}, // dotagents has no check
		},
	},
	{
		name:     "check, 10,000",
		action:   check,
		workload: workload{servers: 10000},
		targets:  []target{scales{times: 12, from: check1000}},
	},
	{
		name:     "user apply, 5 MB",
		workload: workload{servers: 10, user: true, fileSize: 5 * megabyte},
		peers:    []string{agentsync, dotagents, rulesync},
		targets: []target{
			faster{times: 5, than: []string{agentsync}},
			faster{times: 8, than: []string{dotagents}},
		},
	},
	{
		name:     "user apply, 50 MB",
		workload: workload{servers: 10, user: true, fileSize: 50 * megabyte},
		peers:    []string{agentsync, dotagents, rulesync},
		targets: []target{
			faster{times: 4, than: []string{agentsync, dotagents, rulesync}},
			fits{bytes: 120 * megabyte},
		},
	},
	{
		name:     oneClient,
		workload: workload{servers: 10, user: true, allStdio: true, clients: []string{"claude-code"}},
	},
	{
		name:     "user apply, 10 stdio, 13 clients",
		workload: workload{servers: 10, user: true, allStdio: true, clients: allClients()},
		targets:  []target{scales{times: 2, from: oneClient}},
	},
	{
		name:     "user apply, 10, the clients that rulesync has too (" + strings.Join(rulesyncClients(), ", ") + ")",
		workload: workload{servers: 10, user: true, clients: rulesyncClients()},
		peers:    []string{rulesync},
		targets:  []target{faster{times: 15, than: []string{rulesync}}},
	},
	{
		name:     "user apply, 1,000, Codex's TOML",
		workload: workload{servers: 1000, user: true, clients: []string{"codex"}},
		peers:    []string{rulesync},
	},
	{
		name:    "tools, over HTTP",
		setUp:   listTools,
		peers:   []string{inspector},
		targets: []target{faster{times: 10, than: []string{inspector}}},
	},
	{
		name:    "bridge, added to a call",
		setUp:   bridgeCalls,
		peers:   []string{mcpRemote, supergateway},
		targets: []target{addsLess{share: 0.2, than: []string{mcpRemote, supergateway}}},
	},
	{
		name:    "proxy, stdio to HTTP, added to a call",
		setUp:   proxyCalls(toHTTP),
		peers:   []string{mcpRemote, supergateway},
		targets: []target{addsLess{share: 0.2, than: []string{mcpRemote, supergateway}}},
	},
	{
		name:    "proxy, stdio to HTTP, 250 calls, 16 at a time",
		setUp:   proxyFloods(toHTTP),
		peers:   []string{mcpRemote, supergateway},
		targets: []target{faster{times: 2, than: []string{mcpRemote, supergateway}}, holdsLess{share: 0.5}},
	},
	{
		name:    "proxy, HTTP to stdio, added to a call",
		setUp:   proxyCalls(toStdio),
		exposed: true,
		peers:   []string{supergateway},
		targets: []target{addsLess{share: 0.2, than: []string{supergateway}}},
	},
	{
		name:    "proxy, HTTP to stdio, 250 calls, 16 at a time",
		setUp:   proxyFloods(toStdio),
		exposed: true,
		peers:   []string{supergateway},
		targets: []target{faster{times: 2, than: []string{supergateway}}, holdsLess{share: 0.5}},
	},
	{name: "proxy, stdio to stdio, memory over a million messages", setUp: proxyMillion(stdioToStdio), targets: flat},
	{name: "listening proxy, HTTP to stdio, memory over a million messages", setUp: proxyMillion(toStdio), targets: flat},
	{
		name:    "search, cached catalog of 20,000",
		setUp:   searchCatalog,
		peers:   []string{jq},
		targets: []target{faster{times: 2, than: []string{jq}}},
	},
	{name: "launcher, added to a start", setUp: startPlain, targets: quickStart},
	{name: "launcher, added to a start, stored secret", setUp: startWithSecret, targets: quickStart},
	{name: "launcher, added to a start, allowed_paths", setUp: startConfined, targets: quickStart},
	{name: "launcher, memory at rest", setUp: restAfter(1), targets: smallAtRest},
	{name: "launcher, memory at rest, after a 20 MB frame each way", setUp: restAfter(20 * megabyte), targets: smallAtRest},
	{
		name:    "check --recursive, 200 configurations of 10",
		setUp:   checkMonorepo,
		targets: []target{takesAtMost{share: 0.1, of: "200 separate runs"}},
	},
	{
		name:    "console, from the command to the first usable page",
		setUp:   firstPage,
		peers:   []string{inspector},
		targets: []target{faster{times: 2, than: []string{inspector}}},
	},
	{
		name:    "console, 95th percentile of /servers, 1,000 servers, 50 users",
		setUp:   consoleLoad,
		targets: []target{takesAtMost{share: 10, of: "/api/health"}},
	},
	{
		name:    "docker, plan of 20 unchanged services",
		setUp:   planServices,
		docker:  true,
		peers:   []string{compose},
		targets: []target{faster{times: 2, than: []string{compose}}},
	},
	{
		name:    "docker, added to a start on demand",
		setUp:   startContainers,
		docker:  true,
		targets: []target{addsAtMost{share: 0.15, to: "docker run -i --rm"}},
	},
}
