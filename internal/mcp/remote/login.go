package remote

import (
	"context"
	"net/http"
)

// Login is the user's login for one URL, which may come and go. Several goroutines may use it at once.
type Login interface {
	// Token returns the access token, or "" without a login. It avoids one that the server has refused, if it can.
	Token(ctx context.Context, refused string) (string, error)
	// Last returns the token that was given last, at once.
	Last() string
	// Refused returns what to tell the user of a 401 or a 403.
	Refused(response *http.Response, status string) string
	// Mask returns a frame without the tokens.
	Mask(frame []byte) []byte
	// Settle lets a refresh that is under way be stored.
	Settle()
}

// LoginError says why a Login has no token to give.
type LoginError struct {
	Code    int
	Message string
}

func (e *LoginError) Error() string { return e.Message }

// do sends a request with the login's token, and once more if a 401 leads to another. A server that answers so has run nothing.
func (t *transport) do(request *http.Request) (*http.Response, error) {
	if t.login == nil {
		return t.client.Do(request)
	}
	if request.Method == http.MethodDelete { // There is no time for a refresh.
		return t.client.Do(bearing(request, t.login.Last()))
	}
	token, err := t.login.Token(request.Context(), "")
	if err != nil {
		return nil, err
	}
	response, err := t.client.Do(bearing(request, token))
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	next, err := t.login.Token(request.Context(), token)
	if err == nil && (next == token || next == "") {
		return response, nil
	}
	if _ = response.Body.Close(); err != nil {
		return nil, err
	}
	again := request.Clone(request.Context())
	again.Body, _ = request.GetBody() // It is in memory.
	return t.client.Do(bearing(again, next))
}

func bearing(request *http.Request, token string) *http.Request {
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request
}
