package container

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/connhelper"
	"github.com/docker/go-connections/tlsconfig"
	"github.com/moby/moby/client"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/mask"
)

// endpoint says how to reach an engine.
type endpoint struct {
	Host string
	// Context is the name of the Docker context that it comes from, if any.
	Context string
	// Certificates is the folder of ca.pem, cert.pem and key.pem, or "" without TLS.
	Certificates  string
	SkipTLSVerify bool
}

// findEndpoint looks where the docker CLI does: DOCKER_HOST, DOCKER_CONTEXT, the current context, the default socket.
func findEndpoint() (endpoint, error) {
	e := endpoint{Host: os.Getenv(client.EnvOverrideHost)}
	if e.Host == "" {
		if e.Context = os.Getenv("DOCKER_CONTEXT"); e.Context == "" {
			settings, err := config.Load("")
			if err != nil {
				return e, diag.Docker.Mark(diag.New("cannot read Docker's settings: "+err.Error(), "Mend the file, or set DOCKER_HOST."))
			}
			e.Context = settings.CurrentContext
		}
	}
	if e.Context != "" && e.Context != "default" {
		return readContext(e.Context)
	}
	if e.Host = cmp.Or(e.Host, client.DefaultDockerHost); !strings.Contains(e.Host, "://") {
		e.Host = "tcp://" + e.Host
	}
	if verify := os.Getenv(client.EnvTLSVerify) != ""; verify || os.Getenv("DOCKER_TLS") != "" {
		e.Certificates, e.SkipTLSVerify = cmp.Or(os.Getenv(client.EnvOverrideCertPath), config.Dir()), !verify
	}
	return e, nil
}

func readContext(name string) (endpoint, error) {
	folder := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct{ Endpoints struct{ Docker endpoint } }
	data, err := os.ReadFile(filepath.Join(config.ContextStoreDir(), "meta", folder, "meta.json"))
	if err != nil || json.Unmarshal(data, &meta) != nil || meta.Endpoints.Docker.Host == "" {
		return endpoint{Host: "context " + name}, diag.Docker.Mark(diag.New(fmt.Sprintf("there is no Docker context %q", name), "Choose one that docker context ls shows, with docker context use."))
	}
	e := endpoint{Host: meta.Endpoints.Docker.Host, Context: name, SkipTLSVerify: meta.Endpoints.Docker.SkipTLSVerify}
	if certificates := filepath.Join(config.ContextStoreDir(), "tls", folder, "docker"); disk.Exists(certificates) || e.SkipTLSVerify {
		e.Certificates = certificates
	}
	return e, nil
}

// local reports whether the ports that the engine publishes are this machine's.
func (e endpoint) local() bool {
	u, err := url.Parse(e.Host)
	return err != nil || u.Scheme == "unix" || u.Scheme == "npipe" || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

func (e endpoint) options() ([]client.Opt, error) {
	if helper, err := connhelper.GetConnectionHelper(e.Host); err != nil {
		return nil, err
	} else if helper != nil {
		// Each connection is a login, and sshd turns away more than ten that begin at once.
		// Without a dialer from the start the transport sets up HTTP/2, which the client takes for TLS.
		transport := &http.Transport{MaxConnsPerHost: 8, MaxIdleConnsPerHost: 8, DialContext: helper.Dialer}
		return []client.Opt{client.WithHTTPClient(&http.Client{Transport: transport}), client.WithHost(helper.Host), client.WithDialContext(helper.Dialer)}, nil
	}
	if e.Certificates == "" || !strings.HasPrefix(e.Host, "tcp://") {
		return []client.Opt{client.WithHost(e.Host)}, nil
	}
	file := func(name string) string {
		if path := filepath.Join(e.Certificates, name); disk.Exists(path) {
			return path
		}
		return ""
	}
	secure, err := tlsconfig.Client(tlsconfig.Options{CAFile: file("ca.pem"), CertFile: file("cert.pem"), KeyFile: file("key.pem"), InsecureSkipVerify: e.SkipTLSVerify, ExclusiveRootPools: true})
	return []client.Opt{client.WithHTTPClient(&http.Client{Transport: &http.Transport{TLSClientConfig: secure}}), client.WithHost(e.Host)}, err
}

func (e endpoint) connect(ctx context.Context) (api *client.Client, err error) {
	options, err := e.options()
	if err == nil {
		api, err = client.New(options...)
	}
	if err != nil {
		return nil, diag.Docker.Mark(diag.New(fmt.Sprintf("cannot use the Docker engine at %s: %v", e, err), "Correct DOCKER_HOST, or the Docker context."))
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := api.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true}); err != nil {
		return nil, e.down(err)
	}
	return api, nil
}

func (e endpoint) String() string { return new(mask.Masker).Message(e.Host) }

// down words a failure to reach the engine, with how to start it.
func (e endpoint) down(err error) error {
	advice := "Start Docker Desktop."
	switch where := e.Context + " " + e.Host; {
	case strings.Contains(err.Error(), "permission denied"):
		advice = "You may not use its socket. Join the docker group, or use rootless Docker."
	case !strings.HasPrefix(e.Host, "unix:") && !strings.HasPrefix(e.Host, "npipe:"):
		advice = new(mask.Masker).Message(reason(err)) + "\nStart Docker on that machine, and see that docker info works from here."
	case strings.Contains(where, "colima"):
		advice = "Start it with colima start."
	case strings.Contains(where, "orbstack"):
		advice = "Start it with orb start."
	case strings.Contains(where, "podman"):
		advice = "Start it with podman machine start, or systemctl --user start podman.socket."
	case strings.Contains(where, "/run/user/"):
		advice = "Start it with systemctl --user start docker."
	case runtime.GOOS == "linux" && !strings.Contains(where, "desktop"):
		advice = "Start it with sudo systemctl start docker."
	}
	return diag.Docker.Mark(diag.New(fmt.Sprintf("the Docker engine at %s does not answer", e), advice))
}
