package test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// The addresses are fixed, since each engine has a network of its own.
const (
	openRegistry  = "127.0.0.1:5000"
	loginRegistry = "127.0.0.1:5001" // serves the same images, once startLoginRegistry is called
	fixtureImage  = openRegistry + "/fixture:1"

	registryUser, registryPassword = "dev", "open-sesame-4821"
	registryHash                   = "$2a$04$abcdefghijklmnopqrstuuNynmReHFPfL92s7JT7Yo36j2wsrkvjy" // bcrypt
)

// dockerEngine is a private Docker engine, beside a registry. Its project is where it is administered from.
type dockerEngine struct {
	*project
	test   *testing.T
	host   string   // for DOCKER_HOST
	flags  []string // more for dockerd, from its next start
	daemon *exec.Cmd
}

// withDocker runs the body of a test in new namespaces, beside an engine that has fixtureImage and nothing else.
func withDocker(t *testing.T, body func(*dockerEngine)) {
	t.Helper()
	needs(t, "docker", "dockerd", "docker-registry")
	_, err := fixtureServer()
	must(t, err)
	isolated(t, func() {
		// This hides the sockets of any engine that the machine has, and keeps ours from leaving files there.
		for _, dir := range []string{"/run", "/etc/docker"} {
			if _, err := os.Stat(dir); err == nil {
				must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "mode=755"))
			}
		}
		m := newMachine(t)
		e := &dockerEngine{project: &project{m, m.root}, test: t, host: "unix:///run/private/docker.sock"}
		m.env["DOCKER_HOST"] = e.host
		write(t, "/run/private/daemon.json", "{}")
		e.startRegistry(openRegistry, "")
		t.Cleanup(e.stopEngine)
		e.startEngine()
		e.build(fixtureImage, "VERSION=1")
		e.docker("push", fixtureImage)
		body(e)
	})
}

func needs(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			unavailable(t, err.Error())
		}
	}
}

// serve starts a program that stays for longer than patience, and waits until it listens.
func (e *dockerEngine) serve(network, address, program string, args ...string) *exec.Cmd {
	e.t.Helper()
	requireIsolation(e.t)
	log, err := os.CreateTemp(e.root, "log")
	must(e.t, err)
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = e.command(program).Env, log, log
	must(e.t, cmd.Start())
	waitFor(e.t, program+" to listen", func() bool {
		if parentOf(cmd.Process.Pid) == 0 {
			e.t.Fatalf("%s has ended:\n%s", program, read(e.t, log.Name()))
		}
		conn, err := net.Dial(network, address)
		return err == nil && conn.Close() == nil
	})
	return cmd
}

func (e *dockerEngine) startEngine() {
	e.t.Helper()
	e.daemon = e.serve("unix", strings.TrimPrefix(e.host, "unix://"), "dockerd", append([]string{
		"--host", e.host, "--config-file", "/run/private/daemon.json", "--data-root", e.path("data"), "--shutdown-timeout", "1",
	}, e.flags...)...)
	e.docker("version") // It listens before it is ready, and answers when it is.
}

func (e *dockerEngine) stopEngine() {
	if e.daemon != nil {
		_ = e.daemon.Process.Signal(syscall.SIGTERM)
		_ = e.daemon.Wait()
		e.daemon = nil
	}
}

func (e *dockerEngine) startRegistry(address, more string) {
	e.t.Helper()
	config := e.path(address + ".yml")
	write(e.t, config, fmt.Sprintf("version: 0.1\nhttp: {addr: %q}\nstorage: {filesystem: {rootdirectory: %q}}\n%s", address, e.path("registry"), more))
	e.serve("tcp", address, "docker-registry", "serve", config)
}

func (e *dockerEngine) startLoginRegistry() {
	e.t.Helper()
	write(e.t, e.path("htpasswd"), registryUser+":"+registryHash+"\n")
	e.startRegistry(loginRegistry, fmt.Sprintf("auth: {htpasswd: {realm: test, path: %q}}\n", e.path("htpasswd")))
}

// build gives the engine an image of the fixture server, with a variable that tells it, and its layer, from others.
func (e *dockerEngine) build(image, variable string) {
	e.t.Helper()
	server, err := fixtureServer()
	must(e.t, err)
	var layer bytes.Buffer
	program, archive := read(e.t, server), tar.NewWriter(&layer)
	must(e.t, archive.WriteHeader(&tar.Header{Name: variable}))
	must(e.t, archive.WriteHeader(&tar.Header{Name: filepath.Base(server), Mode: 0o755, Size: int64(len(program))}))
	_, err = archive.Write([]byte(program))
	must(e.t, err)
	must(e.t, archive.Close())
	feed(e.t, e.command("docker", "import", "--change", `ENTRYPOINT ["/fixture"]`, "--change", "ENV "+variable, "-", image), layer.String())
}

// publish puts an image in the registry alone, and returns its digest there.
func (e *dockerEngine) publish(image, variable string) string {
	e.t.Helper()
	e.build(image, variable)
	digest := regexp.MustCompile(`sha256:[0-9a-f]{64}`).FindString(e.docker("push", image))
	e.docker("rmi", image)
	return digest
}

// docker runs the docker CLI, which has to succeed, and returns its output without the last line end.
func (p *project) docker(args ...string) string {
	p.t.Helper()
	return strings.TrimSpace(p.thirdParty("docker", args...).exits(0))
}

// scenario runs a subtest in a project on a new machine, and then clears the engine of containers.
func (e *dockerEngine) scenario(name string, body func(*testing.T, *project)) {
	e.test.Run(name, func(t *testing.T) {
		p := newMachine(t).newProject("shop")
		p.env["DOCKER_HOST"] = e.host
		program, err := binary()
		must(t, err)
		p.putOnPath(program)
		body(t, p)
	})
	if e.daemon == nil {
		e.startEngine()
	}
	if left := e.containers(); len(left) > 0 {
		e.thirdParty("docker", append([]string{"rm", "--force"}, left...)...).wait() // Some may be going by themselves.
		waitFor(e.t, "the engine to be empty", func() bool { return len(e.containers()) == 0 })
	}
}
