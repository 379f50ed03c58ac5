// Package schema holds what mcpform shares with the outside: the types and the
// protocol of providers, and the published JSON Schemas.
package schema

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// Handshake is what a provider and mcpform must agree on before they talk.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  1,
	MagicCookieKey:   "MCPFORM_PLUGIN",
	MagicCookieValue: "provider",
}

const (
	// PluginName is the name under which go-plugin dispenses the Plugin service.
	PluginName = "providers"
	// ParentVariable holds, in a provider's environment, the process id of the mcpform that started it.
	ParentVariable = "MCPFORM_PARENT_PID"
)

// Plugins binds the Plugin service to go-plugin. The host passes a nil server.
func Plugins(server PluginServer) plugin.PluginSet {
	return plugin.PluginSet{PluginName: &binding{server: server}}
}

type binding struct {
	plugin.NetRPCUnsupportedPlugin
	server PluginServer
}

func (b *binding) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	RegisterPluginServer(s, b.server)
	return nil
}

func (*binding) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewPluginClient(conn), nil
}
