package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/traffic/control"
	"github.com/mcpform/mcpform/internal/workspace"
)

// maxListedText is the size of the largest message whose text comes with a page of a recording.
const maxListedText = 64 << 10

// TrafficRecording is what is known of a recording besides its messages.
type TrafficRecording struct {
	ID        string     `json:"id"`
	State     string     `json:"state" enum:"recording,ended,interrupted,stopped early,imported"`
	Server    string     `json:"server" doc:"Its name, if it has one."`
	ReachedBy string     `json:"reachedBy" doc:"The server's command line or URL."`
	Transport string     `json:"transport"`
	StartedAt time.Time  `json:"startedAt"`
	EndedAt   *time.Time `json:"endedAt,omitempty"`
	Messages  int64      `json:"messages"`
	Size      int64      `json:"size" doc:"In bytes."`
	Stopped   string     `json:"stopped,omitempty" doc:"Why it ends before its traffic did."`
}

// TrafficMessage is a message, recorded or live, with the names of known secrets for their values.
type TrafficMessage struct {
	ID           string    `json:"id"`
	Sequence     int64     `json:"sequence,omitempty" doc:"Its number in a recording."`
	Proxy        string    `json:"proxy,omitempty"`
	Server       string    `json:"server,omitempty"`
	Connection   int64     `json:"connection"`
	Timestamp    time.Time `json:"timestamp"`
	Direction    string    `json:"direction" enum:"client_to_server,server_to_client"`
	State        string    `json:"state" doc:"held, passed, modified, dropped or withdrawn."`
	Kind         string    `json:"kind" enum:"request,notification,result,error,other"`
	Method       string    `json:"method,omitempty" doc:"Its own, or its request's."`
	Tool         string    `json:"tool,omitempty"`
	CorrelatedID string    `json:"correlatedId,omitempty" doc:"The id of a response's request."`
	Elapsed      float64   `json:"elapsed,omitempty" doc:"Milliseconds since a response's request."`
	Size         int       `json:"size"`
	Summary      string    `json:"summary"`
	Raw          string    `json:"raw,omitempty" doc:"The message as text, so that its numbers and order of keys survive. Lists leave out a large one."`
	Original     string    `json:"original,omitempty" doc:"What it was before an edit."`
}

// TrafficExchange is a request with its answer, or a message that stands alone.
type TrafficExchange struct {
	Message TrafficMessage   `json:"message"`
	Answers []TrafficMessage `json:"answers" doc:"The one that passed, if any, after those that were dropped."`
}

// TrafficPage is a recording, and a page of it.
type TrafficPage struct {
	TrafficRecording
	Exchanges []TrafficExchange `json:"exchanges"`
	Next      int64             `json:"next,omitempty" doc:"The from of the next page."`
	Damage    string            `json:"damage,omitempty" doc:"Why the rest cannot be read."`
}

// TrafficPath is embedded in the input of a route about one recording.
type TrafficPath struct {
	ID string `path:"id" maxLength:"64" doc:"A recording's id, or last."`
}

type trafficQuery struct {
	TrafficPath
	Method    string `query:"method" maxLength:"1000" doc:"It may hold *."`
	Tool      string `query:"tool" maxLength:"1000" doc:"It may hold *."`
	Direction string `query:"direction" enum:"client_to_server,server_to_client" doc:"That of the request."`
	From      int64  `query:"from" minimum:"0" doc:"The number of the first message to look at."`
	Limit     int    `query:"limit" minimum:"1" maximum:"100" default:"20"`
}

type trafficMessagePath struct {
	TrafficPath
	Sequence int64 `path:"sequence" minimum:"1"`
}

func (s *Server) trafficRoutes() {
	route(s, "GET /traffic", "listRecordings", "List the recordings, from the newest", with(s, listRecordings))
	route(s, "GET /traffic/{id}", "getRecording", "Show a page of a recording", with(s, getRecording))
	route(s, "GET /traffic/{id}/messages/{sequence}", "getRecordedMessage", "Show one message of a recording, whole", with(s, getRecordedMessage))
	route(s, "GET /traffic/{id}/export", "exportRecording", "Download a recording as one JSON document", with(s, exportRecording))
	route(s, "DELETE /traffic/{id}", "deleteRecording", "Delete a recording", with(s, deleteRecording))
	s.liveTrafficRoutes()
	s.replayRoutes()
}

func recordingOf(r *traffic.Recording) TrafficRecording {
	return TrafficRecording{
		ID: r.ID, State: r.State(), Server: r.Server.Name, ReachedBy: r.ReachedBy(), Transport: string(r.Transport),
		StartedAt: r.StartedAt.UTC(), EndedAt: r.EndedAt, Messages: r.Count, Size: r.Size, Stopped: r.Stopped,
	}
}

// recordedMessage leaves out a text that is larger than most.
func recordedMessage(m *traffic.Message, most int) TrafficMessage {
	text := func(frame json.RawMessage) string {
		if len(frame) > most {
			return ""
		}
		return string(frame)
	}
	kind, summary := control.Summarise(m.Raw)
	shown := TrafficMessage{
		ID: strconv.FormatInt(m.Sequence, 10), Sequence: m.Sequence, Connection: m.Connection, Timestamp: m.Time, Direction: string(m.Direction),
		State: string(control.Passed), Kind: string(kind), Method: m.Envelope.Method, Tool: m.Tool, Size: len(m.Raw), Summary: summary,
		Raw: text(m.Raw), Original: text(m.Original), Elapsed: float64(m.Duration().Microseconds()) / 1000,
	}
	if m.Dropped {
		shown.State = string(control.Dropped)
	} else if m.Original != nil {
		shown.State = string(control.Modified)
	}
	if asked := m.Request; asked != nil {
		shown.Method, shown.Tool, shown.CorrelatedID = asked.Method, asked.Tool, strconv.FormatInt(asked.Sequence, 10)
	}
	return shown
}

func listRecordings(_ context.Context, w *workspace.Workspace, in *ListQuery) (*Reply[Page[TrafficRecording]], error) {
	recordings, _ := w.Recordings() // mcpform traffic list names those that cannot be read.
	items := make([]TrafficRecording, len(recordings))
	for i, r := range recordings {
		items[i] = recordingOf(r)
	}
	return list(*in, items, "id", "state", "server", "reachedBy")
}

func getRecording(ctx context.Context, w *workspace.Workspace, in *trafficQuery) (*Reply[TrafficPage], error) {
	r, err := w.Recording(in.ID)
	if err != nil {
		return nil, err
	}
	exchanges, next, err := r.Browse(ctx, traffic.Query{Method: in.Method, Tool: in.Tool, Direction: traffic.Direction(in.Direction), From: in.From, Limit: in.Limit})
	page := TrafficPage{TrafficRecording: recordingOf(r), Exchanges: []TrafficExchange{}, Next: next}
	if err != nil {
		page.Damage = err.Error()
	}
	for _, e := range exchanges {
		shown := TrafficExchange{recordedMessage(e.Message, maxListedText), []TrafficMessage{}}
		for _, answer := range e.Answers {
			shown.Answers = append(shown.Answers, recordedMessage(answer, maxListedText))
		}
		page.Exchanges = append(page.Exchanges, shown)
	}
	return reply(page, ctx.Err())
}

func getRecordedMessage(_ context.Context, w *workspace.Workspace, in *trafficMessagePath) (*Reply[TrafficMessage], error) {
	r, err := w.Recording(in.ID)
	if err != nil {
		return nil, err
	}
	m, err := r.Message(in.Sequence)
	if err != nil {
		return nil, err
	}
	return reply(recordedMessage(m, max(len(m.Raw), len(m.Original))), nil)
}

func exportRecording(_ context.Context, w *workspace.Workspace, in *TrafficPath) (*huma.StreamResponse, error) {
	r, err := w.Recording(in.ID)
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "application/json")
		ctx.SetHeader("Content-Disposition", fmt.Sprintf("attachment; filename=%q", r.ID+".json"))
		ctx.SetStatus(http.StatusOK)
		if r.Export(ctx.BodyWriter()) != nil {
			// The answer can then not be ended, so that no client takes a part for the whole.
			_ = http.NewResponseController(visitOf(ctx.Context())).SetWriteDeadline(time.Unix(1, 0))
		}
	}}, err
}

func deleteRecording(_ context.Context, w *workspace.Workspace, in *TrafficPath) (*struct{}, error) {
	_, err := w.RemoveRecording(in.ID)
	if err == nil {
		return nil, nil
	}
	if r, _ := w.Recording(in.ID); r != nil && r.Live {
		return nil, fail(codeConflict, err)
	}
	return nil, err
}
