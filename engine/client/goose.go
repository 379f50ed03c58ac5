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

func goose() *Client {
	return &Client{Name: "goose", Title: "Goose", Program: "goose", Files: files{schema.User: {
		Paths: func(m Machine) []string {
			if root := m.Getenv("GOOSE_PATH_ROOT"); filepath.IsAbs(root) {
				return under(root, "config/config.yaml")
			} else if m.OS == "windows" {
				return under(m.app(), "Block/goose/config/config.yaml")
			}
			return under(m.xdg(), "goose/config.yaml")
		},
		Syntax: document.YAML, Table: []string{"extensions"},
		Shape: usual(Shape{
			Types: types{stdio: "stdio", http: "streamable_http"}, Command: "cmd", Env: "envs", Cwd: "cwd", URL: "uri", Aliases: map[string]string{"env": "envs"},
			Tools: "available_tools", Timeout: "timeout", TimeoutUnit: time.Second, Off: enabled, Names: []string{"env_keys", "client_secret_key"},
			Spelling: Spelling{Open: "${", Bare: true, In: []string{"url", "headers"}},
			Kept:     []string{"name", "description", "display_name", "bundled"},
			Defaults: document.Object{
				{Key: "timeout"}, {Key: "timeout", Value: document.Literal("300")}, {Key: "cwd"}, {Key: "socket"}, {Key: "available_tools", Value: []any{}},
			},
			// Goose replaces whatever stands under these keys with its own.
			Reserved: []string{
				"analyze", "apps", "chatrecall", "code_execution", "developer", "extensionmanager", "orchestrator", "scheduler", "skills", "summarize", "summon", "todo", "tom",
			},
			builtin: func(entry document.Object) bool {
				word, _ := entry.Get("type").(string)
				return slices.Contains([]string{"builtin", "platform", "frontend", "inline_python"}, word)
			},
			required: gooseRequired, byName: gooseByName,
			fromNames: func(entry document.Object, l *schema.Launch) {
				for _, name := range stringsIn(entry.Get("env_keys")) {
					if l.Transport == stdio && l.Env[name] == nil {
						l.Env[name] = schema.Reference(schema.Kind_ENV, name)
					}
				}
			},
		}),
	}}}
}

func gooseRequired(name string, remote bool) document.Object {
	fields := document.Object{{Key: "name", Value: name}, {Key: "enabled", Value: true}}
	if remote {
		return fields.With("description", "")
	}
	return fields.With("args", []any{})
}

// gooseRefused lists the variables that Goose drops from an entry, in any case.
var gooseRefused = strings.Fields(`PATH PATHEXT SYSTEMROOT WINDIR LD_LIBRARY_PATH LD_PRELOAD LD_AUDIT LD_DEBUG LD_BIND_NOW LD_ASSUME_KERNEL
	DYLD_LIBRARY_PATH DYLD_INSERT_LIBRARIES DYLD_FRAMEWORK_PATH PYTHONPATH PYTHONHOME NODE_OPTIONS RUBYOPT GEM_PATH GEM_HOME CLASSPATH
	GO111MODULE GOROOT APPINIT_DLLS SESSIONNAME COMSPEC TEMP TMP LOCALAPPDATA USERPROFILE HOMEDRIVE HOMEPATH`)

// gooseByName lists in env_keys each variable that the entry uses, since Goose reads no others.
func gooseByName(e *encoder, l *schema.Launch) *schema.Launch {
	rest := &schema.Launch{Command: l.Command, Args: l.Args, Url: l.Url, Headers: l.Headers}
	var names []any
	names, rest.Env = forwarded(l.Env)
	for _, text := range append(slices.Collect(maps.Values(l.Headers)), l.Url) {
		for _, segment := range text.GetSegments() {
			if segment.Kind == schema.Kind_ENV && !slices.Contains(names, any(segment.Value)) {
				names = append(names, segment.Value)
			}
		}
	}
	slices.SortFunc(names, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
	for _, name := range stringsIn(names) {
		if name != strings.ToUpper(name) {
			e.gap("env", name, "env_keys", "read the variable "+name+", whose name is not in capitals")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		if slices.Contains(gooseRefused, strings.ToUpper(name)) {
			e.gap("env", name, "envs", "set "+name+" in env")
		}
	}
	if names != nil {
		e.named = e.named.With("env_keys", names)
	}
	return rest
}
