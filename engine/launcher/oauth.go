package launcher

import (
	"fmt"
	"strconv"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// Guarded reports whether the spec asks for something of the user's, and so has to be accepted in any scope.
func (s *Spec) Guarded() bool { return s.Launch.Oauth != nil || len(s.Secrets()) > 0 }

func encodeOAuth(o *schema.OAuth, add func(flag string, texts ...*schema.Text)) {
	if o == nil {
		return
	}
	add("--oauth", schema.Literal(""))
	if o.ClientId != nil {
		add("--oauth-client=", o.ClientId)
	}
	if o.ClientSecret != nil {
		add("--oauth-secret=", o.ClientSecret)
	}
	if add("--oauth-scope=", o.Scopes...); o.CallbackPort > 0 {
		add("--oauth-port=", schema.Literal(fmt.Sprint(o.CallbackPort)))
	}
}

func (p *parser) oauth() *schema.OAuth {
	o := &schema.OAuth{ClientId: p.one("oauth-client"), ClientSecret: p.one("oauth-secret"), Scopes: p.all("oauth-scope")}
	if text := p.one("oauth-port"); text != nil {
		port, err := strconv.ParseUint(text.Fill(""), 10, 16)
		if o.CallbackPort = uint32(port); err != nil {
			p.err = diag.New("the entry's --oauth-port is not a port", "Run mcpform apply to mend it.")
		}
	}
	return o
}
