package main

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// The load on the console.
const (
	consoleServers  = 1000
	consoleUsers    = 50
	requestsPerUser = 20
)

//go:embed firstpage.cjs
var firstPageScript string

func freePort() (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(free.Addr().(*net.TCPAddr).Port), free.Close()
}

// firstPage times a tool from its start until a browser, which is already open, has logged in and shows a server's name.
func firstPage(ctx context.Context, s *stage) error {
	playwright, err := filepath.Abs("web/node_modules/playwright-core")
	if err != nil {
		return err
	}
	browser, err := exec.LookPath("chromium")
	if _, missing := os.Stat(playwright); err != nil || missing != nil {
		return errors.New("this needs chromium on PATH, and npm ci in web")
	}
	const name = "the-first-server"
	args, fragment := []string{"--config", s.box.path("project/.mcp.json")}, ""
	if s.name == mcpform {
		args, fragment = []string{"ui", "--no-open", "--listen"}, "#token="+token
		err = s.declare(ctx, fmt.Sprintf("server \"stdio\" %q {\n  command = %q\n}\n", name, s.fixture))
	} else {
		err = s.box.write("project/.mcp.json", fmt.Appendf(nil, `{"mcpServers": {%q: {"command": %q}}}`, name, s.fixture))
	}
	s.round = func() error {
		port, err := freePort()
		if err != nil {
			return err
		}
		argv := append([]string{s.path}, args...)
		if s.name == mcpform {
			argv = append(argv, port)
		}
		ctx, cancel := context.WithTimeout(ctx, jobTimeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, "node", append([]string{"-e", firstPageScript, "--", playwright, browser, port, fragment, name}, argv...)...)
		cmd.Dir, cmd.Stderr = s.box.path("project"), os.Stderr
		cmd.Env = append(s.box.env(), "MCPFORM_TOKEN="+token, "HOST=127.0.0.1", "CLIENT_PORT="+port, "MCP_AUTO_OPEN_ENABLED=false")
		output, err := cmd.Output()
		if err != nil {
			return err
		}
		took, err := time.ParseDuration(string(output))
		s.times = append(s.times, took)
		return err
	}
	return err
}

// A console is a running mcpform ui.
type console struct {
	pid, port string
	client    *http.Client
}

// openConsole starts a console that lasts as long as the stage, and waits until it answers.
func (s *stage) openConsole(ctx context.Context) (*console, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, s.path, "ui", "--no-open", "--listen", port)
	cmd.Dir, cmd.Env = s.box.path("project"), append(s.box.env(), "MCPFORM_TOKEN="+token)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.stops = append(s.stops, func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	c := &console{strconv.Itoa(cmd.Process.Pid), port, &http.Client{Timeout: jobTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: consoleUsers}}}
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		if _, err := c.ask(ctx, http.MethodGet, "/api/health", ""); err == nil || time.Since(start) > jobTimeout/4 {
			return c, err
		}
	}
}

// ask returns the body of an answer, or of a stream the first event. Any status but one of success is an error.
func (c *console) ask(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://127.0.0.1:"+c.port+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		for lines := bufio.NewReader(response.Body); ; {
			if line, err := lines.ReadBytes('\n'); err != nil || bytes.HasPrefix(line, []byte("data:")) {
				return line, err
			}
		}
	}
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s answers %s: %.1000s", path, response.Status, answer)
	}
	return answer, err
}

// consoleLoad takes in turn the 95th percentiles of the list of servers and of the health check, with many users at once.
func consoleLoad(ctx context.Context, s *stage) error {
	if err := s.declare(ctx, s.config(workload{servers: consoleServers})["project/mcpform.hcl"]); err != nil {
		return err
	}
	c, err := s.openConsole(ctx)
	get := func(path string) ([]byte, error) { return c.ask(ctx, http.MethodGet, path, "") }
	s.round = func() error {
		time.Sleep(time.Second) // The users stay within the rate limit.
		health, _, err := percentile95(func(int) ([]byte, error) { return get("/api/health") })
		if err != nil {
			return err
		}
		listed, bodies, err := percentile95(func(user int) ([]byte, error) { return get("/api/v1/servers?page=" + strconv.Itoa(user+1)) })
		s.times, s.instead = append(s.times, listed), append(s.instead, health)
		for _, body := range bodies {
			var page struct {
				Items []struct{}
				Total int
			}
			if err == nil && (json.Unmarshal(body, &page) != nil || len(page.Items) != 20 || page.Total != consoleServers) {
				err = fmt.Errorf("a list is wrong: %.300s", body)
			}
		}
		return err
	}
	return err
}

// percentile95 has all users ask at once, each again as soon as it has its answer. It also returns the answers.
func percentile95(ask func(user int) ([]byte, error)) (time.Duration, [][]byte, error) {
	times, bodies := make([]time.Duration, consoleUsers*requestsPerUser), make([][]byte, consoleUsers*requestsPerUser)
	var users errgroup.Group
	for user := range consoleUsers {
		users.Go(func() (err error) {
			for i := user * requestsPerUser; i < (user+1)*requestsPerUser && err == nil; i++ {
				start := time.Now()
				bodies[i], err = ask(user)
				times[i] = time.Since(start)
			}
			return err
		})
	}
	err := users.Wait()
	slices.Sort(times)
	return times[len(times)*95/100], bodies, err
}
