package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/mcpform/mcpform/internal/fixture"
)

// profile is what the gateway keeps of one: it drops the keys that it does not know, and adds some that are empty.
type profile struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Servers []struct {
		Type     string         `json:"type"`
		Config   map[string]any `json:"config,omitempty"`
		Secrets  string         `json:"secrets,omitempty"`
		Tools    []string       `json:"tools"`
		Image    string         `json:"image,omitempty"`
		Endpoint string         `json:"endpoint,omitempty"`
		Snapshot *struct {
			Server entry `json:"server"`
		} `json:"snapshot,omitempty"`
	} `json:"servers"`
	Secrets map[string]any `json:"secrets,omitempty"`
}

type entry struct {
	Name    string           `json:"name"`
	Type    string           `json:"type"`
	Image   string           `json:"image"`
	Title   string           `json:"title,omitempty"`
	Remote  map[string]any   `json:"remote"`
	OAuth   map[string]any   `json:"oauth,omitempty"`
	Command []string         `json:"command,omitempty"`
	Volumes []string         `json:"volumes,omitempty"`
	Config  []map[string]any `json:"config,omitempty"`
	Env     []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env,omitempty"`
	Secrets []struct {
		Name string `json:"name"`
		Env  string `json:"env"`
	} `json:"secrets,omitempty"`
}

func stored(id string) ([]byte, error) {
	data, err := os.ReadFile(path("profiles", id))
	if err != nil {
		return nil, fmt.Errorf("profile %s not found", id)
	}
	return data, nil
}

func importProfile(file string) error {
	var p profile
	data, err := os.ReadFile(file)
	if err != nil || !strings.HasSuffix(file, ".json") || json.Unmarshal(data, &p) != nil {
		return errors.New("failed to read profile file")
	}
	valid := p.Version == 1 && p.ID != "" && p.Name != ""
	for _, s := range p.Servers {
		if valid = valid && s.Snapshot != nil && (s.Type == "image" && s.Image != "" || s.Type == "remote" && s.Endpoint != ""); !valid {
			break
		}
		for _, c := range s.Snapshot.Server.Config {
			valid = valid && c["name"] != nil && c["description"] != nil && c["type"] == "object" && c["properties"] != nil
		}
	}
	if !valid {
		return errors.New("invalid profile")
	}
	data, _ = json.MarshalIndent(p, "", "  ")
	return os.WriteFile(path("profiles", p.ID), data, 0o600)
}

// serve is gateway run. The fixture's tools stand for those of the profile's servers.
func serve(args []string) error {
	flags := flag.NewFlagSet("run", flag.ExitOnError)
	id, transport := flags.String("profile", "default", "stands for --profile"), flags.String("transport", "stdio", "")
	host, port := flags.String("host", "", ""), flags.String("port", "8811", "")
	flags.SetOutput(os.Stdout)
	_ = flags.Parse(args) // It exits on an error.
	if _, err := stored(*id); err != nil {
		return err
	}
	if *transport == "stdio" {
		fixture.New(fixture.Options{}).ServeStdio(os.Stdin, os.Stdout)
		return nil
	}
	token := os.Getenv("MCP_GATEWAY_AUTH_TOKEN")
	if *host != "127.0.0.1" || token == "" {
		return errors.New("the stand-in serves only loopback, and with a token")
	}
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	http.Handle("/mcp", fixture.New(fixture.Options{RequireHeader: "Authorization: Bearer " + token}))
	fmt.Fprintln(os.Stderr, "> Start streaming server on port", *port)
	return http.ListenAndServe(net.JoinHostPort(*host, *port), nil)
}
