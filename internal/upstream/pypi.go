package upstream

import (
	"context"
	"os"
	"slices"
	"strings"
)

// compile has uv resolve one requirement, without its dependencies, and without building anything, which would run the package's code.
func (q Question) compile(ctx context.Context, constraint string) (release Release, remarks string, err error) {
	// uvx reads no project's settings, so nor must this.
	dir, err := os.MkdirTemp("", "mcpform")
	if err != nil {
		return release, "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	args := []string{"pip", "compile", "-", "--no-deps", "--no-build", "--generate-hashes", "--no-header", "--no-annotate", "--refresh", "--color=never", "--no-progress"}
	for pair := range slices.Chunk(q.Registry, 2) {
		if pair[0] != "-p" && pair[0] != "--python" {
			args = append(args, pair...)
		} else if strings.Trim(pair[1], "0123456789.") == "" { // Anything else is a program, and may be the repository's.
			args = append(args, "--python-version", pair[1])
		}
	}
	out, remarks, err := q.run(ctx, dir, q.Name+constraint+"\n", "uv", args...)
	for word := range strings.FieldsSeq(string(out)) {
		if hash, ok := strings.CutPrefix(word, "--hash="); ok {
			release.Hashes = append(release.Hashes, hash)
		} else if _, version, ok := strings.Cut(word, "=="); ok {
			release.Version = version
		}
	}
	slices.Sort(release.Hashes)
	return release, remarks, err
}

func (q Question) resolvePyPI(ctx context.Context) (Release, error) {
	release, _, err := q.compile(ctx, q.Wanted)
	return release, err
}

// unsolvable reports whether uv reached the index, and found nothing that fits.
func unsolvable(err error) bool {
	return err != nil && strings.Contains(err.Error(), "No solution found")
}

func (q Question) newsPyPI(ctx context.Context, pinned Release) (news News, err error) {
	now, remarks, err := q.compile(ctx, "=="+pinned.Version)
	switch _, after, yanked := strings.Cut(remarks, " is yanked"); {
	case unsolvable(err):
		news.Withdrawn = "removed"
	case err != nil:
		return news, err
	case now.Alters(pinned):
		news.Withdrawn = "changed"
	case yanked:
		line, _, _ := strings.Cut(after, "\n")
		news.Withdrawn, news.Reason = "yanked", strings.Trim(strings.TrimPrefix(line, " (reason: "), `").`)
	}
	for constraint, into := range map[string]*string{q.Wanted: &news.Wanted, "": &news.Latest} {
		release, _, err := q.compile(ctx, constraint)
		if *into = release.Version; err != nil && !unsolvable(err) {
			return news, err
		}
	}
	if q.Wanted == "" {
		news.Wanted = news.Latest
	}
	return news, nil
}
