// Package sdk is for writing a provider: a program named mcpform-provider-NAME
// that teaches mcpform one kind of server. See examples/provider.
//
// The SDK is unstable: it may change in any release before 1.0.
package sdk

import (
	"context"
	"math"
	"os"
	"strconv"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpform/mcpform/schema"
)

// Provider owns one kind of server.
type Provider interface {
	// Describe gives the provider's name and attributes.
	Describe() *schema.Provider
	// Render turns a declared server into a launch, or says what is wrong with it.
	// It runs during every plan, so it must be a pure function: no files, network or environment.
	Render(*schema.Server) (*schema.Launch, []*schema.Problem)
}

// Serve answers mcpform's calls, and ends the process when mcpform ends.
// A provider must not read standard input or write to standard output.
func Serve(providers ...Provider) {
	if parent, err := strconv.Atoi(os.Getenv(schema.ParentVariable)); err == nil {
		go func() {
			awaitExit(parent)
			os.Exit(1)
		}()
	}
	s := &server{providers: map[string]Provider{}}
	for _, p := range providers {
		description := p.Describe()
		s.descriptions = append(s.descriptions, description)
		s.providers[description.Name] = p
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: schema.Handshake,
		Plugins:         schema.Plugins(s),
		Logger:          hclog.NewNullLogger(),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(math.MaxInt32))...)
		},
	})
}

type server struct {
	schema.UnimplementedPluginServer
	descriptions []*schema.Provider
	providers    map[string]Provider
}

func (s *server) Describe(context.Context, *schema.DescribeRequest) (*schema.DescribeResponse, error) {
	return &schema.DescribeResponse{Providers: s.descriptions}, nil
}

func (s *server) Render(_ context.Context, request *schema.RenderRequest) (*schema.RenderResponse, error) {
	results := make([]*schema.Result, len(request.Servers))
	for i, declared := range request.Servers {
		provider, ok := s.providers[declared.Provider]
		if !ok {
			return nil, status.Errorf(codes.NotFound, "no provider %q here", declared.Provider)
		}
		launch, problems := provider.Render(declared)
		results[i] = &schema.Result{Launch: launch, Problems: problems}
	}
	return &schema.RenderResponse{Results: results}, nil
}
