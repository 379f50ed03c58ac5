package container

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/schema"
)

// Name implements live.Runtime.
func (*Docker) Name() string { return "docker" }

// Takes implements live.Runtime.
func (*Docker) Takes(l *schema.Launch) *schema.Launch { return l.Contained() }

// Lasts implements live.Runtime.
func (*Docker) Lasts(l *schema.Launch) bool {
	return isService(l.Container) || l.Container.Values("network.networks") != nil
}

// Endpoint implements live.Runtime.
func (d *Docker) Endpoint() string {
	e, _ := d.endpoint()
	return e.String()
}

// adjustable lists the settings that can change under a running container.
var adjustable = []string{"limits.memory", "limits.cpus", "limits.pids", "service.path", "service.transport", "service.start_timeout"}

// Identity implements live.Runtime. Checkouts share a container unless it has a path of one of them.
func (*Docker) Identity(spec *launcher.Spec) any {
	fixed := *spec
	fixed.Launch = proto.CloneOf(spec.Launch)
	c := fixed.Launch.Container
	c.Settings = slices.DeleteFunc(c.Settings, func(s *schema.Setting) bool { return slices.Contains(adjustable, s.Name) })
	if !slices.Contains(spec.Launch.Names(schema.Kind_PATH), "project") {
		fixed.Config = ""
	}
	return fixed.Canonical()
}

// Describe implements live.Runtime.
func (*Docker) Describe(l *schema.Launch) (document.Object, string) {
	value := func(texts []*schema.Text, list bool) any {
		if !list {
			return texts[0]
		}
		return document.List(texts)
	}
	fields := document.Object{{Key: "image", Value: l.Container.Image}}
	if len(l.Args) > 0 {
		fields = fields.With("args", value(l.Args, true))
	}
	put := func(block, name string, value any) {
		inner, _ := fields.Get(block).(document.Object)
		fields = fields.With(block, inner.With(name, value))
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		put("env", name, l.Env[name])
	}
	for _, kind := range schema.SettingKinds {
		texts := l.Container.Values(kind.Name)
		if texts == nil {
			continue
		}
		if block, name, nested := strings.Cut(kind.Name, "."); nested {
			put(block, name, value(texts, kind.Type == schema.Type_LIST))
		} else {
			fields = fields.With(kind.Name, value(texts, kind.Type == schema.Type_LIST))
		}
	}
	return fields, l.Container.Image
}
