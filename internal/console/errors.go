package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/history"
	"github.com/mcpform/mcpform/internal/secret"
	"github.com/mcpform/mcpform/internal/traffic"
)

// code is a kind of error, with its HTTP status.
type code struct {
	name   string
	status int
}

var (
	codeValidation  = code{"VALIDATION_ERROR", http.StatusBadRequest}
	codeLogin       = code{"AUTHENTICATION_REQUIRED", http.StatusUnauthorized}
	codeDenied      = code{"AUTHORIZATION_DENIED", http.StatusForbidden}
	codeNotFound    = code{"RESOURCE_NOT_FOUND", http.StatusNotFound}
	codeConflict    = code{"CONFLICT", http.StatusConflict}
	codeRateLimit   = code{"RATE_LIMIT_EXCEEDED", http.StatusTooManyRequests}
	codeInternal    = code{"INTERNAL_ERROR", http.StatusInternalServerError}
	codeDocker      = code{"DOCKER_ERROR", http.StatusBadGateway}
	codeBitwarden   = code{"BITWARDEN_ERROR", http.StatusBadGateway}
	codeUnavailable = code{"SERVICE_UNAVAILABLE", http.StatusServiceUnavailable}
)

// ErrorReply is the answer to a request that failed.
type ErrorReply struct {
	Problem Problem `json:"error"`
	status  int
}

// Problem says what went wrong.
type Problem struct {
	Code      string         `json:"code" enum:"VALIDATION_ERROR,AUTHENTICATION_REQUIRED,AUTHORIZATION_DENIED,RESOURCE_NOT_FOUND,CONFLICT,RATE_LIMIT_EXCEEDED,INTERNAL_ERROR,DOCKER_ERROR,BITWARDEN_ERROR,SERVICE_UNAVAILABLE"`
	Message   string         `json:"message"`
	Details   ProblemDetails `json:"details"`
	RequestID string         `json:"requestId"`
	Timestamp time.Time      `json:"timestamp"`
}

// ProblemDetails says more.
type ProblemDetails struct {
	Diagnostics diag.List       `json:"diagnostics" doc:"Each has a summary, and may have advice as its detail, and a place in a file."`
	Entries     []engine.Launch `json:"entries,omitempty" doc:"Entries that the user has not accepted. Show them, ask, and send the request again with trust set."`
	Replaces    []string        `json:"replaces,omitempty" doc:"The files that an import would replace."`
}

func (e *ErrorReply) Error() string { return e.Problem.Message }

// GetStatus returns the HTTP status.
func (e *ErrorReply) GetStatus() int { return e.status }

// fail gives an error a code. Make the error with diag.New, so that it says what to do.
func fail(c code, err error) *ErrorReply {
	var diags diag.List
	diags.Add(err)
	diags = diags.Sorted()
	message := slices.DeleteFunc(slices.Clone(diags), func(d diag.Diagnostic) bool { return d.Severity != diag.Error }).Error()
	return &ErrorReply{Problem{Code: c.name, Message: message, Details: ProblemDetails{Diagnostics: diags}}, c.status}
}

// failure finds the code of an error that has none. An error with advice is the user's to mend, and any other is ours.
func failure(err error) *ErrorReply {
	if e, ok := errors.AsType[*ErrorReply](err); ok {
		return e
	}
	_, advised := errors.AsType[diag.List](err)
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case is(history.ErrNotFound, backup.ErrNotFound, secret.ErrNotFound, traffic.ErrNotFound):
		return fail(codeNotFound, err)
	case is(context.Canceled, context.DeadlineExceeded):
		return fail(codeUnavailable, err)
	case is(diag.Bitwarden):
		return fail(codeBitwarden, err)
	case is(diag.Docker):
		return fail(codeDocker, err)
	case is(diag.Stale):
		return fail(codeConflict, err)
	case advised:
		return fail(codeValidation, err)
	}
	return fail(codeInternal, err)
}

// trust returns what a workspace asks about entries that the user has not accepted: unless the
// request had "trust": true, it answers 403 with them. Ask before starting a job, not within it.
func trust(given bool) func([]engine.Launch) error {
	return func(unseen []engine.Launch) error {
		if given {
			return nil
		}
		e := fail(codeDenied, diag.New("these entries come from the project, and you have not accepted them",
			"Nothing has been started. Review them, and then trust them this once, or accept them with mcpform allow."))
		e.Problem.Details.Entries = unseen
		return e
	}
}

// libraryError puts huma's refusals in our form. It leaves out the values at fault, which may be secrets.
func libraryError(status int, message string, errs ...error) huma.StatusError {
	var diags diag.List
	if _, figure, _ := strings.Cut(message, "limit="); status == http.StatusRequestEntityTooLarge {
		limit, _ := strconv.Atoi(strings.TrimSuffix(figure, " bytes"))
		message = "the request's body is past the limit of " + sizeInWords(limit)
	}
	for _, err := range errs {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			diags.Fail(diag.Position{}, strings.TrimPrefix(detail.Location+": "+detail.Message, ": "), "")
		}
	}
	if diags == nil {
		diags.Fail(diag.Position{}, message, "")
	}
	for _, c := range []code{codeLogin, codeDenied, codeNotFound, codeConflict, codeRateLimit, codeUnavailable} {
		if c.status == status {
			return fail(c, diags)
		}
	}
	if status >= http.StatusInternalServerError {
		return fail(codeInternal, diags)
	}
	return fail(codeValidation, diags)
}

func sizeInWords(bytes int) string {
	switch {
	case bytes%1e6 == 0:
		return fmt.Sprintf("%d MB", bytes/1e6)
	case bytes >= 1<<20:
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}

// stamped returns the error as one request gets it, and notes its code for the log.
func (e *ErrorReply) stamped(ctx context.Context) *ErrorReply {
	stamped, v := *e, visitOf(ctx)
	stamped.Problem.RequestID, stamped.Problem.Timestamp, v.code = v.id, time.Now().UTC(), e.Problem.Code
	return &stamped
}

// refuse answers with an error, outside of a route.
func refuse(w http.ResponseWriter, r *http.Request, e *ErrorReply) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.status)
	_ = json.NewEncoder(w).Encode(e.stamped(r.Context()))
}
