package console

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/guard"
)

// DefaultPort is tried first, so that a bookmark keeps working.
const DefaultPort = "6280"

// Listening says where a console listens.
type Listening struct {
	guard.Options
	// Certificate and Key are the paths of PEM files.
	Certificate, Key string
	BehindProxy      bool
}

// Listen binds the address. Without one, it takes the default port on loopback, or else any free one.
func (o Listening) Listen() (*guard.Listener, error) {
	options := o.Options
	options.Address = cmp.Or(o.Address, DefaultPort)
	l, err := guard.Listen(options)
	if err != nil && o.Address == "" {
		options.Address = "0"
		l, err = guard.Listen(options)
	}
	if err != nil {
		return nil, err
	}
	switch {
	case o.Certificate != "":
		pair, err := tls.LoadX509KeyPair(o.Certificate, o.Key)
		if err != nil {
			_ = l.Close()
			return nil, diag.New("cannot use the certificate: "+err.Error(), "--tls-cert and --tls-key name PEM files that belong together.")
		}
		l.Listener = tls.NewListener(l.Listener, &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}})
		l.URL = "https" + strings.TrimPrefix(l.URL, "http")
	case !l.Loopback && !o.BehindProxy:
		_ = l.Close()
		return nil, diag.New(fmt.Sprintf("other machines could reach %s, and the token would travel in clear", o.Address),
			"Pass --tls-cert and --tls-key, or --behind-proxy if a proxy in front provides TLS.")
	}
	return l, nil
}

// Check asks whether the console at the address is ready, with or without TLS.
func (o Listening) Check(ctx context.Context) error {
	host, port, err := net.SplitHostPort(o.Address)
	if err != nil {
		port = cmp.Or(o.Address, DefaultPort)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	address := net.JoinHostPort(host, port)
	// Nothing private is sent or read, and a certificate is seldom for this address.
	client := &http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}} //nolint:gosec // See above.
	for _, scheme := range []string{"http", "https"} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://"+address+HealthPath, nil)
		if err != nil {
			return err
		}
		if response, err := client.Do(request); err == nil {
			if _ = response.Body.Close(); response.StatusCode == http.StatusOK {
				return nil
			}
		}
	}
	return diag.New("no console is ready at "+address, "Start one with mcpform ui, or name its address with --listen.")
}
