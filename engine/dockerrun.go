package engine

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/dockerrun"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// dockerRun returns a container's launch as a command of the docker CLI, for a server that may not use the launcher.
func (l *loader) dockerRun(server *config.Server) *schema.Launch {
	launch := proto.CloneOf(server.Launch)
	for _, setting := range launch.Container.Settings {
		if setting.Value.Sensitive() {
			l.diags.Fail(server.At(setting.Name), setting.Name+" is sensitive, and would show in the arguments of the docker command", "Remove launcher = false.")
		}
		if server.Scope != schema.Project {
			setting.Value = l.realPaths(setting.Value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		value, plain := launch.Env[name].Plain()
		if dockerrun.Steers(name) && (!plain || launch.Env[name].Sensitive() || l.Masker.Credentials(mask.Text{Name: name, Value: value}) != nil) {
			l.diags.Fail(server.AtItem("env", name), name+" cannot reach the container without steering the docker command too, or showing in its arguments", "Remove launcher = false.")
			delete(launch.Env, name)
		}
	}
	return dockerrun.Write(launch)
}

// realPaths returns a text with this machine's folders in place of references to them.
func (e *Engine) realPaths(text *schema.Text) *schema.Text {
	if e.Global {
		return withFolders(text, e.Home, e.Home)
	}
	return withFolders(text, e.Home, e.Dir)
}

func withFolders(text *schema.Text, home, project string) *schema.Text {
	text = proto.CloneOf(text)
	for _, s := range text.Segments {
		if s.Kind != schema.Kind_PATH {
			continue
		}
		if s.Kind = schema.Kind_LITERAL; s.Value == "home" {
			s.Value = home
		} else {
			s.Value = project
		}
	}
	return text
}
