package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

const fileVersion = document.Literal("1")

// Encode returns the file that docker mcp profile import takes. It keeps the title of the profile that it replaces, if any.
func Encode(p *schema.Profile, replaced string) string {
	earlier, _ := document.Decode(replaced)
	servers := []any{}
	for _, s := range p.Servers {
		server := document.Object{{Key: "type", Value: "image"}, {Key: "image", Value: s.Image}}
		if s.Url != "" {
			server = document.Object{{Key: "type", Value: "remote"}, {Key: "endpoint", Value: s.Url}}
		}
		if s.Filtered {
			server = server.With("tools", document.List(s.Tools))
		}
		snapshot := document.Object{{Key: "server", Value: SnapshotOf(s).With("name", s.Name)}}
		servers = append(servers, server.With("config", members(s.Config, asString)).With("secrets", "default").With("snapshot", snapshot))
	}
	store := document.Object{{Key: "default", Value: document.Object{{Key: "provider", Value: "docker-desktop-store"}}}}
	return document.Compact(document.Object{
		{Key: "version", Value: fileVersion}, {Key: "id", Value: p.Id}, {Key: "name", Value: cmp.Or(word(object(earlier).Get("name")), p.Id)},
		{Key: "servers", Value: servers}, {Key: "secrets", Value: store},
	})
}

// Decode reads what docker mcp profile show prints. A server that could not be written back gets no snapshot.
func Decode(text string) (*schema.Profile, error) {
	value, err := document.Decode(text)
	file := object(value)
	switch {
	case err != nil || word(file.Get("id")) == "":
		return nil, errors.New("it is no profile in JSON")
	case !document.Equal(file.Get("version"), fileVersion):
		return nil, fmt.Errorf("it has version %s, and this mcpform reads %s", document.Compact(file.Get("version")), fileVersion)
	}
	p := &schema.Profile{Id: word(file.Get("id")), Port: schema.GatewayPort}
	for _, item := range list(file.Get("servers")) {
		fields := object(item)
		entry := object(object(fields.Get("snapshot")).Get("server"))
		server := &schema.ProfileServer{
			Name:   cmp.Or(word(entry.Get("name")), word(fields.Get("image")), word(fields.Get("endpoint")), word(fields.Get("source"))),
			Config: ValueOf("", object(fields.Get("config"))).Block, Filtered: fields.Get("tools") != nil,
			Tools: slices.Compact(slices.Sorted(slices.Values(words(fields.Get("tools"))))),
		}
		if snapshot, err := Snapshot(entry); err == nil {
			Attach(server, snapshot)
		}
		p.Servers = append(p.Servers, server)
	}
	slices.SortStableFunc(p.Servers, func(a, b *schema.ProfileServer) int { return cmp.Compare(a.Name, b.Name) })
	return p, nil
}

// Same reports whether two profiles run the same servers in the same way.
func Same(a, b *schema.Profile) bool {
	return document.Equal(servers(a, asString), servers(b, asString))
}

func servers(p *schema.Profile, text func(*schema.Text) any) (all document.Object) {
	for _, s := range p.Servers {
		run := behaviour(SnapshotOf(s))
		// By name, so that a plan can tell which values are credentials.
		byName := func(key, field string) (named document.Object) {
			for _, item := range list(run.Get(key)) {
				name := word(object(item).Get("name"))
				for named.Has(name) {
					name += "'"
				}
				named = append(named, document.Member{Key: name, Value: word(object(item).Get(field))})
			}
			return named
		}
		var reads []string
		for _, m := range byName("secrets", "env") {
			reads = append(reads, m.Key+" as "+word(m.Value))
		}
		oauth := object(run.Get("oauth"))
		for _, item := range list(oauth.Get("providers")) {
			login := object(item)
			reads = append(reads, fmt.Sprintf("%s as %s, by a login at %s", word(login.Get("secret")), word(login.Get("env")), word(login.Get("provider"))))
		}
		fields := slices.Concat(run.Without("env", "secrets", "oauth"), only(oauth, "scopes"), only(document.Object{
			{Key: "env", Value: byName("env", "value")}, {Key: "reads", Value: document.List(reads)}, {Key: "config", Value: members(s.Config, text)},
		}, "env", "reads", "config"))
		if s.Filtered {
			fields = fields.With("tools", document.List(s.Tools))
		}
		all = append(all, document.Member{Key: s.Name, Value: fields})
	}
	return all
}

// Describe returns a profile for people to read, with a *schema.Text for each string that comes from HCL.
func Describe(p *schema.Profile) document.Object {
	var secrets document.Object
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		secrets = append(secrets, document.Member{Key: name, Value: p.Secrets[name]})
	}
	fields := only(document.Object{{Key: "servers", Value: servers(p, asText)}, {Key: "secrets", Value: secrets}}, "servers", "secrets")
	if p.Port != schema.GatewayPort {
		fields = fields.With("port", document.Number(float64(p.Port)))
	}
	return fields
}

// Attributes returns those of the block that declares a profile that Docker has, for a server of some name.
func Attributes(p *schema.Profile, name string) (attributes document.Object) {
	if p == nil {
		return nil
	}
	var names []string
	var config, tools document.Object
	for _, s := range p.Servers {
		if names = append(names, s.Name); len(s.Config) > 0 {
			config = config.With(s.Name, Config(s))
		}
		if s.Filtered {
			tools = tools.With(s.Name, document.List(s.Tools))
		}
	}
	if p.Id != name {
		attributes = attributes.With("profile", p.Id)
	}
	return append(attributes.With("servers", document.List(names)), only(document.Object{{Key: "config", Value: config}, {Key: "enabled_tools", Value: tools}}, "config", "enabled_tools")...)
}
