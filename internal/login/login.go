// Package login gets, keeps and renews OAuth tokens for servers that have a URL.
package login

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/secret"
)

const (
	formatVersion = 1
	// patience bounds one request to an authorisation server.
	patience = 20 * time.Second
	// lockWait outlasts another process's refresh.
	lockWait = 2 * time.Minute
)

// Server is a server with its references resolved.
type Server struct {
	// Name is "" for one that is known only by its URL.
	Name, URL string
	Headers   map[string]string
	SSE       bool
	// Log is told which values to hide.
	Log *logfile.Log
}

// address returns the server's URL, or why the server cannot have a login.
func (s Server) address() (*url.URL, error) {
	u, err := url.Parse(s.URL)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && (u.Scheme != "http" || !loopback(u)) {
		return nil, diag.New("a login needs an https URL, or one on loopback", "Its token would travel in clear.")
	}
	declared := u.User != nil
	for name := range s.Headers {
		declared = declared || strings.EqualFold(name, "Authorization")
	}
	if declared {
		return nil, diag.New("the server has credentials of its own, which a login never replaces", "Remove its Authorization header, or the user in its URL.")
	}
	return u, nil
}

// key binds a login to the whole URL.
func (s Server) key() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.URL))) }

// command returns the command line that logs in or out.
func (s Server) command(verb string) string {
	return "mcpform " + verb + " " + cmp.Or(s.Name, "--url URL")
}

// Info is what may be shown of a login.
type Info struct {
	// Shown is the server's URL, masked.
	Shown string `json:"url"`
	// Servers holds the names under which the user has logged in.
	Servers []string  `json:"servers,omitempty"`
	Issuer  string    `json:"issuer"`
	Scopes  []string  `json:"scopes,omitempty"`
	Updated time.Time `json:"updated"`
}

// grant is a login as it is stored. It has all that a refresh needs, so the server has no say in where that goes.
type grant struct {
	FormatVersion int `json:"format_version"`
	Info
	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	RevokeURL    string           `json:"revoke_url,omitempty"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	Style        oauth2.AuthStyle `json:"auth_style"`
	Access       string           `json:"access_token"`
	Refresh      string           `json:"refresh_token,omitempty"`
	// Due is when to refresh: a little before the access token expires.
	Due time.Time `json:"due,omitzero"`
	// Wanted holds the scopes that the server has asked for since.
	Wanted []string `json:"wanted,omitempty"`
}

func (g *grant) due() bool { return !g.Due.IsZero() && time.Now().After(g.Due) }

// take puts in what a token endpoint has answered.
func (g *grant) take(token *oauth2.Token) error {
	if !strings.EqualFold(token.Type(), "Bearer") || strings.ContainsFunc(token.AccessToken, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return diag.New("the authorisation server gave a token that is no bearer token", "mcpform can use no other kind.")
	}
	g.Access, g.Refresh, g.Updated, g.Due = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh), time.Now().UTC(), time.Time{}
	if !token.Expiry.IsZero() {
		g.Due = token.Expiry.Add(-min(30*time.Second, time.Until(token.Expiry)/10))
	}
	if scopes, _ := token.Extra("scope").(string); scopes != "" {
		g.Scopes = strings.Fields(scopes)
	}
	return nil
}

// Logins is the user's logins. Beside the store each has an empty file, which says without a key that it exists and when it has changed.
type Logins struct {
	dir   string
	store *secret.Store
}

// Open returns the logins in mcpform's state folder. It reads nothing yet.
func Open(state string, store *secret.Store) *Logins {
	return &Logins{filepath.Join(state, "logins"), store}
}

func (l *Logins) mark(key string) string { return filepath.Join(l.dir, key) }

// lock keeps other processes from changing a login.
func (l *Logins) lock(ctx context.Context, key string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(l.mark(key) + ".lock")
	if err = os.MkdirAll(l.dir, 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	if err != nil {
		return nil, diag.New(fmt.Sprintf("cannot lock the login: %v", err), "Another mcpform may be renewing it. Try again.")
	}
	return func() { _ = lock.Close() }, nil
}

// load returns a server's login, or nil.
func (l *Logins) load(s Server) (*grant, error) {
	all, err := l.store.Logins()
	if err != nil || all[s.key()] == nil {
		return nil, err
	}
	g, err := decode(all[s.key()])
	g.hideIn(s.Log)
	return g, err
}

// hideIn has a log hide the login's secrets, and some more. Basic authentication sends the client's secret escaped.
func (g *grant) hideIn(log *logfile.Log, more ...string) {
	log.Hide(append(more, g.Access, g.Refresh, g.ClientSecret, url.QueryEscape(g.ClientSecret))...)
}

func decode(data []byte) (*grant, error) {
	g := &grant{}
	return g, record.Decode("a login in the secret store", data, formatVersion, g)
}

// save stores a login. The caller holds the lock.
func (l *Logins) save(s Server, g *grant) error {
	g.hideIn(s.Log)
	g.FormatVersion = formatVersion
	data, err := json.Marshal(g)
	if err == nil {
		err = l.store.SetLogin(s.key(), data)
	}
	if err != nil {
		return err
	}
	return disk.Write(l.mark(s.key()), []byte{}, 0o600)
}

// List describes the logins, in order of URL.
func (l *Logins) List() ([]Info, error) {
	all, err := l.store.Logins()
	var list []Info
	for _, data := range all {
		g, err := decode(data)
		if err != nil {
			return nil, err
		}
		list = append(list, g.Info)
	}
	slices.SortFunc(list, func(a, b Info) int { return cmp.Compare(a.Shown, b.Shown) })
	return list, err
}

func union(lists ...[]string) (all []string) {
	for _, word := range slices.Concat(lists...) {
		if word != "" && !slices.Contains(all, word) {
			all = append(all, word)
		}
	}
	return all
}
