package schema

import (
	"slices"
	"strings"
)

// SettingKind is something that can be set on a container.
type SettingKind struct {
	// Name is the docker provider's attribute.
	Name string
	Type Type
	// Flag names it in a launcher's entry. Where Docker is true, docker run has the same flag, with the same values.
	Flag   string
	Docker bool
}

// SettingKinds lists what can be set on a container, in the order of Container.Settings.
var SettingKinds = []SettingKind{
	{"entrypoint", Type_STRING, "entrypoint", true},
	{"user", Type_STRING, "user", true},
	{"mounts", Type_LIST, "volume", true},
	{"cap_add", Type_LIST, "cap-add", true},
	{"limits.memory", Type_STRING, "memory", true},
	{"limits.cpus", Type_NUMBER, "cpus", true},
	{"limits.pids", Type_NUMBER, "pids-limit", true},
	{"limits.disk", Type_STRING, "disk", false},
	{"network.mode", Type_STRING, "network-mode", false},
	{"network.networks", Type_LIST, "network", true},
	{"network.ports", Type_LIST, "publish", true},
	{"network.dns", Type_LIST, "dns", true},
	{"network.extra_hosts", Type_LIST, "add-host", true},
	{"service.port", Type_NUMBER, "port", false},
	{"service.host_port", Type_NUMBER, "host-port", false},
	{"service.path", Type_STRING, "path", false},
	{"service.transport", Type_STRING, "transport", false},
	{"service.start_timeout", Type_STRING, "start-timeout", false},
}

// SettingIndex returns the place of a name in SettingKinds, or -1.
func SettingIndex(name string) int {
	return slices.IndexFunc(SettingKinds, func(k SettingKind) bool { return k.Name == name })
}

// Add adds values under a name, in its place among the others.
func (x *Container) Add(name string, values ...*Text) {
	for _, value := range values {
		x.Settings = append(x.Settings, &Setting{Name: name, Value: value})
	}
	if len(values) > 0 {
		slices.SortStableFunc(x.Settings, func(a, b *Setting) int { return SettingIndex(a.Name) - SettingIndex(b.Name) })
	}
}

// Values returns the values under a name.
func (x *Container) Values(name string) (values []*Text) {
	for _, setting := range x.GetSettings() {
		if setting.Name == name {
			values = append(values, setting.Value)
		}
	}
	return values
}

// Words returns the values of a setting that takes no references.
func (x *Container) Words(name string) (words []string) {
	for _, value := range x.Values(name) {
		words = append(words, value.Fill(""))
	}
	return words
}

// Word returns the one value of a setting that takes no references, or "".
func (x *Container) Word(name string) string { return append(x.Words(name), "")[0] }

// ServiceURL returns where clients reach a container that is a service.
func (x *Container) ServiceURL() string {
	return "http://127.0.0.1:" + x.Word("service.host_port") + x.Word("service.path")
}

// Contained returns the launch of the container that a launch starts or needs, or nil.
func (x *Launch) Contained() *Launch {
	switch {
	case x.GetContainer() != nil:
		return x
	case x.GetService().GetContainer() != nil:
		return x.Service
	}
	return nil
}

// Mount is a folder, a file or a volume that a container sees.
type Mount struct {
	Source, Target string
	Writable       bool
}

// ParseMount reads SOURCE:TARGET[:ro|:rw], from the right, since a source may start with a drive's letter.
func ParseMount(text string) (m Mount, ok bool) {
	if text, m.Writable = strings.CutSuffix(text, ":rw"); !m.Writable {
		text = strings.TrimSuffix(text, ":ro")
	}
	i := strings.LastIndex(text, ":")
	m.Source, m.Target = text[:max(i, 0)], text[i+1:]
	return m, m.Source != "" && strings.HasPrefix(m.Target, "/")
}

// IsVolume reports whether the source is a volume's name, which to Docker is any that does not look like a path.
func (m Mount) IsVolume() bool {
	return !strings.ContainsAny(m.Source, `/\`) && !strings.HasPrefix(m.Source, ".") && m.Source != "~"
}
