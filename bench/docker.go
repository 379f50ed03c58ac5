package main

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// engineEnv names the engine for the Docker cases. They make containers, so they never take the default one.
const engineEnv = "DOCKER_HOST"

// services is how many a plan covers.
const services = 20

// withoutDocker leaves out the cases that need an engine, if none is named.
func withoutDocker(selected []*benchCase) []*benchCase {
	return slices.DeleteFunc(selected, func(c *benchCase) bool {
		if c.docker && os.Getenv(engineEnv) == "" {
			log.Printf("%s is not set, so %q is left out", engineEnv, c.name)
			return true
		}
		return false
	})
}

// docker runs the docker CLI, untimed, and returns its output.
func (s *stage) docker(ctx context.Context, input []byte, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.Env, cmd.Stdin = s.box.env(), bytes.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("docker %s: %w\n%s", args[0], err, output)
	}
	return string(output), err
}

// image gives the engine an image of the fixture until the stage ends, and returns its name.
func (s *stage) image(ctx context.Context) (string, error) {
	program, err := os.ReadFile(s.fixture)
	if err != nil {
		return "", err
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	headerErr := archive.WriteHeader(&tar.Header{Name: "fixture", Mode: 0o755, Size: int64(len(program))})
	_, err = archive.Write(program)
	if err := errors.Join(headerErr, err, archive.Close()); err != nil {
		return "", err
	}
	name := "bench-" + strings.ToLower(rand.Text())
	s.stops = append(s.stops, func() { _, _ = s.docker(context.WithoutCancel(ctx), nil, "rmi", name) })
	_, err = s.docker(ctx, layer.Bytes(), "import", "--change", `ENTRYPOINT ["/fixture"]`, "-", name)
	return name, err
}

// The same service for each tool. The arguments are its number, its image and its port.
const (
	mcpformService = `server "docker" "s%d" {
  image = %q
  args  = ["-listen", ":8080"]
  service {
    port      = 8080
    host_port = %d
  }
}
`
	composeService = `  s%d:
    image: %s
    command: ["-listen", ":8080"]
    ports: ["127.0.0.1:%d:8080"]
    network_mode: bridge
    init: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
`
)

// spellServices spells the services, each with a port that is free.
func spellServices(format, image string) (string, error) {
	var text strings.Builder
	for i := range services {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		defer listener.Close() // Only at the end, so that no port comes twice.
		fmt.Fprintf(&text, format, i, image, listener.Addr().(*net.TCPAddr).Port)
	}
	return text.String(), nil
}

// planServices times a whole command that finds nothing to do for services that run.
func planServices(ctx context.Context, s *stage) error {
	image, err := s.image(ctx)
	if err != nil {
		return err
	}
	file, head, format := "project/mcpform.hcl", "", mcpformService
	up, plan, down := "apply -y", "plan", "destroy -y"
	unchanged := func(output string) bool { return strings.Contains(output, "No changes") }
	if s.name == compose {
		file, head, format = "project/compose.yaml", "name: "+image+"\nservices:\n", composeService
		up, plan, down = "up -d", "up --dry-run -d", "down"
		unchanged = func(output string) bool { return strings.Count(output, " Running") == services }
	}
	text, err := spellServices(format, image)
	if err := errors.Join(err, s.box.write(file, []byte(head+text))); err != nil {
		return err
	}
	s.stops = append(s.stops, func() { _, _ = s.box.run(context.WithoutCancel(ctx), s.path, call(down), 0) })
	s.round = func() error {
		got, err := s.box.run(ctx, s.path, call(plan), 0)
		s.times = append(s.times, got.Elapsed)
		if err == nil && !unchanged(s.box.output()) {
			return fmt.Errorf("%w:\n%.1000s", errChanges, s.box.output())
		}
		return err
	}

	// A plan that looked at nothing would be fast too, so it has to notice a container that is stopped.
	if _, err := s.box.run(ctx, s.path, append(call(up), call("stop s0")...), 0); err != nil {
		return err
	}
	if err := s.round(); !errors.Is(err, errChanges) {
		return errors.Join(errors.New("a stopped container was not noticed"), err)
	}
	_, err = s.box.run(ctx, s.path, call(up), 0)
	return err
}

var errChanges = errors.New("the plan has changes")

// startContainers times in turn a container's start through the launcher, and by plain docker run.
func startContainers(ctx context.Context, s *stage) error {
	image, err := s.image(ctx)
	if err != nil {
		return err
	}
	launched, err := s.launcherEntry(ctx, fmt.Sprintf("server \"docker\" \"x\" {\n  image = %q\n}\n", image))
	start := func(e entry, times *[]time.Duration) error {
		c, err := s.box.spawn(ctx, e)
		if err != nil {
			return err
		}
		*times = append(*times, c.startup)
		err = answers(c)
		c.stop()
		return errors.Join(err, s.awaitRemoval(ctx, image))
	}
	s.round = func() error {
		for range startsPerRound {
			err := errors.Join(start(launched, &s.times), start(entry{Command: "docker", Args: []string{"run", "-i", "--rm", image}}, &s.direct))
			if err != nil {
				return err
			}
		}
		return nil
	}
	return err
}

// awaitRemoval keeps the removal of one container from slowing the start of the next.
func (s *stage) awaitRemoval(ctx context.Context, image string) error {
	ctx, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	for {
		if left, err := s.docker(ctx, nil, "ps", "--all", "--quiet", "--filter", "ancestor="+image); err != nil || left == "" {
			return err
		}
	}
}

// addsAtMost limits the time that mcpform adds to a share of the time without it.
type addsAtMost struct {
	share float64
	to    string
}

func (a addsAtMost) goal() string { return fmt.Sprintf("≤ %g%% on top of `%s`", 100*a.share, a.to) }

func (a addsAtMost) judge(own result, _ string, _ results) string {
	r := ratio(own, result{median: own.direct})
	return verdict(r <= a.share, fmt.Sprintf("%+.1f%%", 100*r))
}
