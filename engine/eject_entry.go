package engine

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/dockerrun"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// unwrapper turns one entry that starts the launcher into its client's own form.
type unwrapper struct {
	*Survey
	target *client.Target
	shape  *client.Shape
	spec   *launcher.Spec
	names  *variables
	// sensitive lists the paths of the launcher's entry that hold sensitive values.
	sensitive []string

	lost, risks []string
	needs       []plan.Variable
}

// unwrap returns the plain entry, or why there can be none.
func (u *unwrapper) unwrap(name string, found document.Object) (entry client.Entry, reason string) {
	l, title := proto.CloneOf(u.spec.Launch), u.target.Readers[0].Client.Title
	if u.spec.Scope != schema.Project && u.spec.Config != "" && !disk.Exists(u.spec.Config) {
		return entry, "it needs " + u.Display(u.spec.Config) + ", which is not there: run apply --adopt and then eject where that is now, or purge entries"
	}
	u.markSensitive(l)
	u.dropGuards(l)
	u.placePaths(l)
	u.replaceSecrets(l)
	u.settleDefaults(l)
	if l.Container != nil {
		if l, reason = u.dockerRun(l); reason != "" {
			return entry, reason
		}
	}
	env, rest := u.shape.Beside(found, u.spec)
	if l.Transport == schema.Transport_STDIO {
		maps.Copy(env, l.Env)
		l.Env = env
	} else if len(env) > 0 {
		u.lost = append(u.lost, "the entry's own "+strings.Join(slices.Sorted(maps.Keys(env)), ", "))
	}
	// A filter of the client's own was on top of the launcher's.
	if own, filters := rest.Get(u.shape.Tools).([]any); filters && len(own) > 0 && u.spec.Tools != nil {
		u.spec.Tools = slices.DeleteFunc(u.spec.Tools, func(tool string) bool { return !slices.Contains(own, any(tool)) })
	}
	if entry, reason = u.encode(l); reason != "" && l.Transport != schema.Transport_STDIO {
		return entry, title + " cannot " + reason + ": add the server in the client by hand, or put another bridge in the entry"
	} else if reason != "" {
		return entry, title + " cannot " + reason + ", and Windows has no sh to do it"
	}
	for _, m := range rest {
		if !entry.Value.Has(m.Key) {
			entry.Value = append(entry.Value, m)
		}
	}
	entry.Value = u.target.Merge(name, entry.Value, found)
	if reason = u.shape.Invalid(name, entry.Value); reason != "" {
		return entry, title + " would skip it: " + reason
	}
	return entry, ""
}

// markSensitive marks the variables and headers that were, which for an entry without --hide only the claims remember.
func (u *unwrapper) markSensitive(l *schema.Launch) {
	mark := func(variable string, text *schema.Text) {
		if slices.Contains(u.sensitive, document.Path{{Key: u.shape.Env}, {Key: variable}}.String()) {
			for _, segment := range text.Segments {
				segment.Sensitive = true
			}
		}
	}
	for name, text := range l.Env {
		mark(launcher.EnvPrefix+name, text)
	}
	for name, text := range l.Headers {
		mark(launcher.HeaderVariable(name), text)
	}
}

// dropGuards takes out what only the launcher does.
func (u *unwrapper) dropGuards(l *schema.Launch) {
	lose := func(when bool, what string) {
		if when {
			u.lost = append(u.lost, what)
		}
	}
	if l.Sandbox != nil {
		u.risks = append(u.risks, "reaches all your files without its sandbox")
	}
	lose(l.Sandbox != nil, "the sandbox")
	lose(l.Memory > 0, "the limit on memory")
	lose(u.spec.ToolPins != "", "the check of its tools against their pins")
	lose(u.spec.Record, "recording")
	lose(l.Transport == schema.Transport_STDIO && (l.MaxRestarts == nil || *l.MaxRestarts > 0), "restarts after a crash")
	lose(l.Container != nil, "the removal of its container when the client is killed")
	lose(l.Transport != schema.Transport_STDIO && !slices.ContainsFunc(slices.Collect(maps.Keys(l.Headers)), func(name string) bool {
		return strings.EqualFold(name, "Authorization")
	}), "any login by mcpform (log in from the client)")
	lose(len(u.spec.Secrets()) > 0, "secret(), and the approval that guards it")
	lose(true, "its log")
	l.Sandbox, l.Memory, l.MaxRestarts = nil, 0, nil
}

// placePaths says what each relative path is relative to, and outside project files where that is.
func (u *unwrapper) placePaths(l *schema.Launch) {
	anchor := func(text *schema.Text) {
		if len(text.GetSegments()) == 0 || text.Segments[0].Kind != schema.Kind_LITERAL {
			return
		}
		first, folder := text.Segments[0], "project"
		switch written := text.Fill("x"); {
		case filepath.IsAbs(written) || strings.HasPrefix(written, "/"):
			return
		case written == "~" || strings.HasPrefix(written, "~/"):
			first.Value, folder = first.Value[1:], "home"
		case written == ".":
			first.Value = ""
		default:
			first.Value = "/" + strings.TrimPrefix(first.Value, "./")
		}
		text.Segments = slices.Insert(text.Segments, 0, &schema.Segment{Kind: schema.Kind_PATH, Value: folder})
	}
	anchor(l.Cwd)
	for _, text := range l.Container.Values("mounts") {
		if m, _ := schema.ParseMount(text.Fill("/")); !m.IsVolume() {
			anchor(text)
		}
	}
	if u.target.Scope == schema.Project {
		return
	}
	for _, text := range l.Texts() {
		if text != nil {
			text.Segments = withFolders(text, u.Home, cmp.Or(u.spec.Config, u.Home)).Segments
		}
	}
}

// settleDefaults has each variable whose default the client cannot give be what it is now: the variable, or the default.
func (u *unwrapper) settleDefaults(l *schema.Launch) {
	for _, text := range l.Texts() {
		for _, s := range text.GetSegments() {
			if s.Kind != schema.Kind_ENV || s.Fallback == nil || u.shape.Spelling.Defaults {
				continue
			}
			if u.machine.Getenv(s.Value) != "" || slices.ContainsFunc(u.needs, func(v plan.Variable) bool { return v.Name == s.Value }) {
				u.lost = append(u.lost, "the default of "+s.Value)
			} else {
				u.lost = append(u.lost, "reading "+s.Value+" (its default is written)")
				s.Kind, s.Value = schema.Kind_LITERAL, *s.Fallback
			}
			s.Fallback = nil
		}
	}
}

func (u *unwrapper) dockerRun(l *schema.Launch) (*schema.Launch, string) {
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		if _, plain := l.Env[name].Plain(); dockerrun.Steers(name) && (!plain || l.Env[name].Sensitive()) {
			return nil, name + " would steer the docker command too, or show in its arguments"
		}
	}
	if len(l.Container.Values("network.networks")) > 1 {
		u.lost = append(u.lost, "engines before Docker 25, whose docker run takes one network")
	}
	run := dockerrun.Write(l)
	for _, name := range u.spec.Needs() {
		if u.shape.Hides && strings.HasPrefix(name, "DOCKER_") && u.machine.Getenv(name) != "" {
			run.Env[name] = &schema.Text{Segments: []*schema.Segment{{Kind: schema.Kind_ENV, Value: name}}}
		}
	}
	return run, ""
}

// encode writes a launch with as much as the client can do by itself, and has a shell do what it has to.
// If that is not enough, it completes the sentence "The client cannot …".
func (u *unwrapper) encode(l *schema.Launch) (entry client.Entry, cannot string) {
	server, lost := client.Server{Launch: l, Tools: u.spec.Tools, Timeout: u.spec.Timeout}, u.lost
	// A client that knows no variables has only its entry's, which the user fills in.
	if u.target.Readers[0].Client.Desktop {
		maps.DeleteFunc(l.Env, func(name string, text *schema.Text) bool { return soleReference(text, schema.Kind_ENV) == name })
	}
	for shelled, dropped := false, []string{}; ; {
		if entry = u.shape.Encode(server); len(entry.Gaps) == 0 {
			u.lost = slices.Concat(lost, dropped)
			return entry, ""
		}
		switch gap := entry.Gaps[0]; {
		case gap.Attribute == "tools":
			server.Tools, lost = nil, append(lost, "the filter of its tools")
			u.risks = append(u.risks, "offers all its tools")
		case gap.Attribute == "timeout":
			server.Timeout, lost = 0, append(lost, "the timeout")
		case gap.Attribute == "oauth.scopes":
			l.Oauth.Scopes, lost = nil, append(lost, "the scopes of its login")
		case gap.Attribute == "oauth.callback_port":
			l.Oauth.CallbackPort, lost = 0, append(lost, "the port of its login")
		case gap.Attribute == "cwd" && u.shape.Cwd != "" && server.Passthrough == nil && withinProject(l.Cwd) != nil:
			server.Passthrough = document.Object{{Key: u.shape.Cwd, Value: withinProject(l.Cwd)}}
			dropped = []string{"finding the project (start the client in its folder)"}
		case l.Transport == schema.Transport_STDIO && !shelled && u.OS != "windows":
			server.Launch, shelled, dropped = u.shell(l), true, nil
			if u.target.Scope == schema.Project {
				dropped = []string{"running on Windows (it needs sh to " + gap.Cannot + ")"}
			}
			if !u.Checkout.IsGit() && slices.Contains(l.Names(schema.Kind_PATH), "project") {
				dropped = append(dropped, "finding the project (start the client in its folder)")
			}
		default:
			return entry, gap.Cannot
		}
	}
}

// withinProject returns a path that starts at the project as a relative one, or else nil.
func withinProject(path *schema.Text) *schema.Text {
	if first := path.Segments[0]; first.Kind != schema.Kind_PATH || first.Value != "project" {
		return nil
	}
	return schema.Join(schema.Literal("."), &schema.Text{Segments: path.Segments[1:]})
}

// soleReference returns what a text refers to, if it is one reference of a kind and nothing else.
func soleReference(text *schema.Text, kind schema.Kind) string {
	if len(text.GetSegments()) == 1 && text.Segments[0].Kind == kind {
		return text.Segments[0].Value
	}
	return ""
}
