package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/mcpform/mcpform/internal/fixture"
)

// A setUp readies one tool for a case that has a running server, and sets its round.
type setUp func(context.Context, *stage) error

// listTools times a whole command that lists an HTTP server's tools.
func listTools(ctx context.Context, s *stage) error {
	url, err := s.listen(ctx)
	if err != nil {
		return err
	}
	s.round = func() error {
		got, err := s.box.run(ctx, s.path, s.list(url), 0)
		if err != nil {
			return err
		}
		s.times = append(s.times, got.Elapsed)
		return verifyTools(s.box.output())
	}
	if s.name != mcpform {
		return nil
	}
	return s.declare(ctx, fmt.Sprintf("server \"http\" \"x\" {\n  url = %q\n  scope = \"user\"\n}\n", url))
}

// verifyTools confirms that each tool begins a line, or is a name in JSON.
func verifyTools(output string) error {
	for _, name := range fixture.ToolNames() {
		if !regexp.MustCompile(`(?m)(^|"name": *")` + name + `\b`).MatchString(output) {
			return fmt.Errorf("the tool %s is not listed:\n%.1000s", name, output)
		}
	}
	return nil
}

// Counts of calls through a bridge. Node.js needs the first ones to compile its hot paths.
const (
	warmUpCalls   = 300
	callsPerRound = 50
)

// bridgeCalls times small calls through a bridge from stdio to HTTP, and the same calls without it.
func bridgeCalls(ctx context.Context, s *stage) error {
	url, err := s.listen(ctx)
	if err != nil {
		return err
	}
	direct, err := dial(ctx, url)
	if err != nil {
		return err
	}
	bridged, err := s.box.spawn(ctx, entry{Command: s.path, Args: s.bridge(url)})
	if err != nil {
		return err
	}
	s.stops = append(s.stops, bridged.stop)
	s.round = func() error {
		return errors.Join(echo(&bridged.session, callsPerRound, &s.times), echo(direct, callsPerRound, &s.direct))
	}
	return echo(&bridged.session, warmUpCalls, &s.times)
}

// echo adds the times of calls, made one after another, each with its own message.
func echo(s *session, count int, times *[]time.Duration) error {
	for range count {
		message := "hello " + strconv.Itoa(s.lastID)
		if err := s.expect("echo", object{"message": message}, message); err != nil {
			return err
		}
		*times = append(*times, s.took)
	}
	return nil
}

// startsPerRound is more than one since a start is short, and the figure is a difference of two.
const startsPerRound = 5

// timeStarts times in turn a server's start through the launcher, its start alone, and
// mcpform version. After each start through the launcher, confirm looks for the attribute's effect.
func (s *stage) timeStarts(ctx context.Context, attribute string, confirm func(*child) error) error {
	launched, err := s.launcherEntry(ctx, s.fixtureBlock(attribute))
	start := func(e entry, confirm func(*child) error, times *[]time.Duration) error {
		c, err := s.box.spawn(ctx, e)
		if err != nil {
			return err
		}
		defer c.stop()
		*times = append(*times, c.startup)
		return confirm(c)
	}
	s.round = func() error {
		for range startsPerRound {
			err := errors.Join(start(launched, confirm, &s.times), start(entry{Command: s.fixture}, answers, &s.direct))
			if err != nil {
				return err
			}
			got, err := s.box.run(ctx, s.path, call(s.versionArg), 0)
			if err != nil {
				return err
			}
			s.version = append(s.version, got.Elapsed)
		}
		return nil
	}
	return err
}

func answers(c *child) error { return c.expect("echo", object{"message": "hello"}, "hello") }

func startPlain(ctx context.Context, s *stage) error {
	return s.timeStarts(ctx, "launcher = true", answers)
}

func startWithSecret(ctx context.Context, s *stage) error {
	const value = "a value for the benchmark"
	if _, err := s.box.feed(ctx, s.path, call("secret set token"), value, 0); err != nil {
		return fmt.Errorf("secret set: %w", err)
	}
	return s.timeStarts(ctx, `env = { TOKEN = secret("token") }`, func(c *child) error {
		return c.expect("env", object{"name": "TOKEN"}, value)
	})
}

func startConfined(ctx context.Context, s *stage) error {
	const inside, outside, text = "project/data/file", "home/file", "hello"
	if err := errors.Join(s.box.write(inside, []byte(text)), s.box.write(outside, []byte(text))); err != nil {
		return err
	}
	return s.timeStarts(ctx, `allowed_paths = ["data"]`, func(c *child) error {
		if err := c.expect("read_file", object{"path": s.box.path(inside)}, text); err != nil {
			return err
		}
		if _, err := c.call("read_file", object{"path": s.box.path(outside)}); !errors.Is(err, errToolFailed) {
			return errors.Join(errors.New("a file outside allowed_paths was not refused"), err)
		}
		return nil
	})
}

// fixtureBlock declares the fixture server, with a further attribute.
func (s *stage) fixtureBlock(attribute string) string {
	return fmt.Sprintf("server \"stdio\" \"x\" {\n  command = %q\n  %s\n}\n", s.fixture, attribute)
}
