package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

const useGateway = `a server "gateway" block`

func dockerWay(id string, entry document.Object) *Way {
	w := &Way{Name: "oci", Subject: word(entry.Get("image"))}
	remote := object(entry.Get("remote"))
	if keyword(entry.Get("type")) == "poci" {
		w.Name = "poci"
	} else if w.Subject == "" && remote != nil {
		w.Name, w.Subject = transportName(keyword(remote.Get("transport_type"))), word(remote.Get("url"))
	}
	kind := w.Name
	w.build = func(f *filler) *schema.Launch {
		d := &dockerEntry{filler: f, id: id, entry: entry, settings: map[string]Input{}}
		for _, config := range items(entry.Get("config")) {
			d.readSettings(object(config), "", true)
		}
		switch kind {
		case "poci":
			return f.refuse("it is a container for each tool, which only Docker's gateway can run. Put it in %s", useGateway)
		case "oci":
			return d.image()
		}
		return d.remote(remote)
	}
	return w
}

// dockerEntry fills in an entry of Docker's catalog.
type dockerEntry struct {
	*filler
	id    string
	entry document.Object
	// settings holds what its config describes, by path.
	settings map[string]Input
}

// readSettings reads a JSON Schema. What an optional object requires is optional.
func (d *dockerEntry) readSettings(described document.Object, prefix string, needed bool) {
	required := words(described.Get("required"))
	for _, m := range object(described.Get("properties")) {
		o, key := object(m.Value), prefix+m.Key
		in := Input{
			Key: key, alias: d.id + "." + key, Description: word(o.Get("description")), Required: needed && slices.Contains(required, m.Key),
			Repeated: o.Get("type") == "array", Choices: words(o.Get("enum")), Default: words(o.Get("default")),
			Format: map[string]string{"integer": "number", "number": "number", "boolean": "boolean"}[word(o.Get("type"))],
		}
		if d.settings[key] = in; o.Has("properties") {
			d.readSettings(o, key+".", in.Required)
		}
	}
	var choices []string
	for _, choice := range items(described.Get("anyOf")) {
		choices = append(choices, strings.Join(words(at(choice, "required")), " and "))
	}
	if choices != nil {
		d.note("It needs settings for %s.", strings.Join(choices, ", or for "))
	}
}

// secret returns the value of the secret that a variable carries, or nil. The catalog does not say which are needed.
func (d *dockerEntry) secret(o document.Object) *schema.Text {
	use := Input{Key: word(o.Get("env")), alias: word(o.Get("name")), Description: word(o.Get("description")), Secret: true, Required: true, Skippable: true}
	return append(d.values(use), nil)[0]
}

func (d *dockerEntry) remote(remote document.Object) *schema.Launch {
	secrets := map[string]document.Object{}
	for _, item := range items(d.entry.Get("secrets")) {
		secrets[word(at(item, "env"))] = object(item)
	}
	headers := map[string]*schema.Text{}
	for _, m := range object(remote.Get("headers")) {
		var pieces []*schema.Text
		for _, p := range parts(word(m.Value), "${", "}", func(name string) bool { return secrets[name] != nil }) {
			if p.filled {
				pieces = append(pieces, d.secret(secrets[p.text]))
			} else {
				values, _ := d.expand(p.text, false)
				pieces = append(pieces, append(values, nil)[0])
			}
		}
		if !slices.Contains(pieces, nil) {
			headers[m.Key] = concat(pieces...)
		}
	}
	if d.entry.Get("oauth") != nil {
		d.note("It wants an OAuth login, which Docker's gateway would do. With this block, each client has to log in by itself.")
	}
	address, _ := d.expand(word(remote.Get("url")), false)
	return d.filler.remote(keyword(remote.Get("transport_type")), address, headers)
}

func (d *dockerEntry) image() *schema.Launch {
	d.contained = true
	var flags, args []*schema.Text
	for _, template := range words(d.entry.Get("volumes")) {
		volumes, complete := d.expand(template, true)
		for _, volume := range volumes {
			if complete {
				flags = append(flags, schema.Literal("--volume"), d.readOnly(volume))
			}
		}
	}
	for _, pair := range [][2]string{{"--user", "user"}, {"--add-host", "extraHosts"}} {
		for _, template := range words(d.entry.Get(pair[1])) {
			if values, complete := d.expand(template, false); complete && len(values) > 0 {
				flags = append(flags, schema.Literal(pair[0]), values[0])
			}
		}
	}
	if yes(d.entry.Get("disableNetwork")) {
		flags = append(flags, literals("--network", "none")...)
	}
	for _, template := range words(d.entry.Get("command")) {
		values, _ := d.expand(template, false)
		args = append(args, values...)
	}
	env := map[string]*schema.Text{}
	for _, item := range items(d.entry.Get("env")) {
		if values, _ := d.expand(word(at(item, "value")), false); len(values) > 0 {
			env[word(at(item, "name"))] = values[0]
		}
	}
	for _, item := range items(d.entry.Get("secrets")) {
		if value := d.secret(object(item)); value != nil {
			env[word(at(item, "env"))] = value
		}
	}
	if hosts := words(d.entry.Get("allowHosts")); hosts != nil {
		d.note("Only Docker's gateway can hold it to %s. With this block it reaches any host; %s keeps that list.", strings.Join(hosts, ", "), useGateway)
	}
	if d.entry.Get("oauth") != nil {
		d.note("Only Docker's gateway can do its OAuth login. With this block it needs a token.")
	}
	return d.container(d.way.Subject, flags, env, args)
}

// readOnly makes a mount of the host's files read-only unless it says otherwise, as the gateway does.
func (d *dockerEntry) readOnly(volume *schema.Text) *schema.Text {
	written := volume.Fill("/x")
	if m, _ := schema.ParseMount(written); m.IsVolume() || m.Writable || strings.HasSuffix(written, ":ro") {
		return volume
	}
	d.note(`Its mounts of your files are read-only. Change ":ro" to ":rw" in the block if it has to write.`)
	return concat(volume, schema.Literal(":ro"))
}

// expand fills in {{NAME.key|filter…}}. It gives no text that is empty, and says whether each key had a value.
func (d *dockerEntry) expand(template string, mount bool) (texts []*schema.Text, complete bool) {
	var stretches [][]*schema.Text
	complete = true
	for i, p := range parts(template, "{{", "}}", func(string) bool { return true }) {
		values := literals(p.text)
		if p.filled {
			values = d.evaluate(p.text, mount && i == 0)
		}
		stretches, complete = append(stretches, values), complete && len(values) > 0
	}
	if len(template) > maxEntrySize/100 {
		d.refuse("it has a value that is longer than the limit of 10 kB")
	}
	if d.obstacle != "" {
		return nil, false
	}
	return slices.DeleteFunc(weave(stretches), func(t *schema.Text) bool { return len(t.Segments) == 0 }), complete
}

func (d *dockerEntry) evaluate(expression string, isPath bool) []*schema.Text {
	filters := strings.Split(strings.ReplaceAll(expression, " ", ""), "|")
	_, key, _ := strings.Cut(filters[0], ".")
	use := d.settings[key]
	if use.Key = cmp.Or(key, filters[0]); isPath || strings.Contains(expression, "|volume") {
		use.Format = "filepath"
	}
	values := d.values(use)
	spread := false
	for _, filter := range filters[1:] {
		switch name, argument, _ := strings.Cut(filter, ":"); name {
		case "volume", "mount_as":
			for i, value := range values {
				if values[i] = concat(value, schema.Literal(":"), value); name == "mount_as" {
					values[i] = concat(value, schema.Literal(":"+argument))
				}
			}
		case "volume-target":
		case "into":
			spread = true
		case "first":
			values = values[:min(len(values), 1)]
		case "last":
			values = values[max(len(values)-1, 0):]
		case "or":
			if len(values) == 0 && argument != "[]" && argument != "" {
				values = literals(argument)
			}
		default:
			d.refuse("it has a template with the filter %q, which mcpform does not know", name)
		}
	}
	for !spread && len(values) > 1 {
		values = append([]*schema.Text{concat(values[0], schema.Literal(","), values[1])}, values[2:]...)
	}
	return values
}
