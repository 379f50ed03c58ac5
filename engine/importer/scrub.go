package importer

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// Credential is a literal credential that an import has found.
type Credential struct {
	Server string
	Scope  schema.Scope
	// Where names its field, and Name is what it could be called as a variable.
	Where, Name string
	Value       string
	// Launchable says that the launcher could supply it. Otherwise the client has to, from a variable.
	Launchable bool
}

// Keeper returns the reference that is to stand for a credential.
type Keeper func(Credential) *schema.Segment

// Unique returns a name for a credential that no other value has, according to lookup.
func (c Credential) Unique(lookup func(name string) (value string, taken bool)) string {
	name := c.Name
	for n := 1; ; n++ {
		if value, taken := lookup(name); !taken || value == c.Value {
			return name
		}
		if name = Variable(c.Server + "_" + c.Name); n > 1 || strings.HasPrefix(c.Name, Variable(c.Server)) {
			name = c.Name + "_" + strconv.Itoa(n+1)
		}
	}
}

// Variable makes the name of a variable out of any name.
func Variable(name string) string {
	return strings.ToUpper(strings.Join(strings.FieldsFunc(config.Label(strings.TrimLeft(name, "-")), func(r rune) bool { return r == '-' }), "_"))
}

// Scrub replaces the literal credentials of a server by references, and reports whether there were any.
// The target says how the strings of its client block are spelled.
func (im *Importer) Scrub(name string, t *client.Target, server *client.Server) bool {
	s := &scrubber{Importer: im, server: name, scope: t.Scope}
	l := server.Launch
	s.launchable = l.Transport == schema.Transport_STDIO || !slices.ContainsFunc(server.Passthrough, func(m document.Member) bool { return client.LogsIn(m.Key) && m.Value != false })
	if field, _ := t.Shape().Unfoldable(server.Passthrough); field != "" {
		s.launchable = false
	}
	// A credential that is known by its name in one place is also taken out of the others, so those come first.
	for _, key := range slices.Sorted(maps.Keys(l.Env)) {
		l.Env[key] = s.text("env."+key, key, Variable(key), true, l.Env[key])
	}
	for _, key := range slices.Sorted(maps.Keys(l.Headers)) {
		l.Headers[key] = s.text("headers."+key, key, s.variable(key), false, l.Headers[key])
	}
	variables := s.dockerVariables(l)
	for i, arg := range l.Args {
		if slices.Contains(variables, i) {
			continue
		}
		flag := ""
		if i > 0 && client.TakesValue(l.Args[i-1].Fill("x"), arg.Fill("x")) {
			flag = l.Args[i-1].Fill("")
		}
		l.Args[i] = s.text("args["+strconv.Itoa(i)+"]", flag, s.variable(flag), false, arg)
	}
	if l.Command != nil {
		l.Command = s.text("command", "", s.variable(""), false, l.Command)
	} else {
		l.Url = s.text("url", "", s.variable(""), false, l.Url)
	}
	launchable, shape := s.launchable, t.Shape()
	scrubbed := document.Map(server.Passthrough, func(path document.Path, leaf any) any {
		text, ok := leaf.(*schema.Text)
		if number, is := leaf.(document.Literal); is {
			place, _ := t.Text(path, number)
			text, ok = schema.Literal(place.Value), im.Masker.Credentials(place) != nil
		}
		if !ok {
			return leaf
		}
		s.launchable = launchable && slices.Contains([]string{shape.Command, shape.Args, shape.Env, shape.URL, shape.Headers}, path[0].Key)
		place, _ := t.Text(path, text.Fill("x"))
		if path[0].Key == t.Shape().Env {
			return s.text(path.String(), place.Name, Variable(place.Name), true, text)
		}
		return s.text(path.String(), place.Name, s.variable(place.Name), false, text)
	})
	server.Passthrough = scrubbed.(document.Object)
	return len(s.kept) > 0
}

type scrubber struct {
	*Importer
	server     string
	scope      schema.Scope
	launchable bool
	kept       map[string]*schema.Segment // by value
}

func (s *scrubber) variable(key string) string {
	if key = strings.TrimPrefix(Variable(key), "X_"); key == "SERVER" || key == "AUTHORIZATION" {
		key = "TOKEN"
	}
	return Variable(s.server) + "_" + key
}

// found returns the credentials in a text: those that look it, and those that were found elsewhere in the server.
func (s *scrubber) found(text mask.Text) []string {
	values := s.Masker.Credentials(text)
	for _, value := range slices.Sorted(maps.Keys(s.kept)) {
		if len(value) >= 8 && strings.Contains(text.Value, value) {
			values = append(values, value)
		}
	}
	return values
}

func (s *scrubber) keep(where, name, value string) *schema.Segment {
	if s.kept[value] == nil {
		if s.kept == nil {
			s.kept = map[string]*schema.Segment{}
		}
		reference := s.Keep(Credential{s.server, s.scope, where, name, value, s.launchable})
		// No client can spell secret(), so until the drafts are made it goes as text that none of them touches.
		if s.kept[value] = reference; reference.Kind == schema.Kind_SECRET {
			s.kept[value] = &schema.Segment{Value: launcher.Spell(&schema.Text{Segments: []*schema.Segment{reference}})}
			if s.secrets == nil {
				s.secrets = map[string]*schema.Segment{}
			}
			s.secrets[s.kept[value].Value] = reference
		}
	}
	return s.kept[value]
}

// text scrubs one string. With whole, a literal one goes as a whole, which is all that some clients can hand on.
func (s *scrubber) text(where, key, variable string, whole bool, text *schema.Text) *schema.Text {
	spelled := mask.Text{Name: key}
	for _, segment := range text.GetSegments() {
		if segment.Kind == schema.Kind_LITERAL {
			spelled.Value += segment.Value
			continue
		}
		start := len(spelled.Value)
		spelled.Value += "${" + segment.GetFallback() + "}"
		spelled.References = append(spelled.References, mask.Reference{Start: start, End: len(spelled.Value), Name: segment.Value, Default: segment.GetFallback()})
	}
	// A client's own ${input:token} is no credential.
	values := slices.DeleteFunc(s.found(spelled), client.IsPlaceholder)
	slices.SortStableFunc(values, func(a, b string) int { return len(b) - len(a) })
	if spelled.Foreign = true; len(values) == 0 && (where == "url" || strings.HasPrefix(where, "args") || spelled.References != nil) && s.Masker.Hide(spelled) != spelled.Value {
		s.Diagnostics.Warn(diag.Position{}, fmt.Sprintf("%s of server %q has text that could be a credential, and that goes into the HCL as it is", where, s.server),
			`If it is one, replace it by secret("NAME") before you commit.`)
	}
	if len(values) == 0 {
		return text
	}
	if whole && spelled.References == nil {
		return &schema.Text{Segments: []*schema.Segment{s.keep(where, variable, spelled.Value)}}
	}
	out := &schema.Text{}
	var literal func(part string)
	literal = func(part string) {
		for _, value := range values {
			if before, after, found := strings.Cut(part, value); found && value != "" {
				// A short password may also stand earlier, as the user's name.
				if i := strings.LastIndex(part, value); len(value) < 8 {
					before, after = part[:i], part[i+len(value):]
					out.Segments = append(out.Segments, &schema.Segment{Value: before})
				} else {
					literal(before)
				}
				out.Segments = append(out.Segments, s.keep(where, variable, value))
				literal(after)
				return
			}
		}
		out.Segments = append(out.Segments, &schema.Segment{Value: part})
	}
	for _, segment := range text.GetSegments() {
		switch {
		case segment.Kind == schema.Kind_LITERAL:
			literal(segment.Value)
		case slices.Contains(values, segment.GetFallback()):
			out.Segments = append(out.Segments, s.keep(where, segment.Value, segment.GetFallback()))
		default:
			out.Segments = append(out.Segments, segment)
		}
	}
	out.Segments = slices.DeleteFunc(out.Segments, func(s *schema.Segment) bool { return s.Kind == schema.Kind_LITERAL && s.Value == "" })
	return out
}

// Finish turns the stand-ins that Scrub left in a draft into references to secrets.
func (im *Importer) Finish(d *config.Draft) *config.Draft {
	finish := func(text *schema.Text) {
		if text == nil {
			return
		}
		var segments []*schema.Segment
		for _, s := range text.Segments {
			at := 0
			for _, r := range launcher.References(s.Value) {
				if secret := im.secrets[s.Value[r.Start:r.End]]; secret != nil && s.Kind == schema.Kind_LITERAL {
					segments, at = append(segments, &schema.Segment{Value: s.Value[at:r.Start]}, secret), r.End
				}
			}
			segments = append(segments, &schema.Segment{Kind: s.Kind, Value: s.Value[at:], Fallback: s.Fallback})
		}
		text.Segments = slices.DeleteFunc(segments, func(s *schema.Segment) bool { return s.Value == "" })
	}
	for _, text := range d.Launch.Texts() {
		finish(text)
	}
	for _, block := range d.Passthrough {
		for _, text := range config.TextsIn(block) {
			finish(text)
		}
	}
	return d
}
