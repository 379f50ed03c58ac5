package container

import (
	"context"
	"fmt"
	"time"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/cli/cli/config"
	"github.com/docker/go-units"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"

	"github.com/mcpform/mcpform/engine/diag"
)

// imageID returns the id of the image that a name stands for on the engine, or "" if it has none.
func imageID(ctx context.Context, api *client.Client, name string) (string, error) {
	image, err := api.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return "", nil
	}
	return image.ID, err
}

// login returns the user's login for an image's registry, as docker login stored it.
func login(image string) (string, error) {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return "", err
	}
	settings, err := config.Load("")
	if err != nil {
		return "", err
	}
	stored, err := settings.GetAuthConfig(reference.Domain(named))
	if err != nil {
		return "", err
	}
	return authconfig.Encode(registry.AuthConfig(stored))
}

// pull fetches an image, and tells how far it has come about once a second.
func pull(ctx context.Context, api *client.Client, image string, progress func(string)) error {
	progress("Pulling " + image)
	// As with the docker CLI, a public image needs no credential helper that works.
	auth, unread := login(image)
	stream, err := api.ImagePull(ctx, image, client.ImagePullOptions{RegistryAuth: auth})
	if err == nil {
		defer stream.Close()
		err = follow(ctx, stream, func(done, total int64) {
			progress(fmt.Sprintf("Pulling %s: %s of %s", image, units.HumanSize(float64(done)), units.HumanSize(float64(total))))
		})
	}
	if err == nil {
		progress("Pulled " + image)
		return nil
	}
	advice := "Check its name and tag. If its registry wants a login, run docker login."
	if unread != nil {
		advice = "Your login for its registry cannot be read: " + unread.Error()
	}
	return diag.Docker.Mark(diag.New(fmt.Sprintf("cannot pull %s: %s", image, reason(err)), advice))
}

func follow(ctx context.Context, stream client.ImagePullResponse, tell func(done, total int64)) error {
	layers, told := map[string][2]int64{}, time.Now()
	for message, err := range stream.JSONMessages(ctx) {
		switch {
		case err != nil:
			return err
		case message.Error != nil:
			return message.Error
		case message.Status == "Downloading" && message.Progress != nil:
			layers[message.ID] = [2]int64{message.Progress.Current, message.Progress.Total}
		case message.Status == "Download complete":
			layers[message.ID] = [2]int64{layers[message.ID][1], layers[message.ID][1]}
		default:
			continue
		}
		if time.Since(told) >= time.Second {
			var done, total int64
			for _, layer := range layers {
				done, total = done+layer[0], total+layer[1]
			}
			told = time.Now()
			tell(done, total)
		}
	}
	return nil
}
