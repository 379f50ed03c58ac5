package module

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-version"
)

// Commit is one commit of a repository, in a scratch folder. Nothing is ever checked out, so no filter or hook of it runs.
type Commit struct {
	ID string

	dir string
}

// Fetch gets the commit that a source names, with the user's git, settings and credentials. The caller closes it.
func Fetch(ctx context.Context, source Source) (_ *Commit, err error) {
	c, err := scratch(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	fetch, revision := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, "FETCH_HEAD"
	_, err = c.git(ctx, "", append(fetch, "--depth=1", "--", source.URL, cmp.Or(source.Ref, "HEAD"))...)
	// No server takes a short commit, and some take no commit at all, or give no shallow history.
	if byID := len(source.Ref) >= 7 && isHex(source.Ref); err != nil && byID {
		revision = source.Ref
		_, err = c.git(ctx, "", append(fetch, "--", source.URL, "+refs/heads/*:refs/fetched/heads/*", "+refs/tags/*:refs/fetched/tags/*")...)
	} else if err != nil && strings.Contains(err.Error(), "shallow") {
		_, err = c.git(ctx, "", append(fetch, "--", source.URL, cmp.Or(source.Ref, "HEAD"))...)
	}
	if err != nil {
		return nil, err
	}
	id, err := c.git(ctx, "", "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("the repository has no commit %s", source.Ref)
	}
	c.ID = string(bytes.TrimSpace(id))
	return c, nil
}

func scratch(ctx context.Context) (*Commit, error) {
	dir, err := os.MkdirTemp("", "mcpform-git-")
	if err != nil {
		return nil, err
	}
	c := &Commit{dir: dir}
	if _, err := c.git(ctx, "", "init", "--quiet", "--bare", "--template="); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// News returns the commit that a source's tag or branch names now, and if it is a version, the highest released tag
// above it that names another commit. Each is "" if there is none.
func News(ctx context.Context, source Source) (commit, latest string, err error) {
	c, err := scratch(ctx)
	if err != nil {
		return "", "", err
	}
	defer c.Close()
	listing, err := c.git(ctx, "", "ls-remote", "--", source.URL)
	if err != nil {
		return "", "", err
	}
	refs := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		// An annotated tag is followed by its commit.
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		refs[strings.TrimSuffix(name, "^{}")] = id
	}
	commit = cmp.Or(refs[cmp.Or(source.Ref, "HEAD")], refs["refs/tags/"+source.Ref], refs["refs/heads/"+source.Ref])
	highest, err := version.NewVersion(source.Ref)
	if err != nil || commit == "" {
		return commit, "", nil //nolint:nilerr // A ref need not be a version.
	}
	for name, id := range refs {
		tag, isTag := strings.CutPrefix(name, "refs/tags/")
		if v, err := version.NewVersion(tag); isTag && err == nil && id != commit && v.Prerelease() == "" && v.GreaterThan(highest) {
			highest, latest = v, tag
		}
	}
	return commit, latest, nil
}

// Close removes the scratch folder.
func (c *Commit) Close() { _ = os.RemoveAll(c.dir) }

// Add puts the files of a folder, and of those below it, into some content.
func (c *Commit) Add(ctx context.Context, content Content, folder string) error {
	listing, err := c.git(ctx, "", "--literal-pathspecs", "ls-tree", "-r", "-z", "-l", c.ID, "--", folder+"/")
	if err != nil {
		return err
	}
	var names, ids []string
	var sizes []int
	total, found := 0, false
	for _, data := range content {
		total += len(data)
	}
	for line := range strings.SplitSeq(string(listing), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about) // mode, type, id and size
		if len(fields) != 4 || !Carries(name) {
			continue
		}
		if regular := strings.HasPrefix(fields[0], "100"); !regular && strings.HasSuffix(name, ".hcl") {
			return fmt.Errorf("%s is a link, which a fetched module cannot have", name)
		} else if _, have := content[name]; !regular || have {
			found = found || have
			continue
		}
		size, _ := strconv.Atoi(fields[3])
		names, ids, sizes, found = append(names, name), append(ids, fields[2]+"\n"), append(sizes, size), true
		if total += size; total > MaxBytes || len(content)+len(names) > MaxFiles {
			return errTooLarge
		}
	}
	if !found {
		return fmt.Errorf("commit %.12s has no folder %s", c.ID, folder)
	}
	blobs, err := c.git(ctx, strings.Join(ids, ""), "cat-file", "--batch")
	if err != nil {
		return err
	}
	for i, name := range names {
		if _, blobs, _ = bytes.Cut(blobs, []byte("\n")); len(blobs) <= sizes[i] {
			return fmt.Errorf("git gave only a part of %s", name)
		}
		content[name], blobs = blobs[:sizes[i]], blobs[sizes[i]+1:]
	}
	return nil
}

func (c *Commit) git(ctx context.Context, input string, args ...string) ([]byte, error) {
	settings := []string{"--git-dir=" + c.dir, "-c", "protocol.ext.allow=never", "-c", "core.hooksPath=" + os.DevNull, "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	git := exec.CommandContext(ctx, "git", append(settings, args...)...)
	// Under a hook, these point at the user's own repository.
	git.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE", "GIT_QUARANTINE_PATH", "GIT_DEFAULT_HASH"}, name)
	})
	git.Dir, git.Stdin, git.WaitDelay = c.dir, strings.NewReader(input), time.Second
	output, err := git.Output()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("git is not installed")
	case errors.Is(err, exec.ErrWaitDelay): // ssh or a credential helper has left a process behind.
		return output, nil
	case failed:
		// The user's settings can put a token into the URL.
		said := regexp.MustCompile(`://\S*@`).ReplaceAllString(string(exit.Stderr), "://")
		said, _, _ = strings.Cut(said, "\n\n")
		return nil, fmt.Errorf("git says: %.500s", cmp.Or(strings.Join(strings.Fields(said), " "), exit.String()))
	}
	return output, err
}
