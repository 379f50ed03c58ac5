package dockerrun

import (
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/schema"
)

// Mount is what --volume or --mount gives the container.
type Mount struct {
	// Type is "bind", "volume", or another that --mount names. A --volume that starts with a reference counts as a bind.
	Type string
	// Source is nil if there is none, as for a volume without a name.
	Source, Target *schema.Text
	Writable       bool
	// Options says that there is more to it than these fields.
	Options bool
}

// Mounts returns the mounts, in the order of their flags.
func (r *Run) Mounts() (mounts []Mount) {
	for _, flag := range r.Flags {
		if m, ok := flag.mount(); ok {
			mounts = append(mounts, m)
		}
	}
	return mounts
}

func (f Flag) mount() (Mount, bool) {
	switch f.Name {
	case "volume":
		return shortMount(f.Value), true
	case "mount":
		return longMount(f.Value), true
	}
	return Mount{}, false
}

// hasDrive reports whether a path starts as C:\ or C:/ does.
func hasDrive(written string) bool {
	return len(written) > 2 && written[1] == ':' && (written[2] == '\\' || written[2] == '/') && 'a' <= written[0]|0x20 && written[0]|0x20 <= 'z'
}

// shortMount reads [SOURCE:]TARGET[:OPTIONS].
func shortMount(text *schema.Text) Mount {
	parts := split(text, ":")
	if hasDrive(shape(text)) && len(parts) > 2 {
		parts = append([]*schema.Text{schema.Join(parts[0], schema.Literal(":"), parts[1])}, parts[2:]...)
	}
	m := Mount{Type: "volume", Target: parts[0], Writable: true, Options: len(parts) > 3}
	if source := (schema.Mount{Source: parts[0].Fill("/")}); len(parts) > 1 {
		if m.Source, m.Target = parts[0], parts[1]; !source.IsVolume() {
			m.Type = "bind"
		}
	} else if strings.Contains(shape(text), hole) {
		m.Type, m.Source, m.Options = "bind", text, true // The reference may hold all the parts.
	}
	if len(parts) > 2 {
		for option := range strings.SplitSeq(shape(parts[2]), ",") {
			m.Writable, m.Options = m.Writable && option != "ro", m.Options || option != "ro" && option != "rw"
		}
	}
	return m
}

// longMount reads KEY=VALUE,….
func longMount(text *schema.Text) Mount {
	m := Mount{Type: "volume", Writable: true, Options: strings.Contains(shape(text), `"`)}
	for _, field := range split(text, ",") {
		if written := shape(field); strings.HasPrefix(written, `"`) {
			field = slice(field, 1, len(strings.TrimSuffix(written, `"`)))
		}
		switch key, value := cut(field, "="); strings.ToLower(shape(key)) {
		case "type":
			m.Type = strings.ToLower(value.Fill(""))
		case "source", "src":
			m.Source = value
		case "target", "destination", "dst":
			m.Target = value
		case "readonly", "ro":
			on, err := strconv.ParseBool(shape(value))
			m.Writable, m.Options = value != nil && !on, m.Options || value != nil && err != nil
		default:
			m.Options = true
		}
	}
	return m
}

// setting returns the mount as the language writes it, or nil if there it would mean something else.
func (m Mount) setting() *schema.Text {
	source, target := shape(m.Source), shape(m.Target)
	if hasDrive(source) {
		source = source[2:]
	}
	absolute := strings.IndexAny(source, `/\`+hole) == 0
	named := len(source) > 1 && schema.Mount{Source: m.Source.Fill("/")}.IsVolume()
	if m.Options || strings.Contains(source+target, ":") || strings.IndexAny(target, "/"+hole) != 0 || (m.Type != "bind" || !absolute) && (m.Type != "volume" || !named) {
		return nil
	}
	mode := ":ro"
	if m.Writable {
		mode = ":rw"
	}
	return schema.Join(m.Source, schema.Literal(":"), m.Target, schema.Literal(mode))
}
