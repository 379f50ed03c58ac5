package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"
)

const (
	callsPerFlood = 250
	// token is what mcpform's listener asks of its client. The peer checks none.
	token = "the-token-of-the-benchmark"
)

// A proxied is a session with the fixture through a tool.
type proxied struct {
	*session
	flood flood
	pid   int
	// parent says that the tool has started the server.
	parent bool
}

// A route opens a session through the stage's tool, and one with the same server alone.
type route func(context.Context, *stage) (through *proxied, direct *session, err error)

// toHTTP joins a client on stdio to a server on streamable HTTP.
func toHTTP(ctx context.Context, s *stage) (*proxied, *session, error) {
	url, err := s.listen(ctx)
	if err != nil {
		return nil, nil, err
	}
	args := s.bridge(url)
	if s.name == mcpform {
		args = []string{"proxy", "--url", url}
	}
	c, err := s.start(ctx, s.path, args...)
	if err != nil {
		return nil, nil, err
	}
	direct, err := dial(ctx, url)
	return &proxied{&c.session, c.pipeline, c.pid, false}, direct, err
}

// stdioToStdio has stdio on both sides, which only mcpform offers. It gives no direct session.
func stdioToStdio(ctx context.Context, s *stage) (*proxied, *session, error) {
	c, err := s.start(ctx, s.path, "proxy", "--", s.fixture)
	if err != nil {
		return nil, nil, err
	}
	return &proxied{&c.session, c.pipeline, c.pid, true}, nil, nil
}

// toStdio joins a client on streamable HTTP to a server on stdio.
func toStdio(ctx context.Context, s *stage) (*proxied, *session, error) {
	direct, err := s.start(ctx, s.fixture)
	if err != nil {
		return nil, nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, nil, err
	}
	output, err := os.Create(s.box.path("output"))
	if err != nil {
		return nil, nil, err
	}
	defer output.Close()
	ctx, cancel := context.WithTimeout(ctx, 5*jobTimeout) // A million messages take a while.
	s.stops = append(s.stops, cancel)
	cmd := exec.CommandContext(ctx, s.path, s.publish(s.fixture, port)...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.box.path("project"), append(s.box.env(), "MCPFORM_TOKEN="+token), output
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 2*time.Second
	// supergateway ends with its input, so that stays open.
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	s.stops = append(s.stops, func() { cancel(); _ = cmd.Wait() })
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		through, err := dial(ctx, "http://127.0.0.1:"+port+"/mcp")
		if err == nil {
			return &proxied{through, through.fanOut, cmd.Process.Pid, true}, &direct.session, nil
		}
		if _, early := errors.AsType[*net.OpError](err); !early || time.Since(start) > jobTimeout/4 {
			return nil, nil, fmt.Errorf("%w\n%.1000s", err, s.box.output())
		}
	}
}

// start spawns a program that lasts as long as the stage.
func (s *stage) start(ctx context.Context, command string, args ...string) (*child, error) {
	c, err := s.box.spawn(ctx, entry{Command: command, Args: args})
	if err == nil {
		s.stops = append(s.stops, c.stop)
	}
	return c, err
}

// memory returns the resident size of the tool and of what stands between it and the server, or 0 if that is unknown.
func (p *proxied) memory() (total int64, err error) {
	if runtime.GOOS != "linux" {
		return 0, nil
	}
	if !p.parent {
		kibibytes, err := processStatus(strconv.Itoa(p.pid), "VmRSS")
		return kibibytes * 1024, err
	}
	server, err := p.call("pid", object{})
	if err != nil {
		return 0, err
	}
	all, err := residents(strconv.Itoa(p.pid), server)
	for _, process := range all {
		total += process.bytes
	}
	return total, err
}

// warmUp makes the first calls, and confirms that mcpform records them.
func (s *stage) warmUp(p *proxied) error {
	const calls = 1000
	if err := p.flood(calls); err != nil || s.name != mcpform {
		return err
	}
	var size int64
	err := filepath.WalkDir(s.box.path("home"), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return err
	})
	if err == nil && size < int64(calls*len(echoCall(1))/2) {
		err = fmt.Errorf("%d calls left only %d bytes, so they were not recorded", calls, size)
	}
	return err
}

// proxyCalls times small calls, one after another, with the tool and without.
func proxyCalls(open route) setUp {
	return func(ctx context.Context, s *stage) error {
		p, direct, err := open(ctx, s)
		if err != nil {
			return err
		}
		s.round = func() error {
			return errors.Join(echo(p.session, callsPerRound, &s.times), echo(direct, callsPerRound, &s.direct))
		}
		return s.warmUp(p)
	}
}

// proxyFloods times floods, and takes the memory after each.
func proxyFloods(open route) setUp {
	return func(ctx context.Context, s *stage) error {
		p, _, err := open(ctx, s)
		if err != nil {
			return err
		}
		s.round = func() error {
			start := time.Now()
			if err := p.flood(callsPerFlood); err != nil {
				return err
			}
			s.times = append(s.times, time.Since(start))
			held, err := p.memory()
			s.peak = max(s.peak, held)
			return err
		}
		return s.warmUp(p)
	}
}

// proxyMillion takes the memory after each tenth of a million messages, and keeps the first figure and the highest.
func proxyMillion(open route) setUp {
	return func(ctx context.Context, s *stage) error {
		const tenth = 50_000 // calls, of two messages each
		p, _, err := open(ctx, s)
		if err == nil {
			err = s.warmUp(p)
		}
		held := make([]int64, 10)
		for i := range held {
			if err == nil {
				err = p.flood(tenth)
			}
			if err == nil {
				held[i], err = p.memory()
			}
		}
		if held[0] > 0 {
			s.residents = []resident{{"after 100,000", held[0]}, {"at most", slices.Max(held)}}
		}
		return err
	}
}

// withoutExposed leaves out the cases in which a peer listens on all interfaces, unless loopback is the only one.
func withoutExposed(selected []*benchCase) []*benchCase {
	interfaces, err := net.Interfaces()
	if err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		return selected
	}
	return slices.DeleteFunc(selected, func(c *benchCase) bool {
		if c.exposed {
			log.Printf("%q needs a network with only loopback, and is left out", c.name)
		}
		return c.exposed
	})
}
