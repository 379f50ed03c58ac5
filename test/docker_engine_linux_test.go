package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

// issueCertificate writes one that serves as authority, server and client, under the names that Docker looks for.
func issueCertificate(t tester, dir string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	public := &pem.Block{Type: "CERTIFICATE", Bytes: certificate}
	for name, block := range map[string]*pem.Block{"ca.pem": public, "cert.pem": public, "key.pem": {Type: "PRIVATE KEY", Bytes: private}} {
		write(t, filepath.Join(dir, name), string(pem.EncodeToMemory(block)))
	}
}

// startSSH starts an sshd that leads to the engine. It returns an ssh that knows it as "builder", and reads none of the user's files.
func (e *dockerEngine) startSSH() string {
	e.t.Helper()
	key := e.path("key") // of the host and of the user
	e.thirdParty("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).exits(0)
	must(e.t, os.Mkdir("/run/sshd", 0o755))
	write(e.t, e.path("sshd_config"), fmt.Sprintf("ListenAddress 127.0.0.1:2222\nHostKey %[1]s\nAuthorizedKeysFile %[1]s.pub\nStrictModes no\n"+
		"PasswordAuthentication no\nPermitUserRC no\nSetEnv DOCKER_HOST=%s HOME=%s\n", key, e.host, e.home))
	sshd, err := exec.LookPath("sshd")
	must(e.t, err)
	e.serve("tcp", "127.0.0.1:2222", sshd, "-D", "-e", "-f", e.path("sshd_config"))

	write(e.t, e.path("known_hosts"), "[127.0.0.1]:2222 "+read(e.t, key+".pub"))
	write(e.t, e.path("ssh_config"), fmt.Sprintf("Host builder\nHostName 127.0.0.1\nPort 2222\nIdentityFile %s\nUserKnownHostsFile %s\nKexAlgorithms curve25519-sha256\n", key, e.path("known_hosts")))
	ssh, err := exec.LookPath("ssh")
	must(e.t, err)
	wrapper := e.path("bin/ssh")
	write(e.t, wrapper, fmt.Sprintf("#!/bin/sh\nexec %s -F %s \"$@\"\n", ssh, e.path("ssh_config")))
	must(e.t, os.Chmod(wrapper, 0o755))
	return wrapper
}

func TestDockerEngineIsFound(t *testing.T) {
	needs(t, "ssh", "sshd", "ssh-keygen")
	withDocker(t, func(e *dockerEngine) {
		const secure, nowhere = "tcp://127.0.0.1:2376", "unix:///run/private/nothing.sock"
		certs := e.path("certs")
		issueCertificate(t, certs)
		e.stopEngine()
		e.flags = []string{"--host", secure, "--tlsverify", "--tlscacert", certs + "/ca.pem", "--tlscert", certs + "/cert.pem", "--tlskey", certs + "/key.pem"}
		e.startEngine()

		// reaches requires that plan, the launcher and the process that cleans up after it all find the engine.
		reaches := func(p *project) {
			p.t.Helper()
			p.docker("version")
			p.configure(dockerBlock("box", fixtureImage, stubbornArgs))
			p.apply()
			client := p.open("box")
			client.echoes("hello")
			same(p.t, "containers", 1, len(p.containers()))
			must(p.t, client.cmd.Process.Kill())
			p.emptiesInTime()
		}

		e.scenario("context", func(_ *testing.T, p *project) {
			p.docker("context", "create", "mine", "--docker", "host="+e.host)
			p.docker("context", "create", "gone", "--docker", "host="+nowhere)
			delete(p.env, "DOCKER_HOST")
			p.docker("context", "use", "mine")
			reaches(p)
			p.docker("context", "use", "gone")
			p.mcpform("plan").fails("nothing.sock")
			p.env["DOCKER_HOST"] = e.host
			p.settled()
			delete(p.env, "DOCKER_HOST")
			p.env["DOCKER_CONTEXT"] = "mine"
			p.settled()
			p.env["DOCKER_CONTEXT"] = "misspelt"
			p.mcpform("plan").fails("misspelt")
		})

		e.scenario("TLS", func(t *testing.T, p *project) {
			p.env["DOCKER_HOST"], p.env["DOCKER_TLS_VERIFY"], p.env["DOCKER_CERT_PATH"] = secure, "1", certs
			reaches(p)
			p.env["DOCKER_CERT_PATH"] = filepath.Join(p.home, "other")
			issueCertificate(t, p.env["DOCKER_CERT_PATH"])
			p.mcpform("plan").fails("certificate")
		})

		e.scenario("TLS in a context", func(_ *testing.T, p *project) {
			p.docker("context", "create", "secure", "--docker", fmt.Sprintf("host=%s,ca=%[2]s/ca.pem,cert=%[2]s/cert.pem,key=%[2]s/key.pem", secure, certs))
			delete(p.env, "DOCKER_HOST")
			p.env["DOCKER_CONTEXT"] = "secure"
			reaches(p)
		})

		e.scenario("ssh", func(_ *testing.T, p *project) {
			p.putOnPath(e.startSSH())
			p.env["DOCKER_HOST"] = "ssh://builder"
			reaches(p)
		})

		e.scenario("only when it is needed", func(t *testing.T, p *project) {
			listener, err := net.Listen("unix", filepath.Join(p.root, "watched.sock"))
			must(t, err)
			defer listener.Close()
			var contacts atomic.Int32
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					contacts.Add(1)
					_ = conn.Close()
				}
			}()
			watched := "unix://" + listener.Addr().String()
			p.env["DOCKER_HOST"] = watched
			p.declare(everywhere("true", "one"))
			p.apply()
			for _, args := range [][]string{{"check", "--all"}, {"list"}, {"destroy", "-y"}, {"restore", "-y"}} {
				p.mcpform(args...).exits(0)
			}
			same(t, "contacts with no Docker block", 0, contacts.Load())

			p.env["DOCKER_HOST"] = e.host
			p.configure(serviceBlock("web", fixtureImage, 18080), dockerBlock("box", fixtureImage))
			p.apply()
			p.env["DOCKER_HOST"] = watched
			p.mcpform("validate").exits(0)
			p.mcpform("check").exits(0)
			same(t, "contacts of check", 0, contacts.Load())
			p.mcpform("plan").exits(1)
			same(t, "plan made contact", true, contacts.Load() > 0)
		})
	})
}

func TestDockerEngineStops(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		e.build(secondImage, "VERSION=2")

		e.scenario("in mid-apply", func(t *testing.T, p *project) {
			p.configure(serviceBlock("web", fixtureImage, 18080))
			p.apply()
			files := p.written()
			apply := p.slowUpgrade()
			e.stopEngine()
			apply.fails("the engine no longer answers")
			same(t, "files", files, p.written())
			e.startEngine()
			p.finishesUpgrade()
		})

		e.scenario("apply is killed", func(_ *testing.T, p *project) {
			p.configure(serviceBlock("web", fixtureImage, 18080))
			p.apply()
			p.slowUpgrade().kill()
			p.finishesUpgrade()
		})

		e.scenario("skipped meanwhile", func(t *testing.T, p *project) {
			p.configure(serviceBlock("web", fixtureImage, 18080))
			p.apply()
			entry := p.projectEntry("web")
			e.stopEngine()
			p.configure(serviceBlock("web", fixtureImage, 18081), everywhere("true", "new").hcl())
			p.mcpform("plan").fails("Docker", "--skip-provider docker")
			p.mcpform("apply", "-y").fails("Docker")
			same(t, "what waits", "[{web project docker}]", fmt.Sprint(p.dockerPlan("apply", "-y", "--skip-provider", "docker").Waiting))
			same(t, "entries", everywhere("true", "new").with(servers{{"project", "web"}: ""}), p.found())
			same(t, "the entry that waits", entry, p.projectEntry("web"))
			contains(t, p.mcpform("plan", "--skip-provider", "docker").exits(0), "web")
			same(t, "changes left", 0, len(p.dockerPlan("plan", "--skip-provider", "docker").Changes))

			// With the last block gone, a silent engine still is not an empty one.
			p.configure()
			p.mcpform("plan").fails("Docker")
			p.mcpform("destroy", "-y").fails("Docker")
			p.mcpform("apply", "-y", "--skip-provider", "docker").exits(0)
			e.startEngine()
			p.plans("delete web")
			p.apply()
			same(t, "containers", nil, p.containers())
			same(t, "entries", nil, p.found())
			p.env["DOCKER_HOST"] = "unix:///run/private/nothing.sock"
			p.settled()
		})
	})
}

// slowUpgrade starts an apply that moves web to the second image, and returns while that waits for the new container.
func (p *project) slowUpgrade() *process {
	p.t.Helper()
	p.configure(serviceBlock("web", secondImage, 18080), everywhere("true", "new").hcl())
	p.reconfigure(`"-listen"`, `"-delay", "3s", "-listen"`)
	apply := p.mcpform("apply", "-y")
	waitFor(p.t, "the new container", func() bool {
		return !apply.running() || len(p.containers("ancestor="+secondImage, "status=running")) > 0
	})
	return apply
}

func (p *project) finishesUpgrade() {
	p.t.Helper()
	p.apply()
	same(p.t, "version", "2", serviceVariable(p.t, 18080, "VERSION"))
	same(p.t, "containers", 1, len(p.containers()))
}
