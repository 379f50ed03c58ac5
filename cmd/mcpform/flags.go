package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

// planFlags are the flags that choose what is planned. Each command takes those that apply to it.
type planFlags struct {
	*app
	command *cobra.Command
	scopes  []string
	chosen  workspace.Request
}

func (a *app) flags(command *cobra.Command) *planFlags {
	command.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
	return &planFlags{app: a, command: command}
}

func (f *planFlags) variables() *planFlags {
	f.command.Flags().StringArrayVar(&f.chosen.Vars, "var", nil, "set a variable, as `NAME=VALUE`")
	f.command.Flags().StringArrayVar(&f.chosen.VarFiles, "var-file", nil, "set variables from `FILE`")
	return f
}

func (f *planFlags) policy() *planFlags {
	f.command.Flags().StringArrayVar(&f.chosen.Policies, "policy", nil, "enforce the policy in `FILE` too")
	return f
}

func (f *planFlags) selection() *planFlags {
	return f.scope("cover only this `SCOPE`: project, local or user").clients("cover only the files that `CLIENT` reads")
}

func (f *planFlags) scope(usage string) *planFlags {
	f.command.Flags().StringSliceVar(&f.scopes, "scope", nil, usage)
	return f
}

func (f *planFlags) clients(usage string) *planFlags {
	f.command.Flags().StringSliceVar(&f.chosen.Clients, "client", nil, usage)
	return f
}

func (f *planFlags) skipping() *planFlags {
	f.command.Flags().StringSliceVar(&f.chosen.Skip, "skip-provider", nil, "leave the servers of `PROVIDER` as they are, as while Docker is down")
	return f
}

func (f *planFlags) takeover() *planFlags {
	f.command.Flags().StringArrayVar(&f.chosen.Adopt, "adopt", nil, "take over entries that have a declared server's name; --adopt=`NAME` takes one")
	f.command.Flags().Lookup("adopt").NoOptDefVal = engine.AdoptAll
	return f
}

func (f *planFlags) request() workspace.Request {
	r := f.chosen
	for _, scope := range f.scopes {
		r.Scopes = append(r.Scopes, schema.Scope(scope))
	}
	r.VarFiles, r.Policies = slices.Clone(r.VarFiles), slices.Clone(r.Policies)
	for _, paths := range [][]string{r.VarFiles, r.Policies} {
		for i, path := range paths {
			paths[i] = f.path(path)
		}
	}
	return r
}

// period is the value of a flag that takes a length of time. A bare number is seconds.
type period time.Duration

func (p *period) Type() string   { return "duration" }
func (p *period) String() string { return time.Duration(*p).String() }

func (p *period) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("write a time above zero, as 30s or 2m")
	}
	*p = period(d)
	return nil
}

// periodVar adds a flag that takes a length of time.
func periodVar(command *cobra.Command, value *time.Duration, name string, fallback time.Duration, usage string) {
	*value = fallback
	command.Flags().Var((*period)(value), name, usage)
}

// periodFlag is periodVar with a variable of its own.
func periodFlag(command *cobra.Command, name string, fallback time.Duration, usage string) *time.Duration {
	periodVar(command, &fallback, name, fallback, usage)
	return &fallback
}

// remoteFlags are the flags that say how a server is reached at a URL.
type remoteFlags struct {
	url, transport string
	headers        []string
}

func transports() []string { return []string{"http", "sse"} }

func remote(command *cobra.Command) *remoteFlags {
	r, flags := &remoteFlags{}, command.Flags()
	flags.StringVar(&r.url, "url", "", "reach the server at `URL`")
	flags.StringVar(&r.transport, "transport", "http", "with --url: speak `TRANSPORT`, http or sse")
	flags.StringArrayVarP(&r.headers, "header", "H", nil, "with --url: send a header, as `'Name: value'`; ${NAME} in it is a variable")
	return r
}

// read checks the flags, and returns what they say beside the URL.
func (r *remoteFlags) read() (sse bool, headers map[string]string, err error) {
	if err := oneOf("transport", r.transport, transports()); err != nil {
		return false, nil, err
	}
	if sse = r.transport == "sse"; r.url == "" && (sse || len(r.headers) > 0) {
		return false, nil, errors.New("--header and --transport go with --url")
	}
	headers, err = pairs(r.headers, ":", "--header takes 'Name: value'")
	return sse, headers, err
}

func pairs(items []string, separator, usage string) (map[string]string, error) {
	values := map[string]string{}
	for _, item := range items {
		key, value, ok := strings.Cut(item, separator)
		if _, repeated := values[key]; !ok || repeated {
			return nil, diag.New(usage+", each name once", "")
		}
		if values[key] = value; separator == ":" {
			values[key] = strings.TrimSpace(value)
		}
	}
	return values, nil
}
