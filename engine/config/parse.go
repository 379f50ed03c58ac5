package config

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
)

// blockLabels gives the top-level blocks, with the labels that each takes.
var blockLabels = map[string][]string{
	"mcpform": nil, "locals": nil, "variable": {"NAME"}, "server": {"PROVIDER", "NAME"}, "absent": {"NAME"},
	"override": {"NAME"}, "module": {"NAME"}, "client": {"NAME"}, "policy": nil,
}

// misplaced returns advice if a kind of block cannot be in a file.
func (c *Config) misplaced(kind string, file *File) string {
	switch {
	case file.module && !slices.Contains([]string{"variable", "locals", "server", "module", "mcpform"}, kind):
		return "A module holds variables, locals, servers and other modules. Move it to the configuration that calls the module."
	case !c.options.Global && kind == "client":
		return "A repository cannot say where a client's files are. Move it to your global configuration, or into a server block."
	case file.personal && kind != "server" && kind != "override":
		return LocalFile + " holds only servers and overrides. Move it to " + MainFile + "."
	case !file.personal && kind == "override":
		return "An override is personal. Move it to a project's " + LocalFile + "."
	}
	return ""
}

// Parse reads a configuration's files and its settings. The result can be evaluated even
// if there are errors, to find the remaining ones.
func Parse(options Options) (*Config, diag.List) {
	c := read(options)
	if options.Module {
		// Alone, a module has no inputs, and so nothing that could be committed.
		c.Clients = DefaultSettings().Clients
		c.checkModuleSettings(&folder{blocks: c.blocks})
	} else {
		c.decodeSettings()
	}
	return c, c.take()
}

// PlainNames lists the servers whose name is their block's label.
func (c *Config) PlainNames() (names []string) {
	for _, block := range c.blocks {
		if block.Type == "server" && block.Body.Attributes["for_each"] == nil && block.Body.Attributes["name"] == nil {
			names = append(names, block.Labels[1])
		}
	}
	return names
}

func read(options Options) *Config {
	c := &Config{options: options, files: map[string]*File{}}
	paths, personal := Paths(options.Dir), filepath.Join(options.Dir, LocalFile)
	if options.Module {
		paths, _ = filesIn(options.Dir)
	} else if disk.Exists(personal) && !options.Global && !options.Committed {
		paths = append(paths, personal)
	}
	for _, path := range slices.Sorted(maps.Keys(options.Overlay)) {
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		c.blocks = append(c.blocks, c.readBlocks(&folder{dir: options.Dir}, path, options.Module)...)
	}
	return c
}

// readBlocks reads one file of a configuration or of a module, and returns the blocks that can be in it.
func (c *Config) readBlocks(f *folder, path string, module bool) (blocks []*hclsyntax.Block) {
	personal := filepath.Base(path) == LocalFile
	name := c.options.Display(path)
	if !personal && !c.holds(f, disk.Resolve(path)) {
		c.partial = true
		c.diags.Fail(diag.Position{File: name}, name+" links to a file outside the repository", "Put the file itself in the repository.")
		return nil
	}
	file := &File{Name: name, Text: c.options.Overlay[path]}
	var err error
	if _, overlaid := c.options.Overlay[path]; !overlaid {
		file, err = readFile(path, name, MaxBytes-c.size)
	}
	if err != nil {
		c.partial = true
		c.diags.Fail(diag.Position{File: name}, "cannot read "+name+": "+err.Error(), "")
		return nil
	}
	c.size += len(file.Text)
	file.personal, file.module = personal, module
	c.files[name] = file
	for _, body := range c.parse(file) {
		c.checkBody(body, "the top level", nil, blockLabels)
		for _, block := range body.Blocks {
			labels, known := blockLabels[block.Type]
			if advice := c.misplaced(block.Type, file); known && advice != "" {
				c.fail(block.DefRange(), fmt.Sprintf("%s cannot have this %s block", name, block.Type), advice)
			} else if known && len(labels) == len(block.Labels) {
				blocks = append(blocks, block)
			} else if block.Type != "server" {
				c.partial = true
			}
		}
	}
	return blocks
}

// Unformatted returns the files that are not in canonical layout, each with the text that is.
func Unformatted(options Options) (map[*File][]byte, diag.List) {
	c := read(options)
	changed := map[*File][]byte{}
	if c.partial {
		return nil, c.diags
	}
	// Local modules are laid out too. Their mistakes are for validate to report.
	c.readModules(nil)
	for _, file := range c.files {
		if text := hclwrite.Format(file.Text); !file.broken && !bytes.Equal(text, file.Text) {
			changed[file] = text
		}
	}
	return changed, nil
}

// piece is a part of a file that seems to be whole blocks.
type piece struct {
	text  []byte
	start hcl.Pos
	body  *hclsyntax.Body
	diags hcl.Diagnostics
}

func (p *piece) parse(name string) {
	if p.diags = checkNesting(p.text, name, p.start); p.diags == nil {
		var file *hcl.File
		file, p.diags = hclsyntax.ParseConfig(p.text, name, p.start)
		p.body = file.Body.(*hclsyntax.Body)
	}
}

// parse returns the parts of a file that parse. Taking it block by block uses every core, and
// lets one run report a syntax error in each block along with the mistakes in the others.
func (c *Config) parse(file *File) []*hclsyntax.Body {
	pieces := split(file.Text)
	var wait sync.WaitGroup
	for batch := range slices.Chunk(pieces, max(32, len(pieces)/runtime.GOMAXPROCS(0)/4)) {
		wait.Go(func() {
			for _, p := range batch {
				p.parse(file.Name)
			}
		})
	}
	wait.Wait()
	failed := func(p *piece) bool { return p.diags.HasErrors() }
	// A cut inside a comment or a heredoc is our fault, not the file's.
	if len(pieces) > 1 && slices.ContainsFunc(pieces, func(p *piece) bool {
		return failed(p) && (bytes.Contains(p.text, []byte("/*")) || bytes.Contains(p.text, []byte("<<")))
	}) {
		pieces = []*piece{{text: file.Text, start: hcl.InitialPos}}
		pieces[0].parse(file.Name)
	}
	if file.broken = slices.ContainsFunc(pieces, failed); file.broken && c.unreadable(file) {
		c.partial = true
		return nil
	}
	var bodies []*hclsyntax.Body
	for _, p := range pieces {
		if failed(p) {
			c.partial = true
			file.veil(p, nil)
			c.report(firstOfEachLine(p.diags))
		} else {
			file.veil(p, p.body)
			bodies = append(bodies, p.body)
		}
	}
	return bodies
}

// split cuts a text before each line that starts with the name of a top-level block and a quote.
func split(text []byte) []*piece {
	pieces := []*piece{{start: hcl.InitialPos}}
	at := hcl.InitialPos
	for line := range bytes.Lines(text) {
		if word, _, ok := bytes.Cut(line[:min(len(line), 12)], []byte(` "`)); ok && blockLabels[string(word)] != nil && string(word) != "client" && at.Byte > 0 {
			pieces = append(pieces, &piece{start: at})
		}
		at.Line, at.Byte = at.Line+1, at.Byte+len(line)
		last := pieces[len(pieces)-1]
		last.text = text[last.start.Byte:at.Byte]
	}
	return pieces
}

// unreadable reports the one cause of a file's many syntax errors, if there is such a cause.
func (c *Config) unreadable(file *File) bool {
	fail := func(offset int, summary, detail string) bool {
		at := hcl.Pos{Line: bytes.Count(file.Text[:offset], []byte("\n")) + 1, Byte: offset}
		at.Column = utf8.RuneCount(file.Text[bytes.LastIndexByte(file.Text[:offset], '\n')+1:offset]) + 1
		file.veil(&piece{text: file.Text}, nil)
		c.fail(hcl.Range{Filename: file.Name, Start: at, End: at}, summary, detail)
		return true
	}
	if offset := document.ConflictAt(file.Text); offset >= 0 {
		return fail(offset, file.Name+" holds git's conflict markers", "Merge this file by hand. Then mcpform apply --resolve mends the files that are made from it.")
	}
	if bytes.HasPrefix(bytes.TrimSpace(file.Text), []byte("{")) {
		return fail(0, file.Name+" holds JSON, not HCL", "Move it to a file of its own, and turn it into HCL with mcpform import --from FILE.")
	}
	for offset := 0; offset < len(file.Text); {
		r, size := utf8.DecodeRune(file.Text[offset:])
		if r == utf8.RuneError && size == 1 {
			return fail(offset, file.Name+" is not UTF-8", "Save it as UTF-8, or as UTF-16 with a byte-order mark.")
		}
		offset += size
	}
	return false
}

// firstOfEachLine drops the errors that merely follow from another.
func firstOfEachLine(diags hcl.Diagnostics) hcl.Diagnostics {
	lines, summaries := map[int]bool{}, map[string]bool{}
	return slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
		if d.Subject == nil {
			return false
		}
		// An open quote makes the parser object to every later line.
		repeat := lines[d.Subject.Start.Line] || summaries["Invalid multi-line string"]
		lines[d.Subject.Start.Line], summaries[d.Summary] = true, true
		return repeat
	})
}
