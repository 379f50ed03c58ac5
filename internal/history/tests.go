package history

import (
	"database/sql"
	"encoding/json"
	"time"
)

// maxTests bounds the calls that are kept of one server.
const maxTests = 200

// TestCall is one call of a tool.
type TestCall struct {
	ID            int64           `json:"id"`
	ToolName      string          `json:"toolName"`
	Input         json.RawMessage `json:"input"`
	Output        json.RawMessage `json:"output"`
	Success       bool            `json:"success"`
	Error         string          `json:"error,omitempty"`
	ExecutionTime int64           `json:"executionTime" doc:"In milliseconds."`
	Timestamp     time.Time       `json:"timestamp"`
}

// AddTest keeps a call of the server with an id. It returns the call as it is kept, with its secrets masked.
func (s *Store) AddTest(server string, call TestCall, hider Hider) (TestCall, error) {
	call.Input, call.Output = hideJSON(call.Input, hider.MaskKnown, true), hideJSON(call.Output, hider.MaskKnown, false)
	call.ToolName, call.Error, call.Timestamp = hider.MaskKnown(call.ToolName), hider.Mask(call.Error), call.Timestamp.UTC()
	text, err := json.Marshal(call)
	if err != nil {
		return call, err
	}
	err = s.db.QueryRow("INSERT INTO tests (configuration, server, size, test) VALUES (?, ?, ?, ?) RETURNING seq",
		s.configuration, server, len(text), string(text)).Scan(&call.ID)
	if err != nil {
		return call, err
	}
	_, err = s.db.Exec("DELETE FROM tests WHERE seq IN (SELECT seq FROM tests WHERE configuration = ? AND server = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)",
		s.configuration, server, maxTests)
	if err != nil {
		return call, err
	}
	return call, s.prune("tests", "true")
}

// Tests lists the calls of the server with an id, from the newest.
func (s *Store) Tests(server string) ([]TestCall, error) {
	return all(s, func(rows *sql.Rows, call *TestCall) error {
		var id int64
		var text []byte
		if err := rows.Scan(&id, &text); err != nil {
			return err
		}
		err := json.Unmarshal(text, call)
		call.ID = id
		return err
	}, "SELECT seq, test FROM tests WHERE configuration = ? AND server = ? ORDER BY seq DESC", s.configuration, server)
}
