package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// npm runs a command of npm's, and reads its answer. It reports whether the registry said that it has no such thing.
func (q Question) npm(ctx context.Context, answer any, args ...string) (missing bool, err error) {
	args = slices.Concat(args, q.Registry, []string{"--json", "--prefer-online", "--ignore-scripts", "--no-update-notifier", "--fetch-retries=1", "--fetch-retry-mintimeout=500"})
	out, _, err := q.run(ctx, q.Dir, "", "npm", args...)
	var failed struct {
		Error struct{ Code, Summary string }
	}
	if err != nil && json.Unmarshal(out, &failed) == nil && failed.Error.Summary != "" {
		return failed.Error.Code == "E404" || failed.Error.Code == "ETARGET", refusal(failed.Error.Summary)
	} else if err != nil {
		return false, err
	}
	if json.Unmarshal(out, answer) != nil {
		return len(bytes.TrimSpace(out)) == 0, errors.New("npm's answer cannot be read")
	}
	return false, nil
}

func (q Question) resolveNPM(ctx context.Context) (Release, error) {
	release, _, err := q.pack(ctx, q.Written)
	return release, err
}

// pack chooses as npx does, which prefers a version that fits this Node, and hashes the package itself.
func (q Question) pack(ctx context.Context, spec string) (release Release, missing bool, err error) {
	var packed []struct{ Version, Integrity string }
	if missing, err = q.npm(ctx, &packed, "pack", spec, "--dry-run"); len(packed) == 1 {
		release = Release{packed[0].Version, []string{packed[0].Integrity}}
	}
	return release, missing, err
}

func (q Question) newsNPM(ctx context.Context, pinned Release) (news News, err error) {
	var view struct {
		Deprecated any
		Dist       struct{ Integrity string }
		Tags       struct{ Latest string } `json:"dist-tags"`
	}
	missing, err := q.npm(ctx, &view, "view", q.Name+"@"+pinned.Version)
	switch reason, _ := view.Deprecated.(string); {
	case missing:
		news.Withdrawn = "removed"
	case err != nil:
		return news, err
	case strings.HasPrefix(view.Dist.Integrity, "sha512-") && (Release{pinned.Version, strings.Fields(view.Dist.Integrity)}).Alters(pinned):
		news.Withdrawn = "changed"
	case reason != "" || view.Deprecated == true:
		news.Withdrawn, news.Reason = "deprecated", reason
	}
	wanted, missing, err := q.pack(ctx, q.Written)
	if news.Wanted, news.Latest = wanted.Version, view.Tags.Latest; missing {
		return news, nil
	}
	return news, err
}
