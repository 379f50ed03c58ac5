package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
)

// The catalog's size, and how often an entry has the word that is searched for.
const (
	catalogEntries = 20000
	catalogPage    = 100
	matchEvery     = 500
)

// catalogRow is an element of the MCP Registry's list. The arguments are its number and its subject.
const catalogRow = `{"server":{"name":"com.example.team%[1]d/server-%[1]d","description":"Tools for working with %[2]s: list, search and update records.",` +
	`"version":"1.2.%[1]d","repository":{"url":"https://example.com/team%[1]d/server","source":"github"},"packages":[{"registryType":"npm",` +
	`"identifier":"@team%[1]d/server","version":"1.2.%[1]d","transport":{"type":"stdio"},"environmentVariables":[{"name":"API_KEY",` +
	`"description":"The key of your account.","isRequired":true,"isSecret":true}]}]},` +
	`"_meta":{"io.modelcontextprotocol.registry/official":{"status":"active","publishedAt":"2026-01-01T00:00:00Z","isLatest":true}}}`

// jqSearch minds case, unlike mcpform, since folding it would take jq most of its time.
const jqSearch = `.servers[].server | select(.name + " " + .description | contains("Postgres")) | .name`

func catalogRows(count int) []string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(catalogRow, i, map[bool]string{true: "Postgres", false: "tickets"}[i%matchEvery == 0])
	}
	return rows
}

// serveCatalog starts a registry on loopback. Whichever entry it is asked for, it gives the first.
func serveCatalog(rows []string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/versions/") {
			_, _ = fmt.Fprint(w, rows[0])
			return
		}
		from, _ := strconv.Atoi(r.FormValue("cursor"))
		next := strings.TrimPrefix(strconv.Itoa((from+catalogPage)%len(rows)), "0")
		_, _ = fmt.Fprintf(w, `{"servers":[%s],"metadata":{"nextCursor":%q}}`, strings.Join(rows[from:from+catalogPage], ","), next)
	}))
}

// searchCatalog times a whole command that lists the entries with a word. mcpform has fetched them from a registry that is gone by then.
func searchCatalog(ctx context.Context, s *stage) error {
	rows := catalogRows(catalogEntries)
	err := s.box.write("project/catalog.json", []byte(`{"servers":[`+strings.Join(rows, ",")+"]}"))
	search := calls{{"-r", jqSearch, "catalog.json"}}
	if s.name == mcpform && err == nil {
		registry := serveCatalog(rows)
		defer registry.Close()
		search = call("search postgres --catalog " + registry.URL)
		_, err = s.box.run(ctx, s.path, call("search --refresh --catalog "+registry.URL), 0)
	}
	s.round = func() error {
		got, err := s.box.run(ctx, s.path, search, 0)
		if found := strings.Count(s.box.output(), "/server-"); err == nil && found != catalogEntries/matchEvery {
			err = fmt.Errorf("it lists %d entries, and not %d", found, catalogEntries/matchEvery)
		}
		s.times = append(s.times, got.Elapsed)
		return err
	}
	return err
}
