// Package guard keeps strangers and web pages away from an HTTP listener.
package guard

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
)

// Variable holds the token, if the user chooses it.
const Variable = "MCPFORM_TOKEN"

// Options say where to listen, and for whom.
type Options struct {
	// Address is PORT or HOST:PORT. Without a host it is on loopback, and port 0 is any free one.
	Address string
	// Token is the value of Variable. If it is empty, one is made.
	Token  string
	NoAuth bool
	// Hosts are more names under which clients reach the listener.
	Hosts []string
}

// Listener is a bound address, and the checks for what arrives there.
type Listener struct {
	net.Listener
	// URL has no path.
	URL string
	// Token is empty if none is wanted. Made says that the user does not know it yet.
	Token string
	Made  bool
	// Loopback says that other machines cannot connect.
	Loopback bool

	digest [sha256.Size]byte
	hosts  []string
}

// Listen binds an address.
func Listen(o Options) (*Listener, error) {
	host, address, err := resolve(o.Address)
	if err != nil {
		return nil, err
	}
	l := &Listener{Token: strings.TrimSpace(o.Token), Loopback: address.IP.IsLoopback(), hosts: []string{"localhost"}}
	switch {
	case o.NoAuth && !l.Loopback:
		return nil, diag.New("--no-auth is allowed on loopback only", "Leave it out, or listen on a bare port.")
	case o.NoAuth:
		l.Token = ""
	case l.Token == "":
		l.Token, l.Made = rand.Text(), true
	case strings.ContainsFunc(l.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, diag.New(Variable+" cannot be sent in a header", "Use printable ASCII characters, and no spaces.")
	}
	l.digest = sha256.Sum256([]byte(l.Token))
	for _, name := range append(slices.Clip(o.Hosts), host) {
		if strings.Contains(name, "/") || hostname(name) == "" {
			return nil, diag.New(fmt.Sprintf("%q is not the name of a host", name), "Write it like proxy.example.com, with no scheme or path.")
		}
		l.hosts = append(l.hosts, hostname(name))
	}
	if name, err := os.Hostname(); err == nil && !l.Loopback {
		l.hosts = append(l.hosts, hostname(name))
	}
	network := "tcp"
	if address.IP.To4() != nil {
		network = "tcp4" // Or 0.0.0.0 would take IPv6 too.
	}
	if l.Listener, err = net.Listen(network, address.String()); err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return nil, diag.New(fmt.Sprintf("cannot listen on %s: %v", address, err), "Choose another address, or port 0 for any free port.")
	}
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	l.URL = "http://" + net.JoinHostPort(host, strconv.Itoa(l.Addr().(*net.TCPAddr).Port))
	return l, nil
}

func resolve(text string) (host string, address *net.TCPAddr, err error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		port = text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", nil, diag.New(fmt.Sprintf("%q is not an address to listen on", text), "Write PORT or HOST:PORT, as in 8080 or 0.0.0.0:8080.")
	}
	if host == "" {
		host = "127.0.0.1"
	}
	if address, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(host, port)); err != nil {
		return "", nil, diag.New(fmt.Sprintf("cannot find the host %q", host), "Give a name or an IP address of this machine.")
	}
	return host, address, nil
}

// hostname returns the host of HOST or HOST:PORT, in one spelling.
func hostname(authority string) string {
	if host, _, err := net.SplitHostPort(authority); err == nil {
		authority = host
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(authority, "[]"), "."))
}

// Wrap lets through the requests that are not foreign, and have the token.
func (l *Listener) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			token = ""
		}
		if why := l.Foreign(r); why != "" {
			http.Error(w, why, http.StatusForbidden)
		} else if !l.Accepts(strings.TrimSpace(token)) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="mcpform"`)
			http.Error(w, "mcpform wants its token, in the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// Accepts reports whether a token will do, in a time that says nothing of the right one.
func (l *Listener) Accepts(token string) bool {
	digest := sha256.Sum256([]byte(token))
	return l.Token == "" || subtle.ConstantTimeCompare(digest[:], l.digest[:]) == 1
}

// Foreign says why a request is for another host, or from another site's page. It returns "" if it is neither.
func (l *Listener) Foreign(r *http.Request) string {
	if !l.isOwn(r, hostname(r.Host)) {
		return "mcpform does not answer to this Host; --allow-host adds one"
	}
	// A browser names no origin when it fetches an image or follows a link.
	site := r.Header.Get("Sec-Fetch-Site")
	foreign := site == "cross-site" || site == "same-site"
	for _, origin := range r.Header["Origin"] {
		page, err := url.Parse(origin)
		foreign = foreign || err != nil || !l.isOwn(r, hostname(page.Host)) || page.Port() != (&url.URL{Host: r.Host}).Port()
	}
	if foreign {
		return "mcpform refuses requests from a foreign Origin"
	}
	return ""
}

func (l *Listener) isOwn(r *http.Request, host string) bool {
	if slices.Contains(l.hosts, host) {
		return true
	}
	ip, err := netip.ParseAddr(host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return err == nil && (ip.IsLoopback() || local != nil && local.IP.Equal(ip.AsSlice()))
}
