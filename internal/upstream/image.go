package upstream

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"unicode"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/hashicorp/go-version"
)

// asUser makes a request with what docker login has stored.
func asUser(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
}

// digestOf asks the registry itself, so it needs no engine. For an image of several platforms the digest covers them all.
func digestOf(ctx context.Context, image string) (digest string, missing bool, err error) {
	reference, err := name.ParseReference(image)
	if err != nil {
		return "", false, err
	}
	found, err := remote.Head(reference, asUser(ctx)...)
	if answer, ok := errors.AsType[*transport.Error](err); ok && answer.StatusCode == http.StatusNotFound {
		return "", true, errors.New("its registry has no such image; one that is only on this machine cannot be pinned")
	} else if err != nil {
		return "", false, err
	}
	return found.Digest.String(), false, nil
}

func (q Question) resolveImage(ctx context.Context) (Release, error) {
	digest, _, err := digestOf(ctx, q.Written)
	return Release{Version: digest}, err
}

func (q Question) newsImage(ctx context.Context, pinned Release) (news News, err error) {
	if _, missing, err := digestOf(ctx, q.Name+"@"+pinned.Version); missing {
		news.Withdrawn = "removed"
	} else if err != nil {
		return news, err
	}
	wanted, missing, err := digestOf(ctx, q.Written)
	if news.Wanted = wanted; err != nil && !missing {
		return news, err
	}
	newest, err := version.NewVersion(q.Wanted)
	if err != nil {
		return news, nil //nolint:nilerr // A tag such as latest has no newer ones.
	}
	repository, _ := name.NewRepository(q.Name)        // Its image has been parsed.
	tags, _ := remote.List(repository, asUser(ctx)...) // Not every registry lists them.
	for _, tag := range tags {
		if v, err := version.NewVersion(tag); err == nil && shape(tag) == shape(q.Wanted) && v.GreaterThan(newest) {
			newest, news.Latest = v, tag
		}
	}
	return news, nil
}

// shape returns a tag without its numbers, so that 1.2-alpine is compared only with others like it.
func shape(tag string) string {
	return strings.Join(strings.FieldsFunc("#"+tag+"#", unicode.IsDigit), "0")
}
