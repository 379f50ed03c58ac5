// Package http provides servers that are reached at a URL.
package http

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpform/mcpform/schema"
)

// Provider is the "http" provider.
type Provider struct{}

// Describe implements sdk.Provider.
func (Provider) Describe() *schema.Provider {
	return &schema.Provider{
		Name:        "http",
		Description: "A server at a URL, over streamable HTTP or SSE.",
		Attributes: []*schema.Attribute{
			{Name: "url", Required: true, Description: "The endpoint, starting with http:// or https://."},
			{Name: "transport", Choices: []string{"http", "sse"}, Description: "Streamable HTTP (the default), or the older SSE."},
			{Name: "headers", Type: schema.Type_MAP, Description: "Headers to send with every request."},
			oauthBlock(),
		},
	}
}

// Render implements sdk.Provider.
func (Provider) Render(s *schema.Server) (*schema.Launch, []*schema.Problem) {
	launch := &schema.Launch{Transport: schema.Transport_HTTP, Url: s.Text("url"), Headers: s.Map("headers")}
	if s.Text("transport").Fill("") == "sse" {
		launch.Transport = schema.Transport_SSE
	}
	problems := checkHeaders(launch.Headers)
	if problem := checkURL(launch.Url); problem != nil {
		problems = append(problems, problem)
	}
	return launch, append(problems, addOAuth(s, launch)...)
}

func checkURL(text *schema.Text) *schema.Problem {
	if segments := text.GetSegments(); len(segments) > 0 && segments[0].Kind != schema.Kind_LITERAL {
		return nil // The scheme is not known until the server starts.
	}
	// A digit is legal wherever a reference may stand: host, port, path and query.
	written := text.Fill("1")
	parsed, err := url.Parse(written)
	if err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" {
		return nil
	}
	detail := "Write it as https://HOST/PATH, with a numeric port if any, and with spaces and % escaped."
	switch scheme, _, found := strings.Cut(written, "://"); {
	case !found:
		detail = "Did you mean to start it with https:// or http://?"
	case scheme != "http" && scheme != "https":
		detail = "Did you mean https:// or http://? No other scheme is supported."
	}
	return &schema.Problem{Attribute: "url", Summary: "url is not an http or https URL", Detail: detail}
}

func checkHeaders(headers map[string]*schema.Text) []*schema.Problem {
	var problems []*schema.Problem
	seen := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		report := func(summary, detail string) {
			problems = append(problems, &schema.Problem{Attribute: "headers", Summary: fmt.Sprintf(summary, name), Detail: detail})
		}
		switch twin := seen[strings.ToLower(name)]; {
		case !httpguts.ValidHeaderFieldName(name):
			report("%q is not a name that a header can have", "Use letters, digits and dashes, without a colon.")
		case twin != "":
			report("header %q is set twice", fmt.Sprintf("Header names ignore case, so it is the same as %q. Keep one.", twin))
		case !httpguts.ValidHeaderFieldValue(headers[name].Fill("")):
			report("header %q holds a line break or control character", "Remove it. chomp() takes the line break off the end of a file or heredoc.")
		}
		seen[strings.ToLower(name)] = name
	}
	return problems
}
