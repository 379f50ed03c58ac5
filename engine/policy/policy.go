// Package policy judges launches against lists of what may run. It reads no file, and knows no client.
package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/pin"
	"github.com/mcpform/mcpform/schema"
)

// Policy is one policy block.
type Policy struct {
	// Source says where it is written.
	Source string
	// A kind that Allow lacks is not limited by it, and one with an empty list is forbidden. Deny wins.
	Allow, Deny map[Kind][]Pattern
	// Scopes is nil for all.
	Scopes      []schema.Scope
	RequirePins bool
}

// Violation is one thing that a policy forbids.
type Violation struct {
	// Attribute is the part of the launch that is at fault: command, args, env, url, image, servers or scope. Item is an index or a name in it.
	Attribute, Item string
	// Problem follows the server's name in a sentence. If there is a Subject, which may hold secrets, that comes after it.
	Problem string
	Subject []*schema.Text
	Advice  string
}

// Entry is what to judge.
type Entry struct {
	*schema.Launch
	// Self is where mcpform is installed, if the entry may name the launcher by that.
	Self string
	// Declared is the launch that the entry was made from, if any. Its service or its profile is judged in
	// place of the URL or the command by which the entry reaches that.
	Declared *schema.Launch
}

// judge is the judging of one entry.
type judge struct {
	*Policy
	entry Entry
	found []Violation
}

// Judge returns what the policy has against an entry. A launch with neither a command nor a URL adjusts another entry.
func (p *Policy) Judge(entry Entry) []Violation {
	j := &judge{Policy: p, entry: entry}
	j.launch(entry.Launch, 0)
	return j.found
}

// JudgeScope returns what the policy has against a server's scope.
func (p *Policy) JudgeScope(scope schema.Scope) []Violation {
	if p.Scopes == nil || slices.Contains(p.Scopes, scope) {
		return nil
	}
	return []Violation{{Attribute: "scope", Problem: fmt.Sprintf("has %s scope, which the policy does not allow", scope), Advice: "It is not in allow_scopes, at " + p.Source + "."}}
}

func (p *Policy) limits(kinds ...Kind) bool {
	return slices.ContainsFunc(kinds, func(kind Kind) bool { return p.Allow[kind] != nil || len(p.Deny[kind]) > 0 })
}

// unknowable reports something that a policy would have to see.
func (j *judge) unknowable(attribute, item, problem, advice string) {
	j.found = append(j.found, Violation{Attribute: attribute, Item: item, Problem: problem, Advice: fmt.Sprintf("The policy at %s cannot judge that. %s", j.Source, advice)})
}

// lists holds a subject against the two lists of its kind, and reports whether it passes.
func (j *judge) lists(kind Kind, v Violation, what string, matches func(p Pattern, deny bool) bool) bool {
	before := len(j.found)
	if i := slices.IndexFunc(j.Deny[kind], func(p Pattern) bool { return matches(p, true) }); i >= 0 {
		j.denied(kind, v, what, j.Deny[kind][i])
	} else if j.Allow[kind] != nil && !slices.ContainsFunc(j.Allow[kind], func(p Pattern) bool { return matches(p, false) }) {
		j.unlisted(kind, v, what)
	}
	return len(j.found) == before
}

func (j *judge) denied(kind Kind, v Violation, what string, p Pattern) {
	v.Problem, v.Advice = what+" that the policy denies", fmt.Sprintf("It matches %q in deny_%s, at %s.", p.Written, kind, j.Source)
	j.found = append(j.found, v)
}

func (j *judge) unlisted(kind Kind, v Violation, what string) {
	v.Problem, v.Advice = what+" that the policy does not allow", fmt.Sprintf("It matches nothing in allow_%s, at %s.", kind, j.Source)
	j.found = append(j.found, v)
}

func (j *judge) launch(l *schema.Launch, depth int) {
	switch {
	case l.Service != nil:
		j.launch(l.Service, depth)
	case l.Profile != nil:
		j.profile(l.Profile)
	case l.Container != nil:
		j.image(schema.Literal(l.Container.Image), "image", "")
		j.pins(l, 0)
	case l.Url != nil:
		if own := j.entry.Declared; own.GetService() == nil || unknown(l.Url) != unknown(own.Url) {
			j.url(l.Url, "url", "")
		}
	case l.Command != nil:
		j.process(l, depth)
	case j.limits(Commands) && (len(l.Args) > 0 || len(lineOf(l, unknown).variables) > 0):
		j.unknowable("args", "", "changes what another entry of its name runs", "Give it a command of its own.")
	}
}

// profile judges a gateway's servers by their pinned snapshots. One that has none blocks apply as it is.
func (j *judge) profile(p *schema.Profile) {
	before := len(j.found)
	for _, server := range p.Servers {
		switch {
		case server.Image != "":
			j.launch(&schema.Launch{Container: &schema.Container{Image: server.Image}}, 0)
		case strings.Contains(server.Url, "{{") && j.limits(URLs):
			j.unknowable("", "", "has a template in the URL of "+server.Name, "Declare it as an http server.")
		case server.Url != "":
			j.url(schema.Literal(server.Url), "", "")
		}
	}
	for i := before; i < len(j.found); i++ {
		j.found[i].Attribute = "servers"
	}
}

func (j *judge) url(text *schema.Text, attribute, item string) {
	if !j.limits(URLs) {
		return
	}
	if hostIsReference(text.Fill(hole)) {
		j.unknowable(attribute, item, "has a reference in the host of its URL", "Write the URL out, up to the / after its host.")
		return
	}
	for _, read := range readings {
		a, ok := parseAddress(read(text), false)
		if !ok {
			j.unknowable(attribute, item, "has a URL that clients could read in different ways", "Write it plainly, with its host in ASCII and no backslash.")
		}
		if !ok || !j.lists(URLs, Violation{Attribute: attribute, Item: item, Subject: []*schema.Text{text}}, "has a URL", func(p Pattern, deny bool) bool { return p.url.matches(a, deny) }) {
			return
		}
	}
}

func (j *judge) image(text *schema.Text, attribute, item string) {
	if !j.limits(Images) {
		return
	}
	if m, ok := parseImage(text.Fill(hole)); ok {
		j.lists(Images, Violation{Attribute: attribute, Item: item, Subject: []*schema.Text{text}}, "runs an image", func(p Pattern, deny bool) bool { return p.image.matches(m, deny) })
	} else {
		j.unknowable(attribute, item, "runs an image whose name cannot be read", "Write it out, with no reference.")
	}
}

// pins judges what a launch fetches. shift is the number of the entry's arguments that come before the launch's.
func (j *judge) pins(l *schema.Launch, shift int) {
	if !j.RequirePins {
		return
	}
	for _, subject := range pin.Find(l) {
		if subject.Exact() {
			continue
		}
		v := Violation{Attribute: "image", Problem: "runs something that is not pinned", Advice: "The policy at " + j.Source + " has require_pins. Run mcpform lock, or write an exact version or digest."}
		if arg, _ := subject.Arg(); arg >= 0 {
			v.Attribute, v.Item = "args", strconv.Itoa(arg+shift)
		}
		if subject.Written != "" {
			v.Subject = []*schema.Text{schema.Literal(subject.Written)}
		}
		j.found = append(j.found, v)
	}
}
