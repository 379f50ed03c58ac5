// Package repo answers questions about a git checkout from its files. Only Versions runs git,
// which a repository's own settings can make run other programs.
package repo

import (
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/mcpform/mcpform/engine/disk"
)

// Checkout is the git checkout around a folder. Outside git, Root and Main are the folder itself.
type Checkout struct {
	// Root is the nearest folder that holds .git.
	Root string
	// Main is Root, or for a linked worktree its main checkout or bare repository.
	Main string

	gitDir, commonDir string
}

// Find returns the checkout around a folder, whose links must be resolved.
func Find(dir string) Checkout {
	for root := dir; ; root = filepath.Dir(root) {
		if info, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			return open(root, info.IsDir())
		}
		if filepath.Dir(root) == root {
			return Checkout{Root: dir, Main: dir}
		}
	}
}

func open(root string, plain bool) Checkout {
	c := Checkout{Root: root, Main: root, gitDir: filepath.Join(root, ".git")}
	if !plain {
		c.gitDir = follow(c.gitDir, "gitdir:")
	}
	c.commonDir = c.gitDir
	// A worktree counts only if the repository points back at it.
	if common := follow(filepath.Join(c.gitDir, "commondir"), ""); !plain && common != "" &&
		follow(filepath.Join(c.gitDir, "gitdir"), "") == filepath.Join(root, ".git") {
		c.commonDir, c.Main = common, common
		if filepath.Base(common) == ".git" {
			c.Main = filepath.Dir(common)
		}
	}
	return c
}

// text returns a file's content, or "". A checkout's file may be a link to a device, which is not read.
func text(path string) string {
	if file, err := disk.Read(path); err == nil {
		return string(file.Data)
	}
	return ""
}

// follow reads a file that holds a path, and returns that path resolved, or "".
func follow(file, prefix string) string {
	path := strings.TrimSpace(strings.TrimPrefix(text(file), prefix))
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return disk.Resolve(path)
}

// IsGit reports whether the folder is in a git checkout at all.
func (c Checkout) IsGit() bool { return c.gitDir != "" }

// Holds reports whether a path, once its links are resolved, is in the checkout and outside .git.
func (c Checkout) Holds(path string) bool { return c.HoldsResolved(disk.Resolve(path)) }

// HoldsResolved is Holds for a path whose links are resolved already.
func (c Checkout) HoldsResolved(path string) bool {
	relative, ok := disk.Within(c.Root, path)
	return ok && !slices.Contains(strings.Split(strings.ToLower(relative), "/"), ".git")
}

// Origin returns the repository's origin as HOST/PATH, the same for https and ssh and
// without any password, or "" if it has none.
func (c Checkout) Origin() string {
	if c.commonDir == "" {
		return ""
	}
	file, err := os.Open(filepath.Join(c.commonDir, "config"))
	if err != nil {
		return ""
	}
	defer file.Close()
	settings := config.New()
	_ = config.NewDecoder(file).Decode(settings) // What came before a fault is still there.
	origin := settings.Section("remote").Subsection("origin").Option("url")
	host, path, colon := strings.Cut(origin, ":")
	switch parsed, err := url.Parse(origin); {
	case origin == "":
		return ""
	case err == nil && strings.HasPrefix(path, "//"):
		origin = strings.ToLower(parsed.Hostname()) + parsed.Path
	case colon && len(host) > 1 && !strings.Contains(host, "/"):
		origin = strings.ToLower(host[strings.LastIndex(host, "@")+1:]) + "/" + strings.TrimLeft(path[strings.LastIndex(path, "@")+1:], "/")
	case !filepath.IsAbs(origin):
		origin = filepath.Join(c.Main, origin)
	}
	return strings.TrimRight(strings.TrimSuffix(strings.TrimRight(origin, "/"), ".git"), "/")
}

// Tracks reports whether git tracks the file that a path leads to.
func Tracks(path string) bool {
	path = disk.Resolve(path)
	c := Find(filepath.Dir(path))
	name, _ := disk.Within(c.Root, path)
	_, err := c.staged().Entry(name)
	return err == nil
}

// staged returns git's index, which is empty if it cannot be read.
func (c Checkout) staged() *index.Index {
	staged := &index.Index{}
	if c.gitDir == "" {
		return staged
	}
	if file, err := os.Open(filepath.Join(c.gitDir, "index")); err == nil {
		defer file.Close()
		_ = index.NewDecoder(file).Decode(staged) // It refuses some extensions, but those follow the entries.
	}
	return staged
}

// excludes returns the patterns that the checkout ignores besides those of .gitignore.
func (c Checkout) excludes() []gitignore.Pattern {
	if c.gitDir == "" {
		return nil
	}
	return readPatterns(filepath.Join(c.commonDir, "info", "exclude"), nil)
}

func readPatterns(file string, domain []string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(strings.TrimPrefix(text(file), "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}

// Ignores reports whether git ignores a file of the checkout by the repository's rules, and does not track it anyway.
func (c Checkout) Ignores(path string) bool {
	name, inside := disk.Within(c.Root, path)
	if c.gitDir == "" || !inside {
		return false
	}
	patterns, parts := c.excludes(), strings.Split(name, "/")
	for i := range parts {
		patterns = append(patterns, readPatterns(filepath.Join(c.Root, filepath.Join(parts[:i]...), ".gitignore"), parts[:i])...)
	}
	return gitignore.NewMatcher(patterns).Match(parts, false) && !Tracks(path)
}

// Versions returns a file as it is on each side of the merge, rebase or cherry-pick that is under way.
// It runs git, so it is not for commands that only look.
func Versions(path string) (versions [][]byte) {
	for _, side := range []string{"HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD"} {
		git := exec.Command("git", "-C", filepath.Dir(path), "cat-file", "blob", side+":./"+filepath.Base(path))
		if data, err := git.Output(); err == nil {
			versions = append(versions, data)
		}
	}
	return versions
}

// Ignore makes git ignore a file, by a line in the .gitignore beside it. It returns that file's path, or "" if no line was needed.
func (c Checkout) Ignore(path string) (string, error) {
	file, err := disk.Read(filepath.Join(filepath.Dir(path), ".gitignore"))
	if err != nil || c.Ignores(path) || slices.Contains(strings.Fields(string(file.Data)), filepath.Base(path)) {
		return "", err
	}
	if !c.Holds(file.Path) {
		return "", errors.New("it links to a file outside the repository")
	}
	text, eol := string(file.Data), "\n"
	if strings.Contains(text, "\r\n") {
		eol = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += eol
	}
	return file.Path, file.Replace([]byte(text+filepath.Base(path)+eol), 0o644)
}
