package config

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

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
		for _, source := range LocalSources(dirs[i]) {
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

// maxCalls bounds the module blocks of a configuration, with those of its modules.
const maxCalls = 1000

// LocalSources returns the relative paths that a folder's module blocks name. It passes over mistakes.
func LocalSources(dir string) (sources []string) {
	paths, _ := filesIn(dir)
	for _, path := range paths {
		file, err := readFile(path, path, MaxBytes)
		if err != nil || !bytes.Contains(file.Text, []byte("module")) {
			continue
		}
		whole := piece{text: file.Text, start: hcl.InitialPos}
		if whole.parse(path); whole.body == nil {
			continue
		}
		for _, block := range whole.body.Blocks {
			if a := block.Body.Attributes["source"]; block.Type == "module" && a != nil {
				if value, _ := a.Expr.Value(nil); value.Type() == cty.String && isLocal(knownText(value)) {
					sources = append(sources, knownText(value))
				}
			}
		}
	}
	return sources
}

func isLocal(source string) bool {
	first, _, _ := strings.Cut(source, "/")
	return (first == "." || first == "..") && !strings.Contains(source, `\`)
}
