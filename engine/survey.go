package engine

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/schema"
)

// Selection says which part of the machine a run looks at, and what it may do there.
type Selection struct {
	// Scopes is empty for all.
	Scopes []schema.Scope `json:"scopes,omitempty"`
	// Clients is empty for all.
	Clients []string `json:"clients,omitempty"`
	// Committed looks only at what a fresh clone has.
	Committed bool `json:"-"`
	// Adopt names the entries to take over; AdoptAll stands for every one.
	Adopt []string `json:"adopt,omitempty"`
	// Skip names the providers whose servers are left as they are.
	Skip []string `json:"skip_providers,omitempty"`
	// Resolve mends git's conflict markers.
	Resolve bool `json:"-"`
}

// IsZero reports whether nothing is chosen.
func (s Selection) IsZero() bool { return reflect.ValueOf(s).IsZero() }

// AdoptAll in Selection.Adopt takes over every entry whose name is declared.
const AdoptAll = "*"

// Survey is one look at the machine. Each file is read at most once, when it is first needed.
type Survey struct {
	*Engine
	Selection
	// Overlay holds HCL to read in place of the files, by path.
	Overlay map[string][]byte
	// Locking lets a module come from the cache while its vendored copy is that of an earlier pin.
	Locking bool
	// FilesOnly keeps the live objects out of a plan that is only to be shown.
	FilesOnly bool
	// Unplanned says that no plan follows, so that Load reads nothing ahead for one.
	Unplanned bool
	// Listed says which names an inventory covers. If it is nil, that is all.
	Listed func(name string) bool
	// Ungated keeps an inventory from asking whether clients let their entries load, which can mean reading a large file.
	Ungated bool
	// PolicyFiles hold policies that count beside the configuration's own.
	PolicyFiles []string
	// Vet is asked before an outside provider is started. By default it holds the program to its pin.
	Vet func(name, program string) error

	targets []*client.Target
	files   map[string]*file // by path, and by the path that it resolves to
	book    func() (*book, error)
	looks   func() map[string]live.Look
	pins    func() (*Pins, error)
	// beyond makes a survey of what is committed load the servers whose entries are not.
	beyond bool
}

// Survey starts a look at the machine. To apply a plan, take the lock first.
func (e *Engine) Survey(selection Selection) *Survey {
	s := &Survey{Engine: e, Selection: selection, files: map[string]*file{}}
	switch {
	case s.Committed:
		s.Scopes = []schema.Scope{schema.Project}
	case len(s.Scopes) == 0:
		s.Scopes = schema.Scopes
	}
	for _, t := range e.Clients.Targets(e.machine) {
		s.add(t)
	}
	s.looks, s.Vet = sync.OnceValue(s.startLooks), s.holdToPin
	s.book, s.pins = sync.OnceValues(s.openBook), sync.OnceValues(s.openPins)
	return s
}

// add makes a target known. It has to come before its file is first read.
func (s *Survey) add(t *client.Target) *client.Target {
	s.targets = append(s.targets, t)
	f := s.file(t.File, t.Resolved(), t.Location)
	f.targets = append(f.targets, t)
	return t
}

func (s *Survey) file(path, resolved string, location *client.Location) *file {
	if s.files[path] == nil {
		if s.files[resolved] == nil {
			f := &file{path: path, location: location}
			f.load = sync.OnceValue(func() error { return s.read(f) })
			s.files[resolved] = f
		}
		s.files[path] = s.files[resolved]
	}
	return s.files[path]
}

// target returns the target for a stored place, which may not be one that is in use now.
func (s *Survey) target(place client.Place) (*client.Target, error) {
	if i := slices.IndexFunc(s.targets, func(t *client.Target) bool { return t.Key() == place.Key() }); i >= 0 {
		return s.targets[i], nil
	}
	t := s.Engine.Clients.Target(place)
	if t == nil {
		return nil, fmt.Errorf("%s belongs to the client %q, which is not known here", s.Display(place.File), place.Client)
	}
	return s.add(t), nil
}

func (s *Survey) selected(t *client.Target) bool {
	return slices.Contains(s.Scopes, t.Scope) && (len(s.Clients) == 0 || t.ReadBy(s.Clients) != nil)
}

// prefetch starts to read the records, the live objects and the files of some clients, while the configuration is evaluated.
func (s *Survey) prefetch(clients []string) {
	go s.looks()
	s.ReadAhead(clients)
}

// ReadAhead starts to read the files of some clients, side by side.
func (s *Survey) ReadAhead(clients []string) {
	for _, t := range s.targets {
		if f := s.files[t.File]; s.selected(t) && t.Serves(clients) {
			go func() { _ = f.load() }()
		}
	}
}

// file is a client's file, with the targets in it.
type file struct {
	path     string
	location *client.Location
	targets  []*client.Target
	load     func() error

	stored *disk.File
	doc    *document.Document
	// conflicted says that the file holds git's conflict markers. Once they are resolved, doc is the mended file.
	conflicted bool
}

func (s *Survey) name(f *file) string {
	if len(f.targets) == 0 {
		return s.Display(f.path)
	}
	return s.DisplayPlace(f.targets[0].Place)
}

func (f *file) parse(data []byte) (*document.Document, error) {
	var paths [][]string
	for _, t := range f.targets {
		paths = append(paths, t.Paths()...)
	}
	doc, err := document.Parse(f.location.Syntax, data, paths...)
	if err == nil && f.location.NeverBlank && data != nil && doc.Blank() {
		return nil, &document.Error{Line: 1, Column: 1, Reason: "it is empty"}
	}
	return doc, err
}

func (s *Survey) read(f *file) (err error) {
	name := s.name(f)
	if len(f.targets) > 0 && f.targets[0].Scope == schema.Project && !s.Checkout.HoldsResolved(f.targets[0].Resolved()) {
		return diag.At(diag.Position{File: name}, name+" links to a file outside the repository", "mcpform does not follow it. Put the file itself in the repository.")
	}
	f.stored, err = disk.Read(f.path)
	if err == nil && f.location.NeverBlank && f.stored.Exists() && len(f.stored.Data) == 0 {
		time.Sleep(100 * time.Millisecond) // A program that writes in place may be halfway.
		f.stored, err = disk.Read(f.path)
	}
	if err != nil {
		return diag.At(diag.Position{File: name}, fmt.Sprintf("cannot read %s: %v", name, err), "Nothing has been written.")
	}
	f.doc, err = f.parse(f.stored.Data)
	fault, ok := errors.AsType[*document.Error](err)
	switch {
	case !ok:
		return err
	case fault.Conflict:
		f.conflicted = true
		return diag.At(diag.Position{File: name, Line: fault.Line, Column: fault.Column}, name+" holds git's conflict markers",
			"Run mcpform apply --resolve, which keeps both sides' servers and writes the declared ones afresh.")
	}
	return s.fault(f, "read", err, fmt.Sprintf("%s\nNothing has been written. Mend the file, or put back one of the backups: see mcpform backup list, and restore --whole-file.", f.location.Broken))
}

// fault words an error about a file, with its position if it has one.
func (s *Survey) fault(f *file, verb string, err error, advice string) error {
	at, reason := diag.Position{File: s.name(f)}, err.Error()
	if fault, ok := errors.AsType[*document.Error](err); ok {
		at.Line, at.Column, reason = fault.Line, fault.Column, fault.Reason
	}
	return diag.At(at, fmt.Sprintf("cannot %s %s: %s", verb, at.File, reason), advice)
}

// table returns a target's table, which is nil if the file has none.
func (s *Survey) table(t *client.Target) (*document.Node, error) {
	f := s.files[t.File]
	if err := f.load(); f.doc == nil {
		return nil, err
	}
	table, err := t.Read(f.doc)
	if err != nil {
		return nil, s.fault(f, "read", err, "Nothing has been written. Mend the file by hand.")
	}
	return table, nil
}

// at returns the position of a node of a target's file.
func (s *Survey) at(t *client.Target, node *document.Node) diag.Position {
	p := diag.Position{File: s.DisplayPlace(t.Place)}
	if f := s.files[t.File]; node != nil && !f.conflicted && t.Role != client.Switch {
		p.Line, p.Column = f.doc.Position(node.Offset)
	}
	return p
}

// peek returns the content of any file of a client, or nil if it cannot be read.
func (s *Survey) peek(path string, syntax document.Syntax) *document.Node {
	if f := s.file(path, disk.Resolve(path), &client.Location{Syntax: syntax}); f.load() == nil {
		return f.doc.Root
	}
	return nil
}
