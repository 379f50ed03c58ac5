package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/internal/mcp"
)

// Codes of errors that servers give.
const (
	codeInternal   = -32603
	codeNoResource = -32002
)

// failure returns a JSON-RPC error object.
func failure(code int, message string) json.RawMessage {
	return mcp.Field(mcp.ErrorFrame(nil, code, message), "error")
}

// tooLarge is the error for a request or an answer past the limit.
func tooLarge(what string) json.RawMessage {
	return failure(mcp.CodeTooLarge, fmt.Sprintf("the %s is larger than %d MB", what, mcp.MaxFrame>>20))
}

// endedEarly is the error for a request that the server took and never answered.
func endedEarly() json.RawMessage {
	return failure(mcp.CodeUnavailable, "the server's stream ended before the answer; the request may have been run")
}

// status names a response's status, without the server's own words for it.
func status(response *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
}

// notMCP is the error for a success that holds no answer.
func notMCP(response *http.Response) json.RawMessage {
	what := "no MCP answer"
	if hasType(response, "text/html") {
		what = "an HTML page"
	}
	return failure(mcp.CodeUnavailable, fmt.Sprintf("the server sent %s (%s); check its URL", what, status(response)))
}

// refused is the error for a status that is no success.
func (t *transport) refused(response *http.Response, body []byte, method string) json.RawMessage {
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden && response.Header["Www-Authenticate"] != nil {
		if t.login != nil {
			return failure(mcp.CodeNeedsLogin, t.login.Refused(response, status(response)))
		}
		return failure(mcp.CodeNeedsLogin, "the server refused the credentials or wants a login ("+status(response)+"). Check its headers.")
	}
	own := t.serverError(mcp.Field(body, "error"))
	code := mcp.CodeOf(own)
	if modern := code == mcp.CodeInvalidParams || code >= mcp.CodeBadVersion && code <= mcp.CodeHeaderMismatch; method == methodDiscover && response.StatusCode/100 == 4 && !modern {
		return failure(mcp.CodeMethodNotFound, "the server does not know server/discover ("+status(response)+")")
	}
	if own != nil {
		return own
	}
	return failure(mcp.CodeUnavailable, "the server answered "+status(response))
}

// serverError returns a server's error object less any secret that it echoes, or nil if it is not one.
func (t *transport) serverError(problem json.RawMessage) json.RawMessage {
	code, message := mcp.CodeOf(problem), mcp.Field(problem, "message")
	if code == 0 || !bytes.HasPrefix(message, []byte(`"`)) {
		return nil
	}
	// Decoding undoes the server's choice of escapes.
	var decoded any
	_ = json.Unmarshal(problem, &decoded)
	if text := fmt.Sprint(decoded); t.mask(text) != text {
		return failure(code, t.mask(mcp.Text(message)))
	}
	return oneLine(problem)
}

// unreachable is the error for a request that got no status. Only errors known to hold no more of the URL than its host are quoted.
func (t *transport) unreachable(err error) json.RawMessage {
	var (
		redirect    redirectError
		login       *LoginError
		certificate *tls.CertificateVerificationError
		record      tls.RecordHeaderError
		operation   *net.OpError
		network     net.Error
	)
	cause := "the HTTP exchange failed"
	switch {
	case errors.As(err, &login):
		return failure(login.Code, login.Message)
	case errors.As(err, &redirect):
		return failure(mcp.CodeUnavailable, string(redirect))
	case errors.As(err, &certificate):
		cause = certificate.Error()
	case errors.As(err, &record), errors.Is(err, http.ErrSchemeMismatch):
		cause = "it does not speak TLS"
	case errors.As(err, &operation):
		cause = operation.Error()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		cause = "it closed the connection; the request may have been run"
	case errors.Is(err, context.Canceled), errors.As(err, &network) && network.Timeout():
		cause = "it did not answer in time"
	}
	return failure(mcp.CodeUnavailable, "cannot reach the server at "+t.url.Host+": "+cause)
}

// secretsOf lists the texts that no error may hold, longest first. Very short ones would match by chance.
func secretsOf(address *url.URL, headers map[string]string) []string {
	password, _ := address.User.Password()
	secrets := []string{address.Path, address.EscapedPath(), address.RawQuery, address.User.Username(), password}
	if address.User != nil {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password)))
	}
	for segment := range strings.SplitSeq(address.Path, "/") {
		if len(segment) >= 16 { // A key, rather than a word.
			secrets = append(secrets, segment)
		}
	}
	for _, values := range address.Query() {
		secrets = append(secrets, values...)
	}
	for _, value := range headers {
		value = strings.TrimSpace(value)
		secrets = append(secrets, value, value[strings.LastIndexByte(value, ' ')+1:])
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < 4 })
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return secrets
}

// mask hides the secrets in a server's text.
func (t *transport) mask(text string) string {
	for _, secret := range t.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}
