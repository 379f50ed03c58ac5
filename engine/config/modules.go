package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/module"
)

// Limits on the module blocks of a configuration, with those of its modules.
const (
	maxCalls     = 1000
	maxCallDepth = 10
	// maxRounds counts them after for_each.
	maxRounds = 5000
)

// GitModule is a module block whose source is a git repository.
type GitModule struct {
	// Name is the block's label, behind those of the calls that lead to it: platform.databases.
	Name   string
	Source module.Source
	At     diag.Position
}

// Locate returns the folder, with its links resolved, that holds a git module's content.
// With neither a folder nor an error, the module is passed over.
type Locate func(GitModule) (string, error)

// folder holds the blocks of a configuration or a module.
type folder struct {
	dir    string
	blocks []*hclsyntax.Block
	// fetched is the root of the content that the folder is part of, if that comes from git, and remote says that it came over a network.
	fetched string
	remote  bool
}

func (f *folder) blocksOf(kind string) []*hclsyntax.Block {
	return slices.DeleteFunc(slices.Clone(f.blocks), func(b *hclsyntax.Block) bool { return b.Type != kind })
}

// holds reports whether a folder's HCL may read from a path, whose links are resolved.
func (c *Config) holds(f *folder, path string) bool {
	if f.fetched == "" {
		return c.options.Global || c.options.Allowed(path)
	}
	name, _ := disk.Within(f.fetched, path)
	return name == "." || module.Carries(name)
}

// call is a module block with what it calls. The configuration itself is the call that has no block.
type call struct {
	*folder
	name   string
	block  *hclsyntax.Block
	caller *call
	calls  []*call
}

type moduleReader struct {
	*Config
	locate  Locate
	folders map[string]*folder
	count   int
}

// WalkModules reads the modules and evaluates nothing, so that locate is asked for each one that comes from git.
func WalkModules(options Options, locate Locate) error {
	options.Committed = true
	c := read(options)
	c.readModules(locate)
	return c.diags.Err()
}

// readModules returns the tree of calls. With a nil locate it has only the local ones.
func (c *Config) readModules(locate Locate) *call {
	root := &call{folder: &folder{dir: c.options.Dir, blocks: c.blocks}}
	(&moduleReader{Config: c, locate: locate, folders: map[string]*folder{}}).follow(root, 0)
	return root
}

func (r *moduleReader) follow(caller *call, depth int) {
	seen := map[string]*hclsyntax.Block{}
	for _, block := range caller.blocksOf("module") {
		label := block.Labels[0]
		next := &call{name: strings.TrimPrefix(caller.name+"."+label, "."), block: block, caller: caller}
		switch r.count++; {
		case r.count > maxCalls+1:
		case r.count > maxCalls || depth == maxCallDepth:
			r.fail(block.DefRange(), fmt.Sprintf("this goes past the limit of %d module blocks, %d deep", maxCalls, maxCallDepth), "Merge some modules.")
		case !ValidLabel(label):
			r.fail(block.LabelRanges[0], fmt.Sprintf("%q cannot be the name of a module", label), "A name has up to 64 small letters, digits, dashes and underscores, and starts with a letter.")
		case seen[label] != nil:
			r.fail(block.DefRange(), fmt.Sprintf("module %q is declared twice", label), fmt.Sprintf("It is also declared at %s. Rename one.", r.position(seen[label].DefRange())))
		default:
			seen[label], next.folder = block, r.open(next)
		}
		if next.folder == nil {
			r.partial = r.partial || r.diags.Failed()
			continue
		}
		caller.calls = append(caller.calls, next)
		r.follow(next, depth+1)
	}
}

// open reads the folder that a call names, or returns nil.
func (r *moduleReader) open(next *call) *folder {
	source := next.block.Body.Attributes["source"]
	if source == nil {
		r.fail(next.block.DefRange(), "a module needs source", `Set source = "./folder", or "git::URL//folder?ref=v1".`)
		return nil
	}
	f := r.resolve(next, source)
	if f == nil {
		return nil
	}
	at, circle := source.Expr.Range(), []string{r.options.Display(f.dir)}
	for up := next.caller; up != nil; up = up.caller {
		if circle = slices.Insert(circle, 0, r.options.Display(up.dir)); up.dir == f.dir {
			r.fail(at, "modules call each other in a circle: "+strings.Join(circle, " -> "), "Take one of these calls out.")
			return nil
		}
	}
	if known := r.folders[f.dir]; known != nil {
		return known
	}
	paths, _ := filesIn(f.dir)
	if len(paths) == 0 {
		r.fail(at, "there is no module in "+r.options.Display(f.dir), fmt.Sprintf("A module is a folder with %s, %s or *%s.", ModuleFile, MainFile, suffix))
		return nil
	}
	for _, path := range paths {
		if f.fetched == "" && r.CommitFiles && !r.options.Global && r.options.Ignored(path) {
			r.fail(at, fmt.Sprintf("git ignores %s, so a fresh clone lacks this module", r.options.Display(path)), "Commit it.")
		}
		f.blocks = append(f.blocks, r.readBlocks(f, path, true)...)
	}
	r.checkModuleSettings(f)
	r.folders[f.dir] = f
	return f
}

// resolve finds the folder that a source stands for, or returns nil.
func (r *moduleReader) resolve(next *call, attribute *hclsyntax.Attribute) *folder {
	at, from := attribute.Expr.Range(), next.caller.folder
	value, _ := attribute.Expr.Value(nil)
	text := knownText(value)
	source, err := module.ParseSource(text)
	if file := r.files[at.Filename]; err != nil && strings.ContainsAny(string(at.SliceBytes(file.Text)), "@?") {
		file.veiled = append(file.veiled, [2]int{at.Start.Byte, at.End.Byte})
	}
	switch {
	case !value.IsKnown() || value.Type() != cty.String:
		r.fail(at, "source has to be written out", "It is text, with no variables, locals or functions.")
	case isLocal(text):
		if dir := disk.Resolve(filepath.Join(from.dir, text)); r.holds(from, dir) {
			return &folder{dir: dir, fetched: from.fetched, remote: from.remote}
		}
		r.fail(at, fmt.Sprintf("the source of module %q is outside the repository", next.name), `Move the folder in, or take it from its own repository with "git::URL//folder?ref=v1".`)
	case err != nil:
		r.fail(at, fmt.Sprintf("the source of module %q is not valid: %v", next.name, err), `Write "./folder", or "git::URL//folder?ref=v1".`)
	case from.remote && source.OnDisk():
		r.fail(at, "a module from another machine cannot call a repository on this one", "Give it the repository's URL.")
	case r.locate != nil:
		root, err := r.locate(GitModule{next.name, source, r.position(at)})
		if r.diags.Add(err); err == nil && root != "" {
			return &folder{dir: filepath.Join(root, source.Folder), fetched: root, remote: from.remote || !source.OnDisk()}
		}
	}
	return nil
}

// checkModuleSettings holds a module's mcpform blocks to the one setting that changes nothing for its caller.
func (c *Config) checkModuleSettings(f *folder) {
	for _, block := range f.blocksOf("mcpform") {
		for _, attribute := range attributesOf(block) {
			if attribute.Name != "required_version" {
				c.fail(attribute.NameRange, "a module cannot set "+attribute.Name, "Settings belong to the configuration that calls it. A module can have only required_version.")
			} else if v, ok := c.constant(attribute, cty.String); ok {
				c.checkVersion(v.AsString(), attribute)
			}
		}
	}
}
