package test

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// console is a client of mcpform ui.
type console struct {
	t          tester
	client     *http.Client
	url, token string
	*process
}

var consoleLink = regexp.MustCompile(`is at (\S+)/(?:#token=(\S+))?\n`)

// ui starts a console on a free port.
func (p *project) ui(args ...string) *console {
	p.t.Helper()
	program, err := binary()
	must(p.t, err)
	said, err := os.CreateTemp(p.env["TMPDIR"], "ui")
	must(p.t, err)
	defer said.Close()
	r := p.start("sh", append([]string{"-c", `exec "$@" >"$0" 2>&1`, said.Name(), program, "ui", "--listen", "0"}, args...)...)
	waitFor(p.t, "the console", func() bool { return !r.running() || consoleLink.MatchString(read(p.t, said.Name())) })
	link := consoleLink.FindStringSubmatch(read(p.t, said.Name()))
	if link == nil {
		p.t.Fatalf("the console said: %s", read(p.t, said.Name()))
	}
	return &console{p.t, &http.Client{}, link[1], link[2], r}
}

// ask sends a request like "GET /jobs", and wants a status.
func (c *console) ask(pattern, body string, status int) string {
	c.t.Helper()
	method, path, _ := strings.Cut(pattern, " ")
	request, err := http.NewRequest(method, c.url+"/api/v1"+path, strings.NewReader(body))
	must(c.t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.client.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(c.t, err)
	same(c.t, pattern+": "+string(text), status, response.StatusCode)
	return string(text)
}

func (c *console) field(text, name string) string {
	c.t.Helper()
	var object map[string]any
	must(c.t, json.Unmarshal([]byte(text), &object))
	return fmt.Sprint(object[name])
}

// job starts a job, and returns the pattern that asks for it.
func (c *console) job(pattern, body string) string {
	c.t.Helper()
	return "GET /jobs/" + c.field(c.ask(pattern, body, http.StatusAccepted), "jobId")
}

func (c *console) applying() string {
	c.t.Helper()
	return c.job("POST /apply", fmt.Sprintf(`{"digest": %q}`, c.field(c.ask("GET /plan", "", http.StatusOK), "digest")))
}

// ends waits for a job to end with a status, and returns it.
func (c *console) ends(job, status string) (text string) {
	c.t.Helper()
	waitFor(c.t, "a job to end", func() bool {
		text = c.ask(job, "", http.StatusOK)
		return strings.Contains(text, `"completedAt"`)
	})
	same(c.t, text, status, c.field(text, "status"))
	return text
}

func TestConsoleKeepsItsTokenAndOutlivesCrashes(t *testing.T) {
	server, err := fixtureServer()
	must(t, err)
	p := newMachine(t).newProject("shop")
	write(t, p.path("mcpform.hcl"), fmt.Sprintf("server \"stdio\" \"a\" {\n  command = %q\n}\n", server))
	write(t, p.path("browser"), "#!/bin/sh\necho \"$1\" > opened.part && mv opened.part opened\n")
	must(t, os.Chmod(p.path("browser"), 0o755))
	p.env["BROWSER"], p.env["MCPFORM_TOKEN"] = p.path("browser"), "the-chosen-token"
	c := p.ui()
	same(t, "the printed token", "", c.token)
	c.token = p.env["MCPFORM_TOKEN"]
	waitFor(t, "the browser", func() bool { _, err := os.Stat(p.path("opened")); return err == nil })
	_, code, _ := strings.Cut(strings.TrimSpace(read(t, p.path("opened"))), "#token=")
	c.ask("POST /auth/login", `{"token": "`+code+`"}`, http.StatusOK)
	c.ask("POST /auth/login", `{"token": "`+code+`"}`, http.StatusUnauthorized)

	c.ends(c.applying(), "completed")
	providers := c.children()
	same(t, "the providers' processes", 1, len(providers))
	must(t, syscall.Kill(providers[0], syscall.SIGKILL))
	waitFor(t, "the providers to be gone", func() bool { return syscall.Kill(providers[0], 0) != nil })
	c.ask("GET /jobs", "", http.StatusOK)
	contains(t, c.ask("GET /plan", "", http.StatusOK), "digest")

	c.ends(c.job("POST /servers/project:a/test", `{"toolName": "env", "input": {"name": "MCPFORM_TOKEN"}}`), "completed")
	lacks(t, c.ask("GET /servers/project:a/test-history", "", http.StatusOK), c.token)

	job := c.job("POST /servers/project:a/test", `{"toolName": "sleep", "input": {"ms": 60000}}`)
	c.kill()
	delete(p.env, "MCPFORM_TOKEN")
	c = p.ui("--no-open")
	contains(t, c.ends(job, "failed"), "the console stopped")
	p.mcpform("ui", "--health", "--listen", strings.TrimPrefix(c.url, "http://")).exits(0)
	must(t, c.cmd.Process.Signal(os.Interrupt))
	c.exits(0)
	p.mcpform("ui", "--health", "--listen", strings.TrimPrefix(c.url, "http://")).fails("no console is ready")
}

func TestConsoleWantsTLSOffLoopback(t *testing.T) {
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		p.mcpform("ui", "--listen", "0.0.0.0:0").fails("--tls-cert", "--behind-proxy")
		p.mcpform("ui", "--tls-cert", "gone.pem", "--tls-key", "gone.pem").fails("cannot use the certificate")
		donor := httptest.NewTLSServer(nil)
		defer donor.Close()
		key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
		must(t, err)
		write(t, p.path("cert.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
		write(t, p.path("key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
		c := p.ui("--no-open", "--listen", "0.0.0.0:6280", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
		same(t, "the address", "https://127.0.0.1:6280", c.url)
		response, err := donor.Client().Post(c.url+"/api/v1/auth/login", "application/json", strings.NewReader(`{"token": "`+c.token+`"}`))
		must(t, err)
		defer response.Body.Close()
		contains(t, response.Header.Get("Set-Cookie"), "Secure")
		p.mcpform("ui", "--health").exits(0)
	})
}

func TestConsoleOnDocker(t *testing.T) {
	needs(t, "docker-compose")
	dockerfile, compose, socket := read(t, "../Dockerfile"), read(t, "../examples/console/compose.yaml"), read(t, "../examples/console/compose.docker.yaml")
	service := func(image string) string { return serviceBlock("web", image, 18080) }
	withDocker(t, func(e *dockerEngine) {
		e.scenario("cancel ends a pull", func(t *testing.T, p *project) {
			asked, left := make(chan struct{}, 9), make(chan struct{}, 9)
			e.publish(openRegistry+"/slow:1", "VERSION=slow")
			proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: openRegistry})
			proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
			proxy.ModifyResponse = func(r *http.Response) error {
				if r.ContentLength > 1<<20 { // The layer only trickles.
					layer := r.Body
					slow, end := io.Pipe()
					context.AfterFunc(r.Request.Context(), func() { end.Close() })
					// The engine notices that its client has left only when it has progress to tell, so there has to be some.
					go func() {
						var err error
						for ; err == nil; time.Sleep(20 * time.Millisecond) {
							_, err = io.CopyN(end, layer, 1<<10)
						}
						if !errors.Is(err, io.EOF) {
							left <- struct{}{}
						}
					}()
					r.Body = io.NopCloser(slow)
					asked <- struct{}{}
				}
				return nil
			}
			registry := httptest.NewServer(proxy)
			defer registry.Close()
			defer registry.CloseClientConnections()
			write(t, p.path("mcpform.hcl"), service(fmt.Sprintf("127.0.0.1:%d/slow:1", registry.Listener.Addr().(*net.TCPAddr).Port)))
			c := p.ui("--no-open")
			job := c.applying()
			waitFor(t, "the pull to begin", func() bool { return len(asked) > 0 })
			c.ask(strings.Replace(job, "GET", "DELETE", 1), "", http.StatusOK)
			c.ends(job, "cancelled")
			waitFor(t, "the pull to end", func() bool { return len(left) > 0 })
			same(t, "the containers", nil, e.containers())

			write(t, p.path("mcpform.hcl"), service(openRegistry+"/missing:1"))
			contains(t, c.ends(c.applying(), "failed"), "DOCKER_ERROR")
		})

		e.scenario("the image", func(t *testing.T, p *project) {
			// No base image can be pulled, so files from outside stand in for the first stage.
			program, err := binary()
			must(t, err)
			write(t, p.path("image/out/mcpform"), read(t, program))
			must(t, os.Chmod(p.path("image/out/mcpform"), 0o755))
			write(t, p.path("image/out/ca-certificates.crt"), "")
			must(t, os.Mkdir(p.path("image/out/empty"), 0o755))
			must(t, os.MkdirAll(p.path("image/out/root/tmp"), 0o755))
			must(t, os.Chmod(p.path("image/out/root/tmp"), os.ModeSticky|0o777))
			_, last, _ := strings.Cut(dockerfile, "FROM scratch\n")
			write(t, p.path("image/Dockerfile"), "FROM scratch AS build\nCOPY out /out\nFROM scratch\n"+last)
			p.docker("build", "--tag", "mcpform-console", "image")
			write(t, p.path("compose.yaml"), compose)
			write(t, p.path("compose.docker.yaml"), socket)
			up := func(files ...string) *console {
				p.thirdParty("docker-compose", append(files, "up", "--no-build", "--wait")...).exits(0)
				link := consoleLink.FindStringSubmatch(p.docker("logs", "mcpform-console-1"))
				return &console{t: t, client: &http.Client{}, url: "http://127.0.0.1:6280", token: link[2]}
			}
			c := up()
			pid := p.docker("inspect", "--format", "{{.State.Pid}}", "mcpform-console-1")
			contains(t, read(t, "/proc/"+pid+"/status"), "Uid:\t65532", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1")
			c.ask("POST /config/import", fmt.Sprintf(`{"files": {"mcpform.hcl": %q}}`, service(fixtureImage)), http.StatusOK)
			contains(t, c.ask("GET /plan", "", http.StatusBadGateway), "DOCKER_ERROR")

			p.env["DOCKER_SOCKET"] = strings.TrimPrefix(e.host, "unix://")
			info, err := os.Stat(p.env["DOCKER_SOCKET"])
			must(t, err)
			p.env["DOCKER_GID"] = fmt.Sprint(info.Sys().(*syscall.Stat_t).Gid)
			c = up("-f", "compose.yaml", "-f", "compose.docker.yaml") // A new container, with the same volume.
			c.ends(c.applying(), "completed")
			contains(t, c.ends(c.job("POST /servers/project:web/test", `{"toolName": "echo", "input": {"message": "from within"}}`), "completed"), `"success":true`)
			p.docker("stop", "mcpform-console-1")
			same(t, "the exit code", "0", p.docker("inspect", "--format", "{{.State.ExitCode}}", "mcpform-console-1"))
		})
	})
}
