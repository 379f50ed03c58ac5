package config

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/pin"
	"github.com/mcpform/mcpform/schema"
)

// Gist is a server in brief, and masked.
type Gist struct {
	Name, Description string
	// Summary is the command line, the URL or the image, and Version the one that is written or pinned.
	Summary, Image, Version string
	Service                 bool
	// Tools is nil if all are allowed.
	Tools []string
}

// Gist describes the server. One that is switched off has not been evaluated, so there it goes by what is written out.
func (s *Server) Gist() Gist {
	g, launch := Gist{Name: s.Name, Description: s.Description, Tools: s.Tools}, cmp.Or(s.Unpinned, s.Launch)
	if launch == nil {
		launch = s.outline(&g)
	}
	g.Service, launch = g.Service || launch.Service != nil || s.Provider == "gateway", cmp.Or(launch.Contained(), launch)
	v := veil{masker: s.config.options.Masker}
	for _, named := range []map[string]*schema.Text{launch.Env, launch.Headers} {
		for name, text := range named {
			v.learn(name, text)
		}
	}
	words := []*schema.Text{cmp.Or(launch.Command, launch.Url)}
	if launch.Container != nil {
		words[0] = schema.Literal(launch.Container.Image)
	}
	var line []string
	var before *schema.Text
	for _, text := range append(words, launch.Args...) {
		word := v.hide(flagFor(before, text), text)
		if strings.ContainsAny(word, " \t\n\"") {
			word = strconv.Quote(word)
		}
		line, before = append(line, word), text
	}
	if subjects := pin.Find(cmp.Or(s.Launch, launch)); len(subjects) > 0 {
		if g.Version = v.masker.Message(subjects[0].Wanted); subjects[0].Kind == pin.Image {
			g.Image = v.masker.Message(subjects[0].Written)
		}
	}
	if launch.Container != nil {
		g.Image = line[0]
	}
	g.Summary, g.Description = strings.Join(line, " "), v.masker.Message(g.Description)
	return g
}

// outline returns as much of a launch as the block spells out, and completes g.
func (s *Server) outline(g *Gist) *schema.Launch {
	launch := &schema.Launch{Env: map[string]*schema.Text{}}
	sh, err := s.sheet()
	if err != nil {
		return launch
	}
	g.Service = blockIn(sh.block, "service") != nil
	for name, a := range sh.block.Body.Attributes {
		if name == "tools" && !s.enabled && sh.collection(a) != nil {
			g.Tools = []string{}
		}
		for _, it := range sh.itemsOf(a) {
			switch text := cmp.Or(it.text, schema.Literal("…")); {
			case name == "command":
				launch.Command = text
			case name == "url":
				launch.Url = text
			case name == "image":
				launch.Container = &schema.Container{Image: text.Fill("…")}
			case name == "args":
				launch.Args = append(launch.Args, text)
			case name == "env" || name == "headers":
				launch.Env[it.name] = text
			case it.text == nil || s.enabled:
			case name == "name":
				g.Name = text.Fill("")
			case name == "description":
				g.Description = text.Fill("")
			case name == "tools":
				g.Tools = append(g.Tools, text.Fill(""))
			}
		}
	}
	return launch
}

// Sources lists the files of HCL that were read along with the server's, and their folders.
func (s *Server) Sources() (paths []string) {
	for _, file := range s.config.files {
		if file.stored != nil {
			paths = append(paths, file.stored.Path, filepath.Dir(file.stored.Path))
		}
	}
	return paths
}
