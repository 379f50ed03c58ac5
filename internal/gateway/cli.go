package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/engine/profile"
	"github.com/mcpform/mcpform/schema"
)

const (
	// callTimeout leaves time for a keychain that asks the user.
	callTimeout = 2 * time.Minute
	// maxComplaint is how many characters of a complaint are shown.
	maxComplaint = 1000
	skipAdvice   = "To go on without the profiles, pass --skip-provider gateway."
)

// environ returns this process's environment, without what opens a vault or the store.
func environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return launcher.Withheld(name)
	})
}

// call runs docker mcp. Its input never shows in the error.
func call(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("no answer within %v", callTimeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "docker", append([]string{"mcp"}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = environ(), strings.NewReader(input), &stdout, &stderr, time.Second
	err := cmd.Run()
	if err == nil {
		return stdout.String(), nil
	} else if cmd.Err != nil {
		return "", diag.Docker.Mark(diag.New("a gateway needs docker mcp, and docker is not on PATH", "Install Docker, with its MCP Toolkit. "+skipAdvice))
	}
	said := stderr.String()
	if input != "" {
		said = strings.ReplaceAll(said, input, mask.Hidden)
	}
	line := []rune(strings.Join(strings.Fields(new(mask.Masker).Message(said)), " "))
	if ctx.Err() != nil || len(line) == 0 {
		line = []rune(cmp.Or(context.Cause(ctx), err).Error())
	}
	return "", diag.Docker.Mark(fmt.Errorf("docker mcp %s failed: %s", strings.Join(args[:min(2, len(args))], " "), string(line[:min(len(line), maxComplaint)])))
}

// Found is a profile that Docker has.
type Found struct {
	*schema.Profile
	// Text is the profile as Docker shows it.
	Text string
}

// Show returns a profile, or nil if there is none of that id.
func (*Gateway) Show(ctx context.Context, id string) (*Found, error) {
	if !schema.ValidProfileName(id) {
		return nil, fmt.Errorf("%q cannot be the id of a profile", id)
	}
	text, err := call(ctx, "", "profile", "show", id, "--format", "json")
	if err != nil && strings.Contains(err.Error(), "profile "+id+" not found") {
		return nil, nil
	} else if _, explained := errors.AsType[diag.List](err); explained || ctx.Err() != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	var p *schema.Profile
	if err == nil {
		if p, err = profile.Decode(text); err == nil && p.Id == id {
			return &Found{p, text}, nil
		}
		err = diag.Docker.Mark(fmt.Errorf("what docker mcp shows of profile %q cannot be read: %w", id, cmp.Or(err, errors.New("it is another profile"))))
	}
	return nil, diagnose(ctx, err)
}

// diagnose tells a plugin that is missing or too old from one that has failed. None of these calls needs an engine.
func diagnose(ctx context.Context, failure error) error {
	version, err := call(ctx, "", "--version")
	// Without the plugin, docker refuses the command or takes the flag for its own.
	if err != nil || strings.HasPrefix(version, "Docker version") {
		return diag.Docker.Mark(diag.New("a gateway needs docker mcp, and this docker does not have it",
			"Turn on the MCP Toolkit in Docker Desktop, or install the plugin from https://github.com/docker/mcp-gateway. "+skipAdvice))
	}
	if help, err := call(ctx, "", "gateway", "run", "--help"); err == nil && !strings.Contains(help, "--profile") {
		return diag.Docker.Mark(diag.New(fmt.Sprintf("docker mcp %.40s is too old: it has no profiles", strings.TrimSpace(version)),
			"Upgrade it, or try docker mcp feature enable profiles. "+skipAdvice))
	}
	return diag.Docker.Mark(diag.New(failure.Error(), "docker mcp needs a running engine. "+skipAdvice))
}

// put creates or replaces a profile. docker mcp takes one only from a file.
func (g *Gateway) put(ctx context.Context, text string) error {
	path := filepath.Join(g.State, "profile.json") // The caller holds mcpform's lock.
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	defer func() { _ = os.Remove(path) }()
	_, err := call(ctx, "", "profile", "import", path)
	return err
}

func remove(ctx context.Context, id string) error {
	if _, err := call(ctx, "", "profile", "remove", id); err != nil && !strings.Contains(err.Error(), "profile "+id+" not found") {
		return err
	}
	return nil
}

// setSecret copies a value to Docker's store, which only inserts: a secret that it has already has to go first.
func setSecret(ctx context.Context, name, value string) error {
	_, err := call(ctx, value, "secret", "set", name)
	if err == nil {
		return nil
	}
	type item struct{ Name string }
	var held []item
	if listed, _ := call(ctx, "", "secret", "ls", "--json"); json.Unmarshal([]byte(listed), &held) == nil && slices.Contains(held, item{name}) {
		if _, err = call(ctx, "", "secret", "rm", name); err == nil {
			_, err = call(ctx, value, "secret", "set", name)
		}
	}
	if err != nil {
		return diag.New(fmt.Sprintf("cannot copy the secret %q: %v", name, err), "Docker's store needs Docker Desktop, or its docker pass plugin.")
	}
	return nil
}
