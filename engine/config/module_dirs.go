package config

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/mcpform/mcpform/engine/disk"
)

const (
	// ModuleFile makes its folder a module, and no configuration, whether or not anything calls it.
	ModuleFile = "mcpform.module.hcl"
	// VendorDir is the folder of a configuration in which it keeps its git modules.
	VendorDir = "mcpform.modules"
)

// IsModule reports whether a folder says itself that it is a module. Paths lists nothing there.
func IsModule(dir string) bool { return disk.Exists(filepath.Join(dir, ModuleFile)) }

// ModuleDirs returns the folders that a configuration takes as modules, directly or through others, and its vendor
// folder, which may not exist. Nothing below the latter is a configuration either. It evaluates nothing, and uses
// only Dir, Global and Allowed of the options.
func ModuleDirs(options Options) []string {
	dirs, vendor := []string{options.Dir}, filepath.Join(options.Dir, VendorDir)
	for i := 0; i < len(dirs) && i < maxCalls; i++ {
		for _, source := range localSources(dirs[i]) {
			switch dir := disk.Resolve(filepath.Join(dirs[i], source)); {
			case dir == options.Dir:
				// In a circle, each would excuse the others from the check that reports it.
				return []string{vendor}
			case !slices.Contains(dirs, dir) && (options.Global || options.Allowed == nil || options.Allowed(dir)):
				dirs = append(dirs, dir)
			}
		}
	}
	return append(dirs[1:], vendor)
}

func localSources(dir string) (sources []string) {
	paths, _ := filesIn(dir)
	for _, path := range paths {
		if file, err := readFile(path, path, MaxBytes); err == nil {
			sources = append(sources, LocalSourcesOf(filepath.Base(path), file.Text)...)
		}
	}
	return sources
}

// LocalSourcesOf returns the relative paths that a file's module blocks name, if by its name it is one of a module's files. It passes over mistakes.
func LocalSourcesOf(name string, data []byte) (sources []string) {
	if name != MainFile && name != ModuleFile && !strings.HasSuffix(name, suffix) {
		return nil
	}
	text, _ := decode(data)
	if !bytes.Contains(text, []byte("module")) {
		return nil
	}
	whole := piece{text: text, start: hcl.InitialPos}
	if whole.parse(name); whole.body == nil {
		return nil
	}
	for _, block := range whole.body.Blocks {
		if a := block.Body.Attributes["source"]; block.Type == "module" && a != nil {
			if value, _ := a.Expr.Value(nil); isLocal(knownText(value)) {
				sources = append(sources, knownText(value))
			}
		}
	}
	return sources
}

func isLocal(source string) bool {
	first, _, _ := strings.Cut(source, "/")
	return (first == "." || first == "..") && !strings.Contains(source, `\`)
}
