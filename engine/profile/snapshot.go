package profile

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// behaviour returns the fields of a catalog's entry that decide what runs, in the form in which the gateway keeps them.
func behaviour(entry document.Object) document.Object {
	each := func(value any, keys ...string) (items []any) {
		for _, item := range list(value) {
			items = append(items, only(object(item), keys...))
		}
		return items
	}
	oauth := object(entry.Get("oauth"))
	entry = entry.With("remote", only(object(entry.Get("remote")), "url", "transport_type", "headers")).
		With("oauth", only(oauth.With("providers", each(oauth.Get("providers"), "provider", "secret", "env")), "providers", "scopes")).
		With("secrets", each(entry.Get("secrets"), "name", "env")).With("env", each(entry.Get("env"), "name", "value"))
	return only(entry, "image", "remote", "sseEndpoint", "oauth", "command", "env", "secrets", "volumes", "user", "longLived", "disableNetwork", "allowHosts", "extraHosts", "prefix")
}

// Snapshot returns what is pinned of a catalog's entry: what runs, its settings, and its words for people.
// What changes by the day, such as the count of pulls, is left out.
func Snapshot(entry document.Object) (document.Object, error) {
	run := behaviour(entry)
	kind := "server"
	switch remote := urlOf(run) != ""; {
	case entry.Get("type") == "poci":
		return nil, errors.New("it has an image for each tool, which a profile cannot hold")
	case remote && run.Has("image"):
		return nil, errors.New("it has both an image and a URL")
	case remote:
		kind = "remote"
	case word(run.Get("image")) == "":
		return nil, errors.New("it has neither an image nor a URL")
	}
	// Settings that the gateway would refuse to import get what they lack.
	var settings []any
	for _, item := range list(entry.Get("config")) {
		s := object(item)
		settings = append(settings, s.With("name", word(s.Get("name"))).With("description", word(s.Get("description"))).With("type", "object").With("properties", object(s.Get("properties"))))
	}
	// The gateway asks for another kind of login where the tags say so.
	entry = entry.With("type", kind).With("config", settings).With("metadata", only(object(entry.Get("metadata")), "category", "tags", "registryUrl"))
	return slices.Concat(only(entry, "type", "title", "description", "icon"), run, only(entry, "config", "metadata")), nil
}

func urlOf(entry document.Object) string {
	return cmp.Or(word(entry.Get("sseEndpoint")), word(object(entry.Get("remote")).Get("url")))
}

// Attach gives a server its snapshot.
func Attach(server *schema.ProfileServer, snapshot document.Object) {
	server.Snapshot, server.Image, server.Url = document.Compact(snapshot), word(snapshot.Get("image")), urlOf(snapshot)
}

// SnapshotOf returns a server's snapshot, or nil.
func SnapshotOf(server *schema.ProfileServer) document.Object {
	value, _ := document.Decode(server.Snapshot)
	return object(value)
}

// Pin returns the pin of a profile whose servers have their snapshots.
func Pin(p *schema.Profile) document.Object {
	servers := document.Object{}
	for _, server := range p.Servers {
		servers = append(servers, document.Member{Key: server.Name, Value: SnapshotOf(server)})
	}
	return append(only(document.Object{{Key: "catalog", Value: p.Catalog}}, "catalog"), document.Member{Key: "servers", Value: servers})
}

// Pinned returns the snapshots in a pin by name, if they come from a catalog.
func Pinned(pin any, catalog string) document.Object {
	if word(object(pin).Get("catalog")) != catalog {
		return nil
	}
	return object(object(pin).Get("servers"))
}

// Mounts returns a server's volumes as SOURCE:TARGET[:MODE], with its settings filled in. One whose source is not set is left out.
func Mounts(server *schema.ProfileServer) (mounts []string) {
	settings := document.Object{{Key: server.Name, Value: members(server.Config, asString)}}
	for _, template := range words(SnapshotOf(server).Get("volumes")) {
		filled := []string{""}
		for template != "" {
			before, rest, _ := strings.Cut(template, "{{")
			expression, after, closed := strings.Cut(rest, "}}")
			values := []string{rest}
			if template = after; closed {
				values = evaluate(expression, settings)
			}
			// Only a template that is nothing else can stand for several mounts.
			if before != "" || after != "" || filled[0] != "" {
				values = []string{filled[0] + before + strings.Join(values, ",")}
			}
			filled = append(values, "")[:max(1, len(values))]
		}
		mounts = append(mounts, slices.DeleteFunc(filled, func(m string) bool { return m == "" || m[0] == ':' })...)
	}
	return mounts
}

// evaluate gives the values of SERVER.KEY|FILTER|….
func evaluate(expression string, settings document.Object) (values []string) {
	filters := strings.Split(expression, "|")
	var value any = settings
	for key := range strings.SplitSeq(strings.TrimSpace(filters[0]), ".") {
		value = object(value).Get(key)
	}
	if values = words(value); word(value) != "" {
		values = []string{word(value)}
	}
	for _, filter := range filters[1:] {
		name, argument, _ := strings.Cut(strings.TrimSpace(filter), ":")
		switch n := len(values); {
		case name == "or" && n == 0 && argument != "[]":
			values = []string{argument}
		case name == "first" && n > 0:
			values = values[:1]
		case name == "last" && n > 0:
			values = values[n-1:]
		case name == "volume" || name == "mount_as":
			for i, v := range values {
				values[i] = v + ":" + cmp.Or(argument, v)
			}
		}
	}
	return values
}
