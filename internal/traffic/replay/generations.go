package replay

import (
	"bytes"
	"strings"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/probe"
	"github.com/mcpform/mcpform/internal/traffic"
)

func isModern(request *message) bool {
	return mcp.Field(request.Params, "_meta", mcp.MetaPrefix+"protocolVersion") != nil
}

// ownAnswer answers what keeps a connection going, so that any client of either generation can use any recording.
// It returns nil where the recorded request, which may be nil, decides.
func (c *standIn) ownAnswer(live, recorded *message) []byte {
	switch live.Method {
	case initialize, discover:
		// Only the client that was refused then is refused again: it is known to go on in the other generation.
		if recorded != nil && (bytes.Equal(traffic.Encode(decode(recorded.Params)), traffic.Encode(decode(live.Params))) ||
			live.Method == discover && bytes.Contains(mcp.Field(recorded.peer.Result, "supportedVersions"), []byte(probe.Modern))) {
			return nil
		}
		return adapt(&message{Message: mcp.Message{Result: c.opening(live)}}, live)
	case listen:
		if c.listening = live.ID; recorded == nil {
			return with([]byte(`{"jsonrpc":"2.0","method":"`+acknowledged+`","params":{"notifications":{}}}`), live.ID, "params", "_meta", subscription)
		}
	case "ping", "logging/setLevel":
		if recorded == nil {
			return mcp.ResultFrame(live.ID, []byte("{}"))
		}
	}
	return nil
}

// opening returns the result of initialize or discover, from whichever of them was recorded.
func (c *standIn) opening(live *message) []byte {
	capabilities := map[string]any{}
	for t := range c.topics {
		if kind, _, _ := strings.Cut(t.method, "/"); kind == "tools" || kind == "prompts" || kind == "resources" {
			capabilities[kind] = struct{}{}
		}
	}
	result := map[string]any{"capabilities": capabilities}
	var identity any = map[string]string{"name": "mcpform-stand-in", "version": "1"}
	revision := probe.Legacy
	for _, method := range []string{discover, initialize} {
		for _, n := range c.topics[topic{method: method}] {
			recorded := c.alone(c.lines[n].peer).Result
			for _, key := range []string{"capabilities", "instructions"} {
				if value := mcp.Field(recorded, key); value != nil {
					result[key] = value
				}
			}
			for _, keys := range [][]string{{"serverInfo"}, {"_meta", mcp.MetaPrefix + "serverInfo"}} {
				if value := mcp.Field(recorded, keys...); value != nil {
					identity = value
				}
			}
		}
	}
	if live.Method == discover {
		result["supportedVersions"], result["_meta"] = []string{probe.Modern}, map[string]any{mcp.MetaPrefix + "serverInfo": identity}
		return traffic.Encode(result)
	}
	if asked := mcp.TextAt(live.Params, "protocolVersion"); asked != "" {
		revision = min(revision, asked)
	}
	result["protocolVersion"], result["serverInfo"] = revision, identity
	return traffic.Encode(result)
}

// adapt returns an answer as it goes to a request: under its id, and with what its generation requires.
func adapt(answer, live *message) []byte {
	result := []byte(answer.Result)
	switch {
	case answer.Method == acknowledged:
		return with(answer.frame, live.ID, "params", "_meta", subscription)
	case result == nil:
		return with(answer.frame, live.ID, "id")
	case !isModern(live) && needsInput(result):
		return mcp.ErrorFrame(live.ID, mcp.CodeInvalidRequest, "the recorded answer asks for input, which takes a client of revision "+probe.Modern)
	case isModern(live) && (answer.peer == nil || !isModern(answer.peer)):
		result = with(result, []byte(`"complete"`), "resultType")
		if live.Method == discover || live.Method == "resources/read" || strings.HasSuffix(live.Method, "/list") {
			result = with(with(result, []byte("0"), "ttlMs"), []byte(`"private"`), "cacheScope")
		}
	}
	if answer.frame == nil {
		return mcp.ResultFrame(live.ID, result)
	}
	return with(with(answer.frame, result, "result"), live.ID, "id")
}
