package launch

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/engine/repo"
	"github.com/mcpform/mcpform/engine/toolpin"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/schema"
)

// Lengths below which a value is too likely to be an ordinary word of a description.
const (
	shortestVariable  = 8
	shortestInherited = 12
)

// Machine returns what the server may repeat of this machine. hide knows the secrets that it was handed,
// and declared is its launch with what is sensitive marked.
func (l *Launch) Machine(hide func(string) string, declared *schema.Launch) *toolpin.Machine {
	more := logfile.Discard()
	for _, pair := range l.Secrets.Environ {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= shortestInherited && !filepath.IsAbs(value) {
			more.Hide(new(mask.Masker).Credentials(mask.Text{Name: name, Value: value})...)
		}
	}
	for _, text := range declared.Texts() {
		for _, s := range text.GetSegments() {
			if s.Sensitive && s.Kind == schema.Kind_LITERAL {
				more.Hide(s.Value)
			}
		}
	}
	hidden := func(text string) string { return more.MaskKnown(hide(text)) }
	m := toolpin.NewMachine(hidden)
	folder := func(name, path string) {
		if filepath.IsAbs(path) {
			for _, form := range []string{filepath.Clean(path), disk.Resolve(path)} {
				m.Replace(name, form)
				m.Replace(name, filepath.ToSlash(form))
				m.Replace(name, (&url.URL{Path: filepath.ToSlash(form)}).EscapedPath())
			}
		}
	}
	folder("@[path:home]", l.Secrets.Home)
	if l.Secrets.Project != l.Secrets.Home {
		folder("@[path:project]", l.Secrets.Project)
		folder("@[path:repository]", repo.Find(l.Secrets.Project).Root)
	}
	// A server that is not told where to start takes its client's folder for the project.
	current, _ := os.Getwd()
	folder("@[path:project]", cmp.Or(l.Dir, current))

	for _, name := range l.Launch.Names(schema.Kind_ENV) {
		if value, set := l.Lookup(name); set && hidden(value) == value && (len(value) >= shortestVariable || filepath.IsAbs(value)) {
			m.Replace("@[env:"+name+"]", value)
		} else if set {
			m.Know("@[env:"+name+"]", value)
		}
	}
	// Outside of project scope, variables of the HCL may have put this machine's values in the launch.
	literal := func(name string, text *schema.Text) {
		value, plain := text.Plain()
		if plain && (text.Sensitive() || l.Scope != schema.Project && declared.Container == nil && filepath.IsAbs(value) && !m.Mentions(value)) {
			m.Replace(name, value)
		} else if plain {
			m.Know(name, value)
		}
	}
	for _, texts := range []map[string]*schema.Text{declared.Env, declared.Headers} {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			literal("@[value:"+name+"]", texts[name])
		}
	}
	for i, arg := range declared.Args {
		literal(fmt.Sprintf("@[arg:%d]", i), arg)
	}
	return m
}

// loggedPins says once in the log what it keeps from the client.
type loggedPins struct {
	*Launch
	checker *toolpin.Checker
	said    sync.Map
}

// pins needs the references resolved, so that the log knows the secrets.
func (l *Launch) pins() mcp.Pins {
	return &loggedPins{Launch: l, checker: l.Machine(l.Log.MaskKnown, l.Launch).Checker(l.Pinned)}
}

func (p *loggedPins) Tool(definition []byte) string {
	fault := p.checker.Tool(definition)
	if name := mcp.TextAt(definition, "name"); fault != "" && (p.Tools == nil || slices.Contains(p.Tools, name)) {
		p.say(fmt.Sprintf("the tool %.200q %s, and is hidden", name, fault))
	}
	return fault
}

func (p *loggedPins) Instructions(text string) bool {
	same := p.checker.Instructions(text)
	if !same {
		p.say("the server's instructions differ from their pin, and are left out")
	}
	return same
}

func (p *loggedPins) say(line string) {
	if _, said := p.said.LoadOrStore(line, true); !said {
		p.Log.Printf("%s", line)
	}
}
