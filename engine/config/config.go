// Package config turns a folder of HCL into declared servers.
//
// Parse reads the files and the settings. Evaluate works out the servers, which takes
// variables and providers. Both report every mistake that they can find.
package config

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// Limits on a configuration.
const (
	MaxBytes   = 16_000_000
	MaxDepth   = 200
	MaxServers = 50_000
	// maxWork bounds the loop iterations of one run, and the parts of one value. 32 bytes of text count as one.
	maxWork = 2_000_000
)

// Options says what a configuration is read against.
type Options struct {
	// Dir is the configuration's folder.
	Dir string
	// Global marks the user's own configuration, which belongs to no project.
	Global bool
	// Module says that the folder is a module, which is read alone in order to check it.
	Module bool
	// Committed leaves out the personal file.
	Committed bool
	// Overlay holds texts to read in place of files, by path.
	Overlay map[string][]byte
	Home    string
	Version string
	// Clients are the names of the known clients.
	Clients []string
	// Display shortens a path for a message.
	Display func(path string) string
	// Allowed reports whether a committed file may be read from a path, which may be a link.
	Allowed func(path string) bool
	// Ignored reports whether git ignores a file, so that a fresh clone lacks it.
	Ignored func(path string) bool
	Masker  *mask.Masker
}

// Config is a parsed configuration.
type Config struct {
	Settings
	options Options
	files   map[string]*File // by the name that diagnostics use
	blocks  []*hclsyntax.Block
	// partial says that some blocks did not parse, so a name that seems undeclared may not be.
	partial bool
	diags   diag.List
	// size is the HCL that has been read so far, and work the steps that have been taken.
	size, work int
	// within is the call that is being evaluated.
	within *call
}

// Declared is what a configuration asks for.
type Declared struct {
	// Servers holds the enabled servers, and the overrides that switch one off.
	Servers  []*Server
	Disabled []*Server
	Absent   []Absent
}

// Server is one declared server.
type Server struct {
	Name, Provider, Description string
	Scope                       schema.Scope
	// Clients is nil unless the server names its own.
	Clients []string
	// Tools is nil if all are allowed.
	Tools   []string
	Timeout time.Duration
	// Launcher is nil if it is for mcpform to decide.
	Launcher *bool
	Record   bool
	// PinTools has the launcher hold the server to its pinned tools.
	PinTools bool
	// Passthrough holds the client blocks, with a *schema.Text for each string.
	Passthrough map[string]document.Object
	// Launch has the pinned versions, once the engine has put them in, and Unpinned is then what the HCL says.
	Launch, Unpinned *schema.Launch
	// Override is nil unless the server comes from an override block.
	Override *Override

	values  *schema.Server
	enabled bool
	// undecided names an attribute whose value is not known, for want of a variable or by a mistake.
	undecided string
	// unknown lists all such attributes, which the launch lacks.
	unknown    []string
	renderable bool
	config     *Config
	block      *hclsyntax.Block
	call       *call
}

// TextsIn returns the strings of a client block.
func TextsIn(block document.Object) (texts []*schema.Text) {
	document.Walk(block, func(_ document.Path, leaf any) {
		if text, ok := leaf.(*schema.Text); ok {
			texts = append(texts, text)
		}
	})
	return texts
}

// Absent is an entry that must not exist.
type Absent struct {
	Name  string
	Scope schema.Scope
	At    diag.Position
}

// Personal reports whether the server comes from the user's own, uncommitted file.
func (s *Server) Personal() bool { return s.config.personal(s.block) }

// Enabled reports whether the server is switched on.
func (s *Server) Enabled() bool { return s.enabled }

// At returns the position of one of the server's attributes, or else of its block.
func (s *Server) At(attribute string) diag.Position { return s.config.position(s.rangeOf(attribute)) }

// rangeOf finds an attribute, which may be written as BLOCK.NAME.
func (s *Server) rangeOf(attribute string) hcl.Range {
	block := s.block
	if outer, inner, nested := strings.Cut(attribute, "."); nested && blockIn(block, outer) != nil {
		block, attribute = blockIn(block, outer), inner
	}
	if a := block.Body.Attributes[attribute]; a != nil {
		return a.Expr.Range()
	}
	return block.DefRange()
}

// blockIn returns the first block of a kind within another, or nil.
func blockIn(outer *hclsyntax.Block, kind string) *hclsyntax.Block {
	if i := slices.IndexFunc(outer.Body.Blocks, func(b *hclsyntax.Block) bool { return b.Type == kind }); i >= 0 {
		return outer.Body.Blocks[i]
	}
	return nil
}

// AtItem returns the position of one key or index of an attribute, as near as it is written out.
func (s *Server) AtItem(attribute, key string) diag.Position {
	a := s.block.Body.Attributes[attribute]
	if a == nil {
		return s.At(attribute)
	}
	return s.config.position(itemRange(a.Expr, key))
}

// AtClient returns the position of an attribute of a client block, or else of the block.
func (s *Server) AtClient(client, attribute string) diag.Position {
	for _, block := range s.block.Body.Blocks {
		if block.Type == "client" && len(block.Labels) == 1 && block.Labels[0] == client {
			if a := block.Body.Attributes[attribute]; a != nil {
				return s.config.position(a.Expr.Range())
			}
			return s.config.position(block.DefRange())
		}
	}
	return s.At("")
}

func (c *Config) defaultScope(block *hclsyntax.Block) schema.Scope {
	if c.personal(block) {
		return schema.Local
	}
	return c.DefaultScope()
}

// DefaultScope is the scope of a committed block that names none.
func (c *Config) DefaultScope() schema.Scope {
	if c.options.Global {
		return schema.User
	}
	return schema.Project
}
