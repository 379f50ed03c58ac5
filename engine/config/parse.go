package config

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
)

// blockLabels gives the top-level blocks, with the labels that each takes.
var blockLabels = map[string][]string{
	"mcpform": nil, "locals": nil, "variable": {"NAME"}, "server": {"PROVIDER", "NAME"}, "absent": {"NAME"},
}

// Parse reads a configuration's files and its settings. The result can be evaluated even
// if there are errors, to find the remaining ones.
func Parse(options Options) (*Config, diag.List) {
	c := read(options)
	c.decodeSettings()
	return c, c.take()
}

func read(options Options) *Config {
	c := &Config{options: options, files: map[string]*File{}}
	budget := MaxBytes
	for _, path := range Paths(options.Dir) {
		name := options.Display(path)
		if !options.Global && !options.Allowed(path) {
			c.partial = true
			c.diags.Fail(diag.Position{File: name}, name+" links to a file outside the repository", "Put the file itself in the repository.")
			continue
		}
		file, err := readFile(path, name, budget)
		if err != nil {
			c.partial = true
			c.diags.Fail(diag.Position{File: name}, "cannot read "+name+": "+err.Error(), "")
			continue
		}
		budget -= len(file.stored.Data)
		c.files[name] = file
		for _, body := range c.parse(file) {
			c.checkBody(body, "the top level", nil, blockLabels)
			for _, block := range body.Blocks {
				if labels, known := blockLabels[block.Type]; known && len(labels) == len(block.Labels) {
					c.blocks = append(c.blocks, block)
				} else if block.Type != "server" {
					c.partial = true
				}
			}
		}
	}
	return c
}

// Unformatted returns the files that are not in canonical layout, each with the text that is.
func Unformatted(options Options) (map[*File][]byte, diag.List) {
	c := read(options)
	changed := map[*File][]byte{}
	if c.partial {
		return nil, c.diags
	}
	for _, file := range c.files {
		if text := hclwrite.Format(file.Text); !bytes.Equal(text, file.Text) {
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
	if slices.ContainsFunc(pieces, failed) && c.unreadable(file) {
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
		if word, _, ok := bytes.Cut(line[:min(len(line), 12)], []byte(` "`)); ok && blockLabels[string(word)] != nil && at.Byte > 0 {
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
		return fail(0, file.Name+" holds JSON, not HCL", `Declare each server as a block: server "stdio" "NAME" { command = "…" }.`)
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
