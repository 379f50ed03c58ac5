package console

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/internal/history"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/probe"
	"github.com/mcpform/mcpform/internal/workspace"
)

// maxListedOutput is the size of the largest output that a list of calls holds.
const maxListedOutput = 64 << 10

// TestRequest is the body of POST /servers/{id}/test.
type TestRequest struct {
	ToolName string          `json:"toolName" minLength:"1" maxLength:"1000"`
	Input    json.RawMessage `json:"input,omitempty" doc:"A JSON object. Its numbers reach the server as they are written."`
	Connecting
}

// TestRun is a call of a tool: the result of its job, and an item of the history.
type TestRun struct {
	history.TestCall
	InputText      string `json:"inputText" doc:"The input as text, for readers whose numbers lose digits"`
	StructuredText string `json:"structuredText,omitempty" doc:"The same of the output's structured content"`
	InputMasked    bool   `json:"inputMasked" doc:"A secret in the input was not kept, so it cannot be sent again as it is"`
	OutputOmitted  bool   `json:"outputOmitted,omitempty" doc:"The output is too large for a list. Ask for the one call."`
}

type testInput struct {
	ServerPath
	Body TestRequest
}

type testsInput struct {
	ServerPath
	ListQuery
}

type testPath struct {
	ServerPath
	Call int64 `path:"call"`
}

// indented returns JSON for people, with its numbers as they are.
func indented(value json.RawMessage) string {
	const deepest = 32 // Beyond it, indentation would make the text huge.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true))
	for _, err := decoder.ReadToken(); err == nil; _, err = decoder.ReadToken() {
		if decoder.StackDepth() > deepest {
			return string(value)
		}
	}
	text := jsontext.Value(value).Clone()
	_ = text.Format(jsontext.WithIndent("  "), jsontext.AllowDuplicateNames(true)) // What it refuses stays as it is.
	return string(text)
}

func runOf(call history.TestCall) TestRun {
	return TestRun{
		TestCall: call, InputText: indented(call.Input), StructuredText: indented(mcp.Field(call.Output, "structuredContent")),
		InputMasked: bytes.Contains(call.Input, []byte(mask.Hidden)),
	}
}

// test fails its job only if there is no result. Either way, the call goes into the history.
func (s *Server) test(ctx context.Context, w *workspace.Workspace, in *testInput) (*Started, error) {
	tool, input := in.Body.ToolName, in.Body.Input
	if len(input) == 0 {
		input = json.RawMessage("{}")
	}
	if _, err := probe.ParseInput(string(input), nil); err != nil {
		return nil, err
	}
	message := fmt.Sprintf("Calling %.100s of", tool)
	return s.connect(ctx, w, in.ID, message, in.Body.Connecting, func(ctx context.Context, w *workspace.Workspace, j *job, e *workspace.Endpoint) (any, error) {
		began := time.Now()
		t := w.Test(ctx, e, in.Body.timeout(), tool, input)
		call := history.TestCall{ToolName: tool, Input: t.Input, Output: t.Output, ExecutionTime: t.Took.Milliseconds(), Timestamp: began}
		switch {
		case t.Err != nil && ctx.Err() != nil:
			call.Error = "cancelled"
		case t.Err != nil:
			call.Error = failure(t.Err).Error()
		case string(mcp.Field(t.Output, "isError")) == "true":
			call.Error = "the tool reported an error"
		default:
			call.Success = true
		}
		call, err := s.history.AddTest(in.ID, call, j.hider)
		if t.Err != nil {
			err = t.Err
		}
		return runOf(call), err
	})
}

func (s *Server) tests(id string) ([]history.TestCall, error) {
	if _, _, err := parseID(id); err != nil {
		return nil, err
	}
	return s.history.Tests(id)
}

func (s *Server) listTests(_ context.Context, in *testsInput) (*Reply[Page[TestRun]], error) {
	calls, err := s.tests(in.ID)
	if err != nil {
		return nil, err
	}
	runs := make([]TestRun, len(calls))
	for i, call := range calls {
		large := len(call.Output) > maxListedOutput
		if large {
			call.Output = nil
		}
		runs[i] = runOf(call)
		runs[i].OutputOmitted = large
	}
	return list(in.ListQuery, runs, "toolName", "input", "error")
}

func (s *Server) getTest(_ context.Context, in *testPath) (*Reply[TestRun], error) {
	calls, err := s.tests(in.ID)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(calls, func(call history.TestCall) bool { return call.ID == in.Call })
	if i < 0 {
		return nil, fail(codeNotFound, diag.New("there is no such call", "Only the newest are kept."))
	}
	return reply(runOf(calls[i]), nil)
}
