package replay

import (
	"encoding/json"

	"github.com/mcpform/mcpform/internal/mcp"
)

// A handle is an opaque value that a result gives, and a later request of the same method hands back.
type handle struct{ method, key, recorded string }

// handles holds what the server has given in place of each recorded handle. It is nil where it has left nothing to go on with.
type handles map[handle]json.RawMessage

// learn notes the handles of an answer, and returns the answer with the recorded ones, since they are no difference.
func (h handles) learn(request, live *message) *message {
	same, recorded := *live, request.peer.Result
	for given, taken := range map[string]string{"nextCursor": "cursor", "requestState": "requestState"} {
		before, now := mcp.Field(recorded, given), mcp.Field(live.Result, given)
		if before == nil {
			continue
		}
		if h[handle{request.Method, taken, mcp.Text(before)}] = now; now != nil {
			same.Result = with(same.Result, before, given)
		}
	}
	if needsInput(recorded) {
		retry := handle{request.Method, "inputResponses", request.subject() + mcp.TextAt(recorded, "requestState")}
		if delete(h, retry); !needsInput(live.Result) {
			h[retry] = nil
		}
	}
	return &same
}

// renew returns a request with this run's handles, or nil if it goes on with something that is over.
// To send it all the same might carry a call out twice.
func (h handles) renew(request *message) []byte {
	frame, state := request.frame, mcp.TextAt(request.Params, "requestState")
	if _, over := h[handle{request.Method, "inputResponses", request.subject() + state}]; over && mcp.Field(request.Params, "inputResponses") != nil {
		return nil
	}
	for _, key := range []string{"cursor", "requestState"} {
		recorded := mcp.Field(request.Params, key)
		if now, known := h[handle{request.Method, key, mcp.Text(recorded)}]; known && recorded != nil {
			if now == nil {
				return nil
			}
			frame = with(frame, now, "params", key)
		}
	}
	return frame
}

func needsInput(result json.RawMessage) bool {
	return mcp.TextAt(result, "resultType") == "input_required"
}
