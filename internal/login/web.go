package login

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"github.com/mcpform/mcpform/internal/mcp/remote"
)

func loopback(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return strings.EqualFold(u.Hostname(), "localhost") || ip.Unmap().IsLoopback()
}

// guard sends the requests of a login to a server. Their addresses are the server's word, which is not trusted.
type guard struct{ server *url.URL }

// check refuses an address that is not encrypted, and one by which a server elsewhere would reach into this machine or its network.
func (g guard) check(u *url.URL) error {
	ip, err := netip.ParseAddr(u.Hostname())
	switch {
	case u.Hostname() == "" || u.User != nil || u.Scheme != "https" && (u.Scheme != "http" || !loopback(u)):
		return errors.New("the server names an address that is neither https nor on loopback")
	case loopback(u) && !loopback(g.server):
		return errors.New("the server names an address on this machine, though it is elsewhere itself")
	case err == nil && !loopback(u) && u.Hostname() != g.server.Hostname() && (ip.Unmap().IsPrivate() || !ip.Unmap().IsGlobalUnicast()):
		return errors.New("the server names a private address")
	}
	return nil
}

// RoundTrip implements http.RoundTripper.
func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.check(request.URL); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}

// client follows a redirect to another origin only for metadata, whose requests carry nothing.
func (g guard) client() *http.Client {
	return &http.Client{Transport: g, Timeout: patience, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer")
		if first := via[0]; len(via) > 5 || !remote.SameOrigin(next.URL, first.URL) && (first.Method != http.MethodGet || remote.SameOrigin(first.URL, g.server) && first.URL.Path == g.server.Path) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

// cause words an error without the URL and the body that it may quote.
func cause(err error) string {
	if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if e.ErrorCode == "" {
			return fmt.Sprintf("HTTP %d", e.Response.StatusCode)
		}
		return refusal(e.ErrorCode, e.ErrorDescription)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return err.Error()
}

// refusal quotes an OAuth error.
func refusal(code, description string) string {
	return fmt.Sprintf("%.300q", strings.TrimSuffix(code+": "+description, ": "))
}
