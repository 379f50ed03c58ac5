package dockerrun

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/schema"
)

// Write returns a container's launch as a command of the docker CLI. The values of variables stay out of its
// arguments, but for those whose names Steers reports.
func Write(l *schema.Launch) *schema.Launch {
	run := &schema.Launch{Command: schema.Literal("docker"), Env: map[string]*schema.Text{}}
	add := func(words ...string) {
		for _, word := range words {
			run.Args = append(run.Args, schema.Literal(word))
		}
	}
	// The log would be a copy of all that the server answers.
	add("run", "-i", "--rm", "--init", "--security-opt", "no-new-privileges", "--cap-drop", "ALL", "--log-driver", "none")
	for _, setting := range l.Container.Settings {
		switch kind, word := schema.SettingKinds[schema.SettingIndex(setting.Name)], setting.Value.Fill(""); {
		case kind.Name == "limits.memory":
			add("--memory", word, "--memory-swap", word)
		case kind.Name == "limits.disk":
			add("--storage-opt", "size="+word)
		case kind.Name == "network.mode" && word != "overlay":
			add("--network", word)
		case kind.Docker:
			run.Args = append(run.Args, schema.Literal("--"+kind.Flag), setting.Value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		if add("-e"); Steers(name) {
			run.Args = append(run.Args, schema.Join(schema.Literal(name+"="), l.Env[name]))
		} else {
			add(name)
			run.Env[name] = l.Env[name]
		}
	}
	add(l.Container.Image)
	run.Args = append(run.Args, l.Args...)
	return run
}

// Steers reports whether a variable that is meant for a container would change what the docker CLI does.
func Steers(name string) bool {
	name = strings.ToUpper(name)
	return slices.Contains([]string{"PATH", "HOME", "USERPROFILE", "TMPDIR", "GODEBUG"}, name) || isProxy(name) ||
		slices.ContainsFunc([]string{"DOCKER_", "LD_", "DYLD_", "SSH_", "SSL_", "XDG_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func isProxy(name string) bool { return strings.HasSuffix(strings.ToUpper(name), "_PROXY") }
