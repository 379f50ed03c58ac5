package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/host/child"
	"github.com/mcpform/mcpform/schema"
)

// process is one child, which serves one or more providers.
type process struct {
	title   string
	timeout time.Duration
	cmd     *exec.Cmd
	// standby runs already, and takes the place of cmd. It may be nil.
	standby *child.Standby
	sockets string
	failed  atomic.Bool
	client  atomic.Pointer[plugin.Client]

	started   chan struct{} // closed once the fields below are set
	err       error
	rpc       schema.PluginClient
	providers map[string]*schema.Provider
}

func start(title string, argv []string, standby *child.Standby, timeout time.Duration) *process {
	p := &process{title: title, timeout: timeout, cmd: exec.Command(argv[0], argv[1:]...), standby: standby, started: make(chan struct{})}
	go func() {
		defer close(p.started)
		p.err = p.connect()
		p.failed.Store(p.err != nil)
	}()
	return p
}

func (p *process) ready() error {
	<-p.started
	return p.err
}

func (p *process) broken() bool {
	client := p.client.Load()
	return p.failed.Load() || client != nil && client.Exited()
}

func (p *process) connect() (err error) {
	if p.sockets, err = socketDir(); err != nil {
		return fmt.Errorf("starting %s needs a temporary folder: %w", p.title, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), p.timeout)
	defer cancel()
	client := plugin.NewClient(p.config())
	connection, err := client.Client()
	p.client.Store(client)
	if err != nil {
		return p.failure(ctx, "did not start")
	}
	service, err := connection.Dispense(schema.PluginName)
	if err != nil {
		return p.failure(ctx, "did not start")
	}
	p.rpc = service.(schema.PluginClient)
	described, err := p.rpc.Describe(ctx, &schema.DescribeRequest{})
	if err != nil {
		return p.callFailure(ctx, err)
	}
	p.providers = map[string]*schema.Provider{}
	for _, provider := range described.Providers {
		if slices.ContainsFunc(provider.Attributes, func(a *schema.Attribute) bool { return schema.Type_name[int32(a.Type)] == "" }) {
			return p.failure(ctx, "needs a newer mcpform")
		}
		p.providers[provider.Name] = provider
	}
	return nil
}

func (p *process) config() *plugin.ClientConfig {
	config := &plugin.ClientConfig{
		HandshakeConfig:  schema.Handshake,
		Plugins:          schema.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
		SkipHostEnv:      true,
		StartTimeout:     p.timeout,
		// Only on Windows is the transport TCP, which other users of the machine can reach.
		AutoMTLS: runtime.GOOS == "windows",
	}
	env := []string{plugin.EnvUnixSocketDir + "=" + p.sockets, fmt.Sprintf("%s=%d", schema.ParentVariable, os.Getpid())}
	if p.standby == nil {
		p.cmd.Dir, p.cmd.Env, p.cmd.SysProcAttr = p.sockets, slices.Concat(env, child.Environment()), child.Tether()
		config.Cmd = p.cmd
		return config
	}
	// For a runner go-plugin makes a folder of its own, whose path may be too long. Ours comes later, and wins.
	config.UnixSocketConfig = &plugin.UnixSocketConfig{TempDir: p.sockets}
	config.RunnerFunc = func(_ hclog.Logger, cmd *exec.Cmd, _ string) (runner.Runner, error) {
		return standbyRunner{p.standby, append(cmd.Env, env...)}, nil
	}
	return config
}

// socketDir makes a private folder for the socket, whose whole path may have only about 100 bytes.
func socketDir() (string, error) {
	dir, err := "", errors.New("the path is too long")
	if len(os.TempDir()) < 60 || runtime.GOOS == "windows" {
		dir, err = os.MkdirTemp("", "mcpform")
	}
	if err != nil && runtime.GOOS != "windows" {
		return os.MkdirTemp("/tmp", "mcpform")
	}
	return dir, err
}

func (p *process) render(servers []*schema.Server) ([]*schema.Result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), p.timeout)
	defer cancel()
	response, err := p.rpc.Render(ctx, &schema.RenderRequest{Servers: servers})
	if err != nil {
		return nil, p.callFailure(ctx, err)
	}
	if len(response.Results) != len(servers) || slices.ContainsFunc(response.Results, func(r *schema.Result) bool {
		return len(r.Problems) == 0 && !complete(r.Launch)
	}) {
		return nil, p.failure(ctx, "gave neither a launch nor a problem for a server")
	}
	return response.Results, nil
}

func complete(l *schema.Launch) bool {
	for _, setting := range slices.Concat(l.GetContainer().GetSettings(), l.GetService().GetContainer().GetSettings()) {
		if schema.SettingIndex(setting.Name) < 0 {
			return false
		}
	}
	if p := l.GetProfile(); p != nil && (!schema.ValidProfileName(p.Id) || l.Command == nil) {
		return false
	}
	if l.GetTransport() == schema.Transport_STDIO {
		return (l.GetCommand() != nil) != (l.GetContainer() != nil)
	}
	return l.Url != nil && l.Container == nil && (l.Service == nil || l.Service.Container != nil) && schema.Transport_name[int32(l.Transport)] != ""
}

func (p *process) callFailure(ctx context.Context, err error) error {
	switch code := status.Code(err); code {
	case codes.Unavailable:
		return p.failure(ctx, "crashed")
	case codes.DeadlineExceeded:
		<-ctx.Done()
	}
	return p.failure(ctx, fmt.Sprintf("failed (%s)", status.Code(err)))
}

// failure leaves out what the provider printed, since it has seen sensitive values.
func (p *process) failure(ctx context.Context, what string) error {
	p.failed.Store(true)
	// go-plugin has a timer of its own, which may fire before the context's does.
	if deadline, _ := ctx.Deadline(); !time.Now().Before(deadline) {
		return diag.New(fmt.Sprintf("%s did not answer within %s", p.title, p.timeout),
			"It was stopped. On a slow machine, raise MCPFORM_PROVIDER_TIMEOUT.")
	}
	return diag.New(p.title+" "+what, "Check that it is built for this version of mcpform, and report the fault to its makers.")
}

// stop kills the child. Providers hold nothing that a polite shutdown would save.
func (p *process) stop() {
	<-p.started
	running := p.cmd.Process
	if p.standby != nil {
		running = p.standby.Process
	}
	if running != nil {
		kill(running)
		// A container often has no init that would clear away a child that we left.
		defer func() { _, _ = running.Wait() }()
	}
	_ = os.RemoveAll(p.sockets)
}
