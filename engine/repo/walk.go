package repo

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// Folders lists the folders of the checkout that hold a file with a wanted name, each before those in it.
// It leaves out node_modules, other repositories, links to folders, and what git ignores and does not track.
// unreadable is told of each folder that cannot be listed.
func (c Checkout) Folders(wanted func(name string) bool, unreadable func(dir string, err error)) (folders []string) {
	tracked := sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, entry := range c.staged().Entries {
			if wanted(path.Base(entry.Name)) {
				for name := entry.Name; !names[name]; name = path.Dir(name) {
					names[name] = true
				}
			}
		}
		return names
	})
	var walk func(dir string, parts []string, patterns []gitignore.Pattern, inIgnored bool)
	walk = func(dir string, parts []string, patterns []gitignore.Pattern, inIgnored bool) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			unreadable(dir, err)
		}
		has := func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		}
		if len(parts) > 0 && has(".git") {
			return
		}
		if c.IsGit() && has(".gitignore") {
			patterns = slices.Concat(patterns, readPatterns(filepath.Join(dir, ".gitignore"), parts))
		}
		look := func(e fs.DirEntry) (inner []string, ignored, counts bool) {
			inner = append(slices.Clip(parts), e.Name())
			ignored = inIgnored || gitignore.NewMatcher(patterns).Match(inner, e.IsDir())
			return inner, ignored, !ignored || tracked()[strings.Join(inner, "/")]
		}
		if slices.ContainsFunc(entries, func(e fs.DirEntry) (counts bool) {
			if !e.IsDir() && wanted(e.Name()) {
				_, _, counts = look(e)
			}
			return counts
		}) {
			folders = append(folders, dir)
		}
		for _, e := range entries {
			if !e.IsDir() || e.Name() == ".git" || e.Name() == "node_modules" {
				continue
			}
			if inner, ignored, counts := look(e); counts {
				walk(filepath.Join(dir, e.Name()), inner, patterns, ignored)
			}
		}
	}
	walk(c.Root, nil, c.excludes(), false)
	return folders
}

// Matcher returns a test of paths with forward slashes against patterns that are written as in .gitignore.
func Matcher(lines []string) func(folder string) bool {
	var patterns []gitignore.Pattern
	for _, line := range lines {
		patterns = append(patterns, gitignore.ParsePattern(line, nil))
	}
	return func(folder string) bool {
		return gitignore.NewMatcher(patterns).Match(strings.Split(folder, "/"), true)
	}
}
