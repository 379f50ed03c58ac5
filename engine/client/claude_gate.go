package client

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// claudeGate applies Claude Code's policy, approvals and switches.
func claudeGate(m Machine, read Reader, state string) Gate {
	record := read(state, document.JSON).At("projects", claudeKey(m))
	settings := func(dir, name string) *document.Node { return read(filepath.Join(dir, name), document.JSON) }
	managed := cmp.Or(map[string]string{"darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`}[m.OS], "/etc/claude-code")
	own := []*document.Node{settings(managed, "managed-settings.json"), settings(claudeDir(m), "settings.json"), record}
	all := append(slices.Clone(own), settings(m.Main, ".claude/settings.local.json"), settings(m.Start, ".claude/settings.json"))
	approvers := own
	if record.At("hasTrustDialogAccepted").Value() == true {
		approvers = all
	}
	names := func(sources []*document.Node, key string) map[string]bool {
		set := map[string]bool{}
		for _, source := range sources {
			for _, name := range source.At(key).Strings() {
				set[name] = true
			}
		}
		return set
	}
	approved, rejected := names(approvers, "enabledMcpjsonServers"), names(all, "disabledMcpjsonServers")
	disabled := names([]*document.Node{record}, "disabledMcpServers")
	approveAll := slices.ContainsFunc(approvers, func(n *document.Node) bool { return n.At("enableAllProjectMcpServers").Value() == true })
	exclusive := disk.Exists(filepath.Join(managed, "managed-mcp.json"))

	return func(scope schema.Scope, name string, entry document.Object) (State, string) {
		allowed, limited := claudeListed(all, "allowedMcpServers", name, entry)
		switch denied, _ := claudeListed(all, "deniedMcpServers", name, entry); {
		case exclusive:
			return Blocked, filepath.Join(managed, "managed-mcp.json") + " shuts out all other servers"
		case denied:
			return Blocked, "deniedMcpServers in Claude Code's settings matches it"
		case limited && !allowed:
			return Blocked, "allowedMcpServers in Claude Code's settings does not match it"
		case scope == schema.Project && rejected[name]:
			return Rejected, "it is in disabledMcpjsonServers; claude mcp reset-project-choices asks again"
		case disabled[name]:
			return Disabled, "it is switched off for this project, by an override or by /mcp in Claude Code"
		case scope == schema.Project && !approved[name] && !approveAll:
			return Pending, "start claude in this folder and approve it"
		}
		return Enabled, ""
	}
}

// claudeListed reports whether a policy list matches an entry, and whether there is such a list.
func claudeListed(sources []*document.Node, key, name string, entry document.Object) (matches, present bool) {
	for _, source := range sources {
		rules, ok := source.At(key).Value().([]any)
		present = present || ok
		for _, item := range rules {
			rule, _ := item.(document.Object)
			args, _ := entry.Get("args").([]any)
			url, _ := entry.Get("url").(string)
			if pattern, ok := rule.Get("serverUrl").(string); ok {
				matches, _ = regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", url)
			}
			if matches || rule.Get("serverName") == name || document.Equal(rule.Get("serverCommand"), append([]any{entry.Get("command")}, args...)) {
				return true, true
			}
		}
	}
	return false, present
}
