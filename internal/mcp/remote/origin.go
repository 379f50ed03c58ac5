package remote

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
)

// redirectError says why a redirect was not followed.
type redirectError string

func (e redirectError) Error() string { return string(e) }

// checkRedirect follows only redirects that keep the origin and the method.
func checkRedirect(next *http.Request, via []*http.Request) error {
	switch first := via[0]; {
	case !SameOrigin(next.URL, first.URL):
		return redirectError("the server redirects to another origin, which is refused so that no header goes there; if you trust it, declare that URL instead")
	case next.Method != first.Method:
		return redirectError("the server redirects in a way that drops the request (" + status(next.Response) + "); declare the URL that it redirects to")
	case len(via) > 5:
		return redirectError("the server redirects too many times; check its URL")
	}
	return nil
}

// SameOrigin reports whether two URLs have the same scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	usual := "80"
	if a.Scheme == "https" {
		usual = "443"
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && cmp.Or(a.Port(), usual) == cmp.Or(b.Port(), usual)
}
