package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// TakenError says that a new server's name is not free.
type TakenError struct{ diag.List }

// Unwrap gives the advice.
func (e TakenError) Unwrap() error { return e.List }

// Described is a new server as a form describes it. It has one of Command, URL, Image and JSON. Its strings are text.
type Described struct {
	engine.Selection
	// Name may be "" if the JSON names its servers.
	Name, Description string
	// Command is a whole command line, unless there are Args.
	Command, URL, Image, JSON string
	Args                      []string
	SSE                       bool
	Env, Headers              map[string]config.Word
}

// Declare writes the blocks for a described server, or for all that its JSON holds.
func (w *Workspace) Declare(d Described) (*Edited, error) {
	if err := d.check(); err != nil {
		return nil, err
	} else if _, err := w.survey(d.Selection); err != nil {
		return nil, err
	}
	e, scope, err := w.editFor(d.Scopes)
	if err != nil {
		return nil, err
	}
	desired, err := e.guardPolicy()
	if err != nil {
		return nil, err
	}
	if d.JSON != "" {
		err = e.draftPasted(d, scope)
	} else {
		err = e.draftDescribed(d, scope)
	}
	if err != nil {
		return nil, err
	}
	for _, draft := range e.drafts {
		draft.Description, draft.Clients = d.Description, d.Clients
		for _, s := range desired.All() {
			if s.Scope == scope && (s.Name == draft.Name || !s.Enabled() && s.Gist().Name == draft.Name) {
				return nil, TakenError{diag.List{{Severity: diag.Error, Position: s.At(""), Summary: fmt.Sprintf("server %q is declared already", draft.Name), Detail: "Edit that one, or choose another name."}}}
			}
		}
	}
	return w.saveLocked(e)
}

func (d Described) check() error {
	ways, remote := slices.DeleteFunc([]string{d.Command, d.URL, d.Image, d.JSON}, func(way string) bool { return way == "" }), d.URL != ""
	_, unfit := config.Word{Text: d.Name + " " + d.Description}.Segments()
	switch {
	case len(ways) != 1:
		return diag.New("a new server needs one of a command, a URL, an image and JSON", "Give one, and leave the others out.")
	case d.JSON == "" && strings.TrimSpace(d.Name) == "":
		return diag.New("a new server needs a name", "It is what the clients will call it, as in files.")
	case (remote || d.JSON != "") && len(d.Env)+len(d.Args) > 0, !remote && (len(d.Headers) > 0 || d.SSE):
		return diag.New("variables and arguments go with a command or an image, and headers and a transport with a URL", "")
	case len(d.Args)+len(d.Env)+len(d.Headers) > config.MaxItems:
		return diag.New(fmt.Sprintf("a new server can have at most %d values", config.MaxItems), "")
	case unfit != nil:
		return diag.New("the name or the description cannot be written: "+unfit.Error(), "")
	case slices.ContainsFunc([]string{d.Name, d.Description}, func(text string) bool { return new(mask.Masker).Message(text) != text }):
		return diag.New("the name or the description seems to hold a credential", "Plans and lists show them. Put it in a variable or a header.")
	}
	return nil
}

func (e *edit) draftPasted(d Described, scope schema.Scope) (err error) {
	const from = "the JSON"
	paste := func(names ...string) ([]*config.Draft, error) {
		return e.importer.Paste(from, []byte(d.JSON), "", scope, names)
	}
	if e.drafts, err = paste(); err != nil && d.Name != "" { // A lone entry takes the name.
		e.drafts, err = paste(d.Name)
	}
	switch {
	case err != nil && strings.Contains(err.Error(), "without its name"):
		return diag.New(from+" holds one entry, without its name", "Give the server a name.")
	case err != nil:
		return err
	case d.Name != "" && len(e.drafts) == 1:
		e.drafts[0].Name = d.Name
	case d.Name != "":
		e.drafts = slices.DeleteFunc(e.drafts, func(draft *config.Draft) bool { return draft.Name != d.Name })
	}
	if len(e.drafts) == 0 {
		e.importer.Diagnostics.Fail(diag.Position{}, from+" has no such server to add", `It should look like {"mcpServers": {"NAME": {"command": "…"}}}.`)
		return e.importer.Diagnostics
	}
	return nil
}

func (e *edit) draftDescribed(d Described, scope schema.Scope) error {
	var problems diag.List
	text := func(where string, w config.Word) *schema.Text {
		text, err := w.Segments()
		if err != nil {
			problems.Fail(diag.Position{}, where+" cannot be written: "+err.Error(), "")
		}
		return text
	}
	texts := func(where string, words map[string]config.Word) map[string]*schema.Text {
		out := map[string]*schema.Text{}
		for key, w := range words {
			text("a key of "+where, config.Word{Text: key})
			out[key] = text(where+"."+key, w)
		}
		return out
	}
	words := append([]string{cmp.Or(d.Command, d.URL, d.Image)}, d.Args...)
	if d.Command != "" && d.Args == nil {
		if words = splitLine(d.Command); words == nil {
			return diag.New("the command is empty, or has a quote that is not closed", `Write it as in a shell: npx -y some-server "a folder".`)
		}
	}
	l := &schema.Launch{Command: text("the command", config.Word{Text: words[0]}), Env: texts("env", d.Env), Headers: texts("headers", d.Headers)}
	for _, arg := range words[1:] {
		l.Args = append(l.Args, text("an argument", config.Word{Text: arg}))
	}
	if problems != nil {
		return problems
	}
	if d.URL != "" {
		if l.Transport, l.Url, l.Command = schema.Transport_HTTP, l.Command, nil; d.SSE {
			l.Transport = schema.Transport_SSE
		}
	} else if d.Image != "" {
		l.Command = &schema.Text{}
	}
	e.importer.Scrub(d.Name, e.typedTarget(scope), &client.Server{Launch: l})
	if d.Image != "" {
		l.Command, l.Container = nil, &schema.Container{Image: d.Image}
	}
	e.drafts = []*config.Draft{{Name: d.Name, Scope: scope, Launch: l}}
	return nil
}

// splitLine splits a command line at spaces outside of quotes, and expands nothing. It returns nil if a quote stays open.
// A backslash escapes only a space or a quote, so that Windows paths stay as they are.
func splitLine(line string) (words []string) {
	var word []rune
	var quote rune
	runes := []rune(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(line) + " ")
	for i := 0; i < len(runes); i++ {
		switch r := runes[i]; {
		case r == '\\' && i+2 < len(runes) && (quote == 0 && strings.ContainsRune(` "'`, runes[i+1]) || quote == '"' && runes[i+1] == '"'):
			i++
			word = append(word, runes[i])
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, word = r, append([]rune{}, word...)
		case quote != 0 || !unicode.IsSpace(r):
			word = append(word, r)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if quote != 0 {
		return nil
	}
	return words
}
