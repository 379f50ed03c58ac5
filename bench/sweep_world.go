package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const usualSize = "25 servers in 5 clients and 5 unmanaged ones, a 5 MB ~/.claude.json, 5 secrets, 10 backups, 10 recordings of which one has 1,000 messages, " +
	"10 held messages, a catalog of 2,000, a server with 20 tools, a log of 1,000 lines, and 100 jobs"

var placeholder = regexp.MustCompile(`\{\w+\}`)

// A world is a machine with a multiple of the usual size, on which the sweep's steps are taken.
type world struct {
	stage
	scale   int
	values  map[string]string // of the placeholders
	console *console
	lasting int // how many of the stage's stops outlast a reset
}

// build fills the sandbox, and keeps a copy for reset. What is repeated comes before what would make it slow.
func (w *world) build(ctx context.Context, scratch string) (err error) {
	if w.box, err = newSandbox(scratch, &tool{}, workload{}); err != nil {
		return err
	}
	url, err := w.listen(ctx)
	port, busy := freePort()
	registry := serveCatalog(catalogRows(2000 * w.scale))
	w.stops = append(w.stops, registry.Close)
	w.lasting, err = len(w.stops), errors.Join(err, busy)
	w.box.vars = []string{"MCPFORM_CATALOG=" + registry.URL, "PATH=" + w.box.path("bin") + string(os.PathListSeparator) + os.Getenv("PATH")}
	if os.Getenv(engineEnv) == "" {
		w.box.vars = append(w.box.vars, engineEnv+"=unix://"+w.box.path("no-engine"))
	}
	w.values = map[string]string{"fixture": w.fixture, "url": url, "port": port, "root": w.box.root, "token": token, "server": "project:x"}
	repeat := func(times int, line string) {
		for i := 0; i < times && err == nil; i++ {
			w.values["i"] = strconv.Itoa(i)
			if _, err = w.take(ctx, parseStep(line)); err != nil {
				err = fmt.Errorf("%.100s: %w", line, err)
			}
		}
	}
	repeat(1, `write project/mcpform.hcl < server "http" "x" { url = "{url}" }`)
	repeat(1, "apply -y")
	repeat(5*w.scale, "secret set key{i} < the value of key {i}")
	repeat(10*w.scale-1, "proxy -- {fixture}")
	for range w.scale {
		repeat(1, "ui") // Each has a rate limit of its own.
		repeat(99, `POST /api/v1/servers/{server}/test&detach < {"toolName": "echo", "input": {"message": "hello {i}"}}`)
		repeat(1, `POST /api/v1/servers/{server}/test < {"toolName": "echo", "input": {"message": "hello"}}`)
		w.stopAfter(w.lasting)
	}
	hcl := fmt.Sprintf("mcpform {\n  clients = %s\n}\n\n", quoteAll([]string{"claude-code", "codex", "cursor", "gemini", "vscode"})) +
		w.fixtureBlock(fmt.Sprintf(`args    = ["-page-size", "100", "-tools", "%d"]`, 20*w.scale))
	var unmanaged []string
	for i := 1; i < 25*w.scale; i++ {
		switch {
		case i%5 == 1:
			hcl += fmt.Sprintf("\nserver \"stdio\" \"s%d\" {\n  command = \"{fixture}\"\n  env     = { KEY = secret(\"key%d\") }\n}\n", i, i/5)
			unmanaged = append(unmanaged, fmt.Sprintf(`"u%d": {"url": "{url}?u=%[1]d"}`, i/5))
		case i%2 == 0:
			hcl += fmt.Sprintf("\nserver \"stdio\" \"s%d\" {\n  command = \"{fixture}\"\n  args    = [\"%[1]d\"]\n}\n", i)
		default:
			hcl += fmt.Sprintf("\nserver \"http\" \"s%d\" {\n  url = \"{url}?s=%[1]d\"\n}\n", i)
		}
	}
	repeat(1, "write project/mcpform.hcl < "+hcl)
	repeat(1, `write home/.cursor/mcp.json < {"mcpServers": {`+strings.Join(unmanaged, ", ")+"}}")
	repeat(1, "apply -y")
	repeat(10*w.scale-2, "backup create")
	repeat(1, fmt.Sprint("call x stderr bytes=", 100*1000*w.scale))
	repeat(1, "search --refresh")
	if err == nil {
		err = errors.Join(w.record(ctx), w.tools(ctx))
	}
	repeat(1, `traffic list --json => "id": "(?P<recording>[^"]+)`)
	return errors.Join(err, w.box.write("home/.claude.json", workload{fileSize: 5 * megabyte * w.scale}.existing()), w.copy(".", "kept"))
}

// record makes the large recording.
func (w *world) record(ctx context.Context) error {
	c, err := w.box.spawn(ctx, entry{Command: w.path, Args: []string{"proxy", "--", w.fixture}})
	if err != nil {
		return err
	}
	defer c.stop()
	return c.pipeline(500 * w.scale)
}

// tools puts mcpform on PATH, with stand-ins for Bitwarden and Docker's gateway, and makes a repository with a module.
func (w *world) tools(ctx context.Context) error {
	err := errors.Join(
		w.box.write("bin/bw", []byte("#!/bin/sh\necho '[{\"id\": \"1\", \"name\": \"github\"}]'\n")), os.Chmod(w.box.path("bin/bw"), 0o700),
		os.Symlink(w.path, w.box.path("bin/mcpform")),
		w.box.write("module/mcpform.module.hcl", []byte(mcpformConfig(workload{servers: 1})["project/mcpform.hcl"])))
	build := exec.CommandContext(ctx, "go", "build", "-o", w.box.path("bin/docker"), "./internal/gateway/standin")
	commit := exec.CommandContext(ctx, "sh", "-c", "git init -q && git add . && git -c user.name=bench -c user.email=bench@example.com commit -qm module")
	commit.Dir, commit.Env, commit.Stderr, build.Stderr = w.box.path("module"), w.box.env(), os.Stderr, os.Stderr
	return errors.Join(err, build.Run(), commit.Run())
}

// copy replaces the home and the project in one folder of the sandbox by private copies of those in another.
func (w *world) copy(from, to string) (err error) {
	for _, name := range []string{"/home", "/project"} {
		target := w.box.path(to + name)
		err = errors.Join(err, os.RemoveAll(target), os.CopyFS(target, os.DirFS(w.box.path(from+name))),
			filepath.WalkDir(target, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, os.Chmod(path, 0o700)) }))
	}
	return errors.Join(err, syncDisks())
}

// take carries out a step, and verifies it.
func (w *world) take(ctx context.Context, s *step) (got sample, err error) {
	fill := func(text string) string {
		return placeholder.ReplaceAllStringFunc(text, func(name string) string { return w.values[strings.Trim(name, "{}")] })
	}
	words, input, output := strings.Fields(s.do), fill(s.input), ""
	for i, word := range words {
		words[i] = fill(word)
	}
	switch start := time.Now(); {
	case s.do == "reset":
		w.stopAfter(w.lasting)
		err = w.copy("kept", ".")
	case s.do == "ui":
		if w.console, err = w.openConsole(ctx); err == nil {
			got = w.console.usage()
			got.Elapsed = time.Since(start)
		}
	case s.do == "hold":
		err = w.hold(ctx)
	case s.do == "image":
		w.values["image"], err = w.image(ctx)
	case words[0] == "write":
		err = w.box.write(words[1], []byte(input+"\n"))
	case words[0] == "delete":
		err = os.RemoveAll(w.box.path(words[1]))
	case s.isRoute():
		got, output, err = w.console.time(ctx, words[0], words[1], input)
	default:
		got, err = w.box.feed(ctx, w.path, calls{words}, input, s.exit)
		output = w.box.output()
	}
	want := regexp.MustCompile(s.want)
	found := want.FindStringSubmatch(output)
	if err == nil && found == nil {
		err = fmt.Errorf("no %s in:\n%.1000s", want, output)
	}
	for i, value := range found {
		w.values[want.SubexpNames()[i]] = value
	}
	return got, err
}

// hold starts a proxy that holds calls.
func (w *world) hold(ctx context.Context) error {
	c, err := w.start(ctx, w.path, "proxy", "--no-record", "--intercept", "--tool", "echo", "--direction", "client_to_server", "--", w.fixture)
	for i := 0; i < 10*w.scale && err == nil; i++ {
		_, err = c.send(echoCall(1000+i), false)
	}
	if err == nil {
		_, err = c.call("pid", object{}) // Its answer shows that the proxy has read the others.
	}
	return err
}

// time makes a request. If that starts a job, it waits for the job to complete, unless the request has &detach.
func (c *console) time(ctx context.Context, method, path, body string) (got sample, output string, err error) {
	if c == nil {
		return got, "", errors.New("no console runs")
	}
	path, detached := strings.CutSuffix(path, "&detach")
	_ = os.WriteFile("/proc/"+c.pid+"/clear_refs", []byte("5"), 0) // The peak starts afresh.
	before, start := c.usage(), time.Now()
	answer, err := c.ask(ctx, method, path, body)
	var job struct{ JobID, Status string }
	if method == http.MethodPost && !detached && json.Unmarshal(answer, &job) == nil && job.JobID != "" {
		for err == nil && job.Status != "completed" {
			time.Sleep(time.Since(start) / 10)
			answer, err = c.ask(ctx, http.MethodGet, "/api/v1/jobs/"+job.JobID, "")
			if err == nil && (json.Unmarshal(answer, &job) != nil || job.Status == "failed" || time.Since(start) > jobTimeout) {
				err = fmt.Errorf("the job is %.1000s", answer)
			}
		}
	}
	elapsed := time.Since(start)
	got = c.usage()
	got.Elapsed, got.CPU = elapsed, got.CPU-before.CPU
	return got, string(answer), err
}

// usage returns the CPU time and the peak memory of the console's own process so far, where /proc tells them.
func (c *console) usage() (got sample) {
	kibibytes, _ := processStatus(c.pid, "VmHWM")
	got.Peak = kibibytes * 1024
	threads, _ := filepath.Glob("/proc/" + c.pid + "/task/*/schedstat")
	for _, thread := range threads {
		var ran time.Duration
		data, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(data), &ran)
		got.CPU += ran
	}
	return got
}
