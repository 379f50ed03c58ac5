package mcp

import "testing"

func TestOnlyTools(t *testing.T) {
	setUp := func(t *testing.T) (client, server *peer) {
		near, far := connect(nil)
		return play(t, OnlyTools(near, []string{"a", "b"})), play(t, far)
	}
	bubble(t, "hides on every page", func(t *testing.T) {
		client, server := setUp(t)
		for _, page := range [][2]string{
			{`{ "tools" : [{"name":"z"},{"n":1.50, "name":"\u0061"}] ,"nextCursor":""}`, `{ "tools" : [{"n":1.50, "name":"\u0061"}] ,"nextCursor":""}`},
			{`{"tools":[{"name":"A"},3]}`, `{"tools":[]}`},
			{`{"tools":[ {"name":"a"} , {"name":"b"} ]}`, `{"tools":[ {"name":"a"} , {"name":"b"} ]}`},
		} {
			client.pass(server, "["+request(`"\u0078"`, "ping", "{}")+","+request(`"\u0078"`, `tools\/list`, "{}")+"]")
			server.send("[" + result(`"x"`, "{}") + "," + result(`"x"`, page[0]) + "]")
			client.expect("[" + result(`"x"`, "{}") + "," + result(`"x"`, page[1]) + "]")
		}
	})
	bubble(t, "refuses every spelling", func(t *testing.T) {
		client, server := setUp(t)
		for _, members := range []string{
			`"method":"tools/call","params":{"name":"z"}`,
			`"m\u0065thod":"tools\/call","params":{"n\u0061me":"\u007a"}`,
			`"method":"tools/call","params":{"name":"z","name":"a"}`,
			`"method":"tools/call","params":{"name":"a","Name":"z"}`,
			`"method":"tools/call","params":{"name\u0000":"z","name":"a"}`,
			`"method":"tools/call","params":{"name":"a"},"paramſ":{"name":"z"}`,
			`"method":"tools/call","method":"ping","params":{"name":"z"}`,
			`"method":"ping","METHOD":"tools/call","params":{"name":"z"}`,
			`"method":"tools/call","params":{"name":["a"]}`,
			`"method":"tools/call","params":["z"]`,
			`"method":"tools/call"`,
		} {
			client.send(`{"jsonrpc":"2.0",`+members+"}", `{"id":1,`+members+"}")
			client.expectError("1", CodeInvalidParams, "tool")
		}
		call := request("1", "tools/call", `{"name":"z"}`)
		for _, frame := range []string{"[[" + call + "]]", request("2", "ping", "{}") + call, "[" + call + ",]", `{"id":null,"method":["tools/call"]}`} {
			client.send(frame)
			client.expectError("null", CodeInvalidRequest, "")
		}
		client.expectNothing()
		server.expectNothing()
	})
	bubble(t, "passes the rest of a batch", func(t *testing.T) {
		client, server := setUp(t)
		allowed := request("2", "tools/call", `{"name":"a","arguments":{"name":"z"}}`)
		client.send("[" + request("1", "tools/call", `{"name":"z"}`) + "," + allowed + "]")
		client.expectError("1", CodeInvalidParams, `\"z\"`)
		server.expect("[" + allowed + "]")
	})
}
