package client

import (
	"math"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// oauthFields names the object that holds a registered client, and its members: "" for one that the client lacks.
// The scopes are one string.
type oauthFields struct{ table, id, scopes, port string }

// oauth writes an oauth block for the client's own login.
func (e *encoder) oauth(o *schema.OAuth) {
	if o == nil {
		return
	}
	var object document.Object
	put := func(attribute, field string, value any, fits bool) {
		if field == "" || !fits {
			e.gap("oauth."+attribute, "", "", "log in with this "+attribute)
		} else {
			object = append(object, document.Member{Key: field, Value: value})
		}
	}
	// No client is known to expand references here.
	literal := func(attribute, field string, text *schema.Text) {
		value, plain := text.Plain()
		put(attribute, field, value, plain && !text.Sensitive() && !strings.ContainsAny(value, "${"))
	}
	fields := e.shape.oauth
	if o.ClientId != nil {
		literal("client_id", fields.id, o.ClientId)
	}
	if o.ClientSecret != nil {
		put("client_secret", "", nil, false)
	}
	if len(o.Scopes) > 0 {
		joined := o.Scopes[0]
		for _, scope := range o.Scopes[1:] {
			joined = schema.Join(joined, schema.Literal(" "), scope)
		}
		literal("scopes", fields.scopes, joined)
	}
	if o.CallbackPort > 0 {
		put("callback_port", fields.port, document.Number(float64(o.CallbackPort)), true)
	}
	if object != nil {
		e.set(fields.table, object)
	}
}

// OAuth returns what an entry says of its client's login, or nil.
func (s *Shape) OAuth(entry document.Object) *schema.OAuth {
	object, _ := entry.Get(s.oauth.table).(document.Object)
	if s.oauth.table == "" || object == nil || !entry.Has(s.URL) {
		return nil
	}
	o := &schema.OAuth{}
	if id, _ := object.Get(s.oauth.id).(string); id != "" {
		o.ClientId = schema.Literal(id)
	}
	scopes, _ := object.Get(s.oauth.scopes).(string)
	for scope := range strings.FieldsSeq(scopes) {
		o.Scopes = append(o.Scopes, schema.Literal(scope))
	}
	if literal, ok := object.Get(s.oauth.port).(document.Literal); ok {
		if port, _ := literal.Float(); port > 0 && port <= math.MaxUint16 {
			o.CallbackPort = uint32(port)
		}
	}
	return o
}
