// Package upstream asks registries about packages and images. For packages it asks the user's own
// npm and uv, so that their settings, mirrors and logins count exactly as they do when a server starts.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/pin"
)

// patience bounds one question.
const patience = 3 * time.Minute

// Release is one version of a package, or one digest of an image.
type Release struct {
	Version string
	// Hashes are those of a package's files, sorted.
	Hashes []string
}

// News is what has happened upstream since a release was pinned.
type News struct {
	// Wanted is what the subject resolves to now, and Latest the newest version of all, or the newest tag like its own.
	Wanted, Latest string
	// Withdrawn is "deprecated", "yanked", "removed", or "changed" for other content under the same version. Reason is the registry's text.
	Withdrawn, Reason string
}

// Question is about one subject.
type Question struct {
	pin.Subject
	// Dir is where the server starts, and Env holds those of its variables that Steers reports.
	Dir string
	Env []string
}

// Steers reports whether a server's variable says where its package comes from.
func Steers(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasPrefix(name, "NPM_CONFIG_") && strings.HasSuffix(name, "REGISTRY") || strings.HasPrefix(name, "UV_") && strings.Contains(name, "INDEX")
}

// Resolve returns the release that a start would take now.
func (q Question) Resolve(ctx context.Context) (Release, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	release, err := map[pin.Kind]func(context.Context) (Release, error){pin.NPM: q.resolveNPM, pin.PyPI: q.resolvePyPI, pin.Image: q.resolveImage}[q.Kind](ctx)
	if err == nil && !q.Kind.IsVersion(release.Version) {
		err = errors.New("the registry's answer has no version")
	}
	return release, err
}

// Since returns the news of a pinned release.
func (q Question) Since(ctx context.Context, pinned Release) (News, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return map[pin.Kind]func(context.Context, Release) (News, error){pin.NPM: q.newsNPM, pin.PyPI: q.newsPyPI, pin.Image: q.newsImage}[q.Kind](ctx, pinned)
}

// Alters reports whether a later sight of a version lacks a file that it had. A version may gain files.
func (r Release) Alters(earlier Release) bool {
	return r.Version == earlier.Version && slices.ContainsFunc(earlier.Hashes, func(hash string) bool { return !slices.Contains(r.Hashes, hash) })
}

// run runs one of the user's programs, and returns what it printed.
func (q Question) run(ctx context.Context, dir, input, program string, args ...string) (stdout []byte, stderr string, err error) {
	cmd := exec.CommandContext(ctx, program, args...)
	var complaints strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = dir, append(os.Environ(), q.Env...), strings.NewReader(input), &complaints, time.Second
	switch stdout, err = cmd.Output(); {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, exec.ErrDot):
		err = fmt.Errorf("%s is not installed, or not on PATH", program)
	case ctx.Err() != nil:
		err = fmt.Errorf("%s did not finish: %w", program, ctx.Err())
	case err != nil:
		err = refusal(strings.Join(strings.Fields(complaints.String()), " "))
	}
	return stdout, complaints.String(), err
}

// refusal is what a program said when it failed.
type refusal string

func (r refusal) Error() string { return string(r[:min(len(r), 400)]) }
