package engine

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// dockerRun returns a container's launch as a command of the docker CLI, for a server that may not use the launcher.
func (l *loader) dockerRun(server *config.Server) *schema.Launch {
	c := server.Launch.Container
	run := &schema.Launch{Command: schema.Literal("docker"), Env: map[string]*schema.Text{}}
	add := func(words ...string) {
		for _, word := range words {
			run.Args = append(run.Args, schema.Literal(word))
		}
	}
	// The log would be a copy of all that the server answers.
	add("run", "-i", "--rm", "--init", "--security-opt", "no-new-privileges", "--cap-drop", "ALL", "--log-driver", "none")
	for _, setting := range c.Settings {
		switch kind, word := schema.SettingKinds[schema.SettingIndex(setting.Name)], setting.Value.Fill(""); {
		case kind.Name == "limits.memory":
			add("--memory", word, "--memory-swap", word)
		case kind.Name == "limits.disk":
			add("--storage-opt", "size="+word)
		case kind.Name == "network.mode" && word != "overlay":
			add("--network", word)
		case kind.Docker && server.Scope == schema.Project:
			run.Args = append(run.Args, schema.Literal("--"+kind.Flag), setting.Value)
		case kind.Docker:
			run.Args = append(run.Args, schema.Literal("--"+kind.Flag), l.realPaths(setting.Value))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(server.Launch.Env)) {
		text := server.Launch.Env[name]
		switch value, plain := text.Plain(); {
		case !steersDocker(name):
			add("-e", name)
			run.Env[name] = text
		case plain && !text.Sensitive() && l.Masker.Credentials(mask.Text{Name: name, Value: value}) == nil:
			add("-e", name+"="+value)
		default:
			l.diags.Fail(server.AtItem("env", name), name+" cannot reach the container without steering the docker command too, or showing in its arguments", "Remove launcher = false.")
		}
	}
	add(c.Image)
	run.Args = append(run.Args, server.Launch.Args...)
	return run
}

// steersDocker reports whether a variable that is meant for a container would change what the docker CLI does.
func steersDocker(name string) bool {
	name = strings.ToUpper(name)
	return slices.Contains([]string{"PATH", "HOME", "USERPROFILE", "TMPDIR", "GODEBUG"}, name) || strings.HasSuffix(name, "_PROXY") ||
		slices.ContainsFunc([]string{"DOCKER_", "LD_", "DYLD_", "SSH_", "SSL_", "XDG_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// realPaths returns a text with this machine's folders in place of references to them.
func (e *Engine) realPaths(text *schema.Text) *schema.Text {
	text = proto.CloneOf(text)
	for _, s := range text.Segments {
		if s.Kind != schema.Kind_PATH {
			continue
		}
		if s.Kind = schema.Kind_LITERAL; s.Value == "home" || e.Global {
			s.Value = e.Home
		} else {
			s.Value = e.Dir
		}
	}
	return text
}
