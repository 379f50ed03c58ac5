package client

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

func codex() *Client {
	c := &Client{Name: "codex", Title: "Codex", Program: "codex", Files: both(Location{
		Paths:  func(m Machine) []string { return under(m.folder("CODEX_HOME", m.Home, ".codex"), "config.toml") },
		Syntax: document.TOML, Table: []string{"mcp_servers"}, Broken: "Codex does not start with it either.",
		extra: func(Machine) [][]string { return [][]string{{"projects"}} },
		Shape: usual(Shape{
			Types: types{stdio: "", http: ""}, Headers: "http_headers", Cwd: "cwd", Tools: "enabled_tools", Timeout: "tool_timeout_sec", TimeoutUnit: time.Second,
			Off: enabled, Kept: []string{"tools"}, Names: []string{"env_vars", "env_http_headers", "bearer_token_env_var"}, Merges: true, Hides: true,
			byName: codexByName, fromNames: codexFromNames, invalid: codexInvalid,
			badName: func(name string) string {
				if strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_:@/.-") != "" || strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
					return "its name may have only letters, digits and _ : @ / . -"
				}
				return ""
			},
		}),
	}, ".codex/config.toml")}
	c.trust = func(m Machine, read Reader) Trust {
		projects := read(c.Files[schema.User].path(m), document.TOML).At("projects")
		levelOf := func(dir string) any {
			level := projects.At(dir, "trust_level").Value()
			if level == nil && m.OS == "windows" { // There Codex writes the folder in lower case.
				return projects.At(strings.ToLower(dir), "trust_level").Value()
			}
			return level
		}
		for dir := m.Project; ; dir = filepath.Dir(dir) {
			if level := levelOf(dir); level != nil {
				return trustIf(level == "trusted")
			}
			if !strings.HasPrefix(dir, m.Main+string(filepath.Separator)) {
				return trustIf(levelOf(m.Main) == "trusted")
			}
		}
	}
	return c
}

// codexByName is all that Codex has for references: a variable handed on under its own name, and a whole header.
func codexByName(e *encoder, l *schema.Launch) *schema.Launch {
	rest := &schema.Launch{Command: l.Command, Args: l.Args, Url: l.Url, Headers: map[string]*schema.Text{}}
	var names []any
	if names, rest.Env = forwarded(l.Env); names != nil {
		e.named = e.named.With("env_vars", names)
	}
	var headers document.Object
	for _, key := range slices.Sorted(maps.Keys(l.Headers)) {
		if name := variable(l.Headers[key], "Bearer "); name != "" && strings.EqualFold(key, "Authorization") {
			e.named = e.named.With("bearer_token_env_var", name)
		} else if name := variable(l.Headers[key], ""); name != "" {
			headers = headers.With(key, name)
		} else {
			rest.Headers[key] = l.Headers[key]
		}
	}
	if headers != nil {
		e.named = e.named.With("env_http_headers", headers)
	}
	return rest
}

func codexFromNames(entry document.Object, l *schema.Launch) {
	if l.Transport == stdio {
		for _, name := range stringsIn(entry.Get("env_vars")) {
			l.Env[name] = schema.Reference(schema.Kind_ENV, name)
		}
		return
	}
	headers, _ := entry.Get("env_http_headers").(document.Object)
	for _, m := range headers {
		if name, ok := m.Value.(string); ok {
			l.Headers[m.Key] = schema.Reference(schema.Kind_ENV, name)
		}
	}
	if name, ok := entry.Get("bearer_token_env_var").(string); ok {
		l.Headers["Authorization"] = schema.Join(schema.Literal("Bearer "), schema.Reference(schema.Kind_ENV, name))
	}
}

func codexInvalid(entry document.Object) string {
	foreign := []string{"bearer_token", "args", "env", "env_vars", "cwd"}
	if entry.Has("command") {
		foreign = []string{"bearer_token", "url", "bearer_token_env_var", "http_headers", "env_http_headers"}
	}
	for _, field := range foreign {
		if entry.Has(field) {
			return field + " does not go with its transport, which fails Codex's whole configuration"
		}
	}
	return ""
}
