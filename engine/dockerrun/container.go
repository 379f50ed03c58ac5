package dockerrun

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/schema"
)

// Container returns the launch of a container that does what the command line does, or else what stands in the way.
// It does not judge the values: that is for the docker provider.
func (r *Run) Container() (launch *schema.Launch, obstacle string) {
	c := &converter{Run: r, container: &schema.Container{}, env: map[string]*schema.Text{}, passed: map[string]bool{}}
	if len(r.Global) > 0 {
		return nil, noPlace(r.Global[0])
	}
	for _, flag := range r.Flags {
		if !c.take(flag) {
			return nil, noPlace(flag)
		}
	}
	image, plain := r.Image.Plain()
	if image == "" || !plain {
		return nil, "its image is not written out"
	} else if !r.On("interactive") {
		return nil, "it lacks -i"
	}
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		if !c.passed[name] {
			return nil, fmt.Sprintf("no -e hands on its variable %q", name)
		} else if Steers(name) && !isProxy(name) {
			return nil, fmt.Sprintf("its variable %q steers the docker command too", name)
		}
	}
	c.container.Image = image
	c.keepFilesReachable()
	return &schema.Launch{Container: c.container, Args: r.Args, Env: c.env}, ""
}

// noPlace names a flag, but never its value, which could be a credential.
func noPlace(f Flag) string {
	name := strings.ReplaceAll(f.Name, hole, "…")
	switch {
	case len(name) == 1:
		return "a docker block has no place for -" + name
	case slices.Contains([]string{"volume", "mount", "env", "network", "cap-drop", "security-opt", "memory-swap", "storage-opt", "log-driver", "pull", "rm", "init"}, name):
		return "a docker block has no place for its kind of --" + name
	}
	return "a docker block has no place for --" + name
}

type converter struct {
	*Run
	container *schema.Container
	env       map[string]*schema.Text
	// passed holds the variables of the command that a flag hands on.
	passed map[string]bool
}

// take finds a flag its place, and reports whether there is one.
func (c *converter) take(f Flag) bool {
	word := shape(f.Value)
	if m, ok := f.mount(); ok {
		setting := m.setting()
		c.container.Add("mounts", setting)
		return setting != nil
	}
	switch f.Name {
	case "interactive", "tty":
		return !strings.Contains(word, hole)
	case "rm", "init":
		return c.On(f.Name)
	case "env":
		return c.variable(f)
	case "network":
		return c.network(f.Value)
	case "cap-drop":
		return strings.EqualFold(word, "ALL")
	case "security-opt":
		return slices.Contains([]string{"no-new-privileges", "no-new-privileges:true", "no-new-privileges=true"}, word)
	case "log-driver":
		return word == "none"
	case "pull":
		return word == "missing"
	case "memory-swap":
		limits := c.Values("memory")
		return len(limits) > 0 && shape(limits[len(limits)-1]) == word
	case "storage-opt":
		key, size := cut(f.Value, "=")
		c.set("limits.disk", size)
		return shape(key) == "size" && size != nil
	case "publish":
		// Docker's default is every address and any free port, where the block's is 127.0.0.1 and the same port.
		if colons := strings.Count(word, ":"); colons < 2 || colons == 2 && word[0] == ':' {
			f.Value = schema.Join(schema.Literal("0.0.0.0"+"::"[colons:]), f.Value)
		}
	case "add-host":
		if name, address := cut(f.Value, "="); address != nil {
			f.Value = schema.Join(name, schema.Literal(":"), address)
		}
	}
	i := slices.IndexFunc(schema.SettingKinds, func(k schema.SettingKind) bool { return k.Docker && k.Flag == f.Name })
	if i >= 0 {
		c.set(schema.SettingKinds[i].Name, f.Value)
	}
	return i >= 0
}

// set adds a value to a list, or replaces the one of any other setting, as a flag that is repeated does.
func (c *converter) set(name string, value *schema.Text) {
	if schema.SettingKinds[schema.SettingIndex(name)].Type != schema.Type_LIST {
		c.container.Settings = slices.DeleteFunc(c.container.Settings, func(s *schema.Setting) bool { return s.Name == name })
	}
	c.container.Add(name, value)
}

func (c *converter) variable(f Flag) bool {
	name, value := f.Variable()
	if c.passed[name] = value == nil; value == nil {
		value = c.Env[name]
	}
	if value == nil {
		value = &schema.Text{Segments: []*schema.Segment{{Kind: schema.Kind_ENV, Value: name, Fallback: new("")}}}
	}
	c.env[name] = value
	return name != ""
}

func (c *converter) network(value *schema.Text) bool {
	switch word := shape(value); word {
	case "host", "none":
		c.set("network.mode", value)
	case "bridge", "default":
	default:
		c.set("network.networks", value)
		return !strings.ContainsAny(word, ":="+hole)
	}
	return len(c.Values("network")) == 1
}

// keepFilesReachable leaves root the capability with which it opened the files of the machine's user.
func (c *converter) keepFilesReachable() {
	user, _, _ := strings.Cut(shape(append(c.container.Values("user"), nil)[0]), ":")
	has := slices.ContainsFunc(c.container.Words("cap_add"), func(word string) bool {
		return slices.Contains([]string{"ALL", "DAC_OVERRIDE"}, strings.TrimPrefix(strings.ToUpper(word), "CAP_"))
	})
	if !has && slices.Contains([]string{"", "0", "root"}, user) && c.Values("cap-drop") == nil && slices.ContainsFunc(c.Mounts(), func(m Mount) bool { return m.Type == "bind" }) {
		c.container.Add("cap_add", schema.Literal("DAC_OVERRIDE"))
	}
}
