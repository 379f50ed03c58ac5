// Package gateway provides profiles of Docker's MCP gateway: several catalog servers behind one entry.
package gateway

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpform/mcpform/providers/sdk"
	"github.com/mcpform/mcpform/schema"
)

const nameAdvice = "It has up to 128 letters, digits and _ . -, and starts with neither a dot nor a dash."

// Provider is the "gateway" provider.
type Provider struct{}

// Describe implements sdk.Provider.
func (Provider) Describe() *schema.Provider {
	return &schema.Provider{
		Name:        "gateway",
		Description: "A profile of Docker's MCP gateway: servers of a catalog, behind one entry.",
		Attributes: []*schema.Attribute{
			{Name: "servers", Type: schema.Type_LIST, Required: true, Description: "The servers' names in the catalog."},
			{Name: "profile", Description: "The profile's id; the server's name by default."},
			{Name: "catalog", Description: "The catalog's URL or file; Docker's own by default."},
			{Name: "config", Type: schema.Type_ANY, Description: `Each server's settings, as { SERVER = { KEY = "value" } }.`},
			{Name: "enabled_tools", Type: schema.Type_ANY, Description: `The only tools of some servers, as { SERVER = ["TOOL"] }.`},
			{Name: "secrets", Type: schema.Type_MAP, Description: `What to copy to Docker's store, as { "SERVER.KEY" = secret("NAME") }.`},
			{Name: "port", Type: schema.Type_NUMBER, Description: "The port on 127.0.0.1 at which mcpform start serves it; 8811 by default."},
		},
	}
}

// Render implements sdk.Provider.
func (Provider) Render(s *schema.Server) (*schema.Launch, []*schema.Problem) {
	r := &renderer{server: s, profile: &schema.Profile{Id: s.Name, Secrets: s.Map("secrets"), Port: schema.GatewayPort}}
	p := r.profile
	if text := s.Text("profile"); text != nil {
		p.Id = r.word("profile", text)
	}
	if len(r.Problems) == 0 && !schema.ValidProfileName(p.Id) {
		r.Add("profile", fmt.Sprintf("%q cannot be the id of a profile", p.Id), "Set profile. "+nameAdvice)
	}
	p.Catalog = r.word("catalog", s.Text("catalog"))
	if value := s.Value("port"); value != nil {
		if p.Port = uint32(min(max(value.Number, 1), 65535)); float64(p.Port) != value.Number {
			r.Add("port", "port has to be a whole number from 1 to 65535", "")
		}
	}
	r.servers()
	r.perServer("config", schema.Type_MAP, `{ SERVER = { KEY = "value" } }`, r.config)
	r.perServer("enabled_tools", schema.Type_LIST, `{ SERVER = ["TOOL"] }`, r.tools)
	r.secrets()
	return p.Launch(), r.Problems
}

type renderer struct {
	sdk.Problems
	server  *schema.Server
	profile *schema.Profile
}

// word returns a text that plans act on, and that therefore has to be known and fit to show.
func (r *renderer) word(attribute string, text *schema.Text) string {
	word, plain := text.Plain()
	if !plain || text.Sensitive() {
		r.Add(attribute, attribute+" cannot be a reference or sensitive", "Plans compare it with the profile, and show it. Write it out, or use a variable.")
		return "_"
	}
	return word
}

func (r *renderer) servers() {
	var names []string
	for _, text := range r.server.List("servers") {
		names = append(names, r.word("servers", text))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !schema.ValidProfileName(name) {
			r.Add("servers", fmt.Sprintf("%q cannot be the name of a catalog's server", name), nameAdvice)
		}
		r.profile.Servers = append(r.profile.Servers, &schema.ProfileServer{Name: name})
	}
}

// perServer hands each member of an attribute to the server that it names.
func (r *renderer) perServer(attribute string, want schema.Type, form string, take func(*schema.ProfileServer, *schema.Value)) {
	value := r.server.Value(attribute)
	if value != nil && (value.Type != schema.Type_MAP || slices.ContainsFunc(value.Block, func(v *schema.Value) bool { return v.Type != want })) {
		r.Add(attribute, attribute+" has the wrong form", "Write it as "+form+".")
		return
	}
	for _, member := range value.GetBlock() {
		if i := slices.IndexFunc(r.profile.Servers, func(s *schema.ProfileServer) bool { return s.Name == member.Name }); i >= 0 {
			take(r.profile.Servers[i], member)
		} else {
			r.Add(attribute, fmt.Sprintf("%s names %q, which is not in servers", attribute, member.Name), "Add it there, or remove it here.")
		}
	}
}

func (r *renderer) config(server *schema.ProfileServer, value *schema.Value) {
	server.Config = value.Block
	for _, text := range value.Texts() {
		if refers(text) {
			r.Add("config", "config cannot hold env() or secret()", "Docker keeps a profile's config in clear. Use secrets, or a variable.")
			return
		}
	}
}

func (r *renderer) tools(server *schema.ProfileServer, value *schema.Value) {
	for _, item := range value.Block {
		if item.Text == nil {
			r.Add("enabled_tools", "each tool in enabled_tools has to be a string", "")
			return
		}
		server.Tools = append(server.Tools, r.word("enabled_tools", item.Text))
	}
	slices.Sort(server.Tools)
	server.Filtered, server.Tools = true, slices.Compact(server.Tools)
}

func (r *renderer) secrets() {
	for _, name := range slices.Sorted(maps.Keys(r.profile.Secrets)) {
		if text := r.profile.Secrets[name]; !schema.ValidProfileName(name) {
			r.Add("secrets", fmt.Sprintf("%q cannot be the name of a secret in Docker's store", name), nameAdvice)
		} else if !refers(text) && !text.Sensitive() {
			r.Add("secrets", fmt.Sprintf("the secret %q is written out", name), `Write secret("NAME") or env("NAME").`)
		}
	}
}

func refers(text *schema.Text) bool {
	return slices.ContainsFunc(text.GetSegments(), func(s *schema.Segment) bool { return s.Kind == schema.Kind_ENV || s.Kind == schema.Kind_SECRET })
}
