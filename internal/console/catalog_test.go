package console

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/internal/history"
)

const testCatalog = `[
{"name": "com.example/weather", "version": "1.10.0", "description": "Forecasts", "websiteUrl": "javascript:alert(1)",
 "packages": [{"registryType": "npm", "identifier": "@example/weather", "version": "1.10.0",
  "environmentVariables": [{"name": "API_KEY", "isRequired": true, "isSecret": true}, {"name": "DAYS", "format": "number"}],
  "packageArguments": [{"type": "named", "name": "--password", "isSecret": true}, {"type": "positional", "valueHint": "dir", "isRepeated": true}]}]},
{"name": "com.example/files", "version": "2.0.0", "description": "Files", "websiteUrl": "https://example.test/files",
 "packages": [{"registryType": "oci", "identifier": "example/files:2", "runtimeArguments": [
  {"type": "named", "name": "--network", "value": "host"},
  {"type": "named", "name": "-v", "value": "{folder}:/data", "variables": {"folder": {"format": "filepath"}}}]}]},
{"server": {"name": "com.example/spam", "version": "1", "remotes": [{"type": "sse", "url": "https://example.test"}]},
 "_meta": {"io.modelcontextprotocol.registry/official": {"status": "deleted"}}}]`

func startCatalogConsole(t *testing.T) *testConsole {
	c := startConsole(t, map[string]string{"mcpform.hcl": "", "catalog.json": testCatalog, "other.json": testCatalog})
	t.Setenv("MCPFORM_CATALOG", "catalog.json")
	return c
}

func TestBrowsingTheCatalog(t *testing.T) {
	c := startCatalogConsole(t)
	for query, want := range map[string]string{"?limit=1&page=2": "com.example/weather", "?search=FORECASTS": "com.example/weather", "?sort=-version&limit=1": "com.example/files"} {
		var page CatalogPage
		if text := c.call("GET /catalog"+query, nil, http.StatusOK, &page); len(page.Items) != 1 || page.Items[0].ID != want {
			t.Errorf("%s: want %s alone: %s", query, want, text)
		}
	}
	var weather, files CatalogEntry
	if text := c.call("GET /catalog/com.example%2Fweather@1.10.0", nil, http.StatusOK, &weather); weather.Website != "" || !slices.Equal(weather.Ways[0].SecretArgs, []string{"password"}) {
		t.Errorf("want no website, and the secret argument: %s", text)
	}
	text := c.call("GET /catalog/com.example/files?catalog=catalog.json", nil, http.StatusOK, &files)
	if way := files.Ways[0]; files.Website == "" || len(way.Mounts) != 1 || !strings.HasPrefix(way.Mounts[0], "<folder>:/data") || !slices.Contains(way.Flags, "--network-mode=host") {
		t.Errorf("want the website, the optional mount and the flag: %s", text)
	}
	c.call("GET /catalog/com.example%2Fnothing", nil, http.StatusNotFound, nil)
	for _, name := range []string{"other.json", filepath.ToSlash(filepath.Join(c.dir, "other.json"))} {
		c.call("GET /catalog/com.example%2Ffiles?catalog="+name, nil, http.StatusNotFound, nil)
	}
}

func TestACatalogThatIsDown(t *testing.T) {
	c := startCatalogConsole(t)
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	defer mock.Close()
	t.Setenv("MCPFORM_CATALOG", mock.URL)
	if text := c.call("GET /catalog", nil, http.StatusServiceUnavailable, nil); !strings.Contains(text, "MCPFORM_CATALOG") {
		t.Errorf("want advice for the console: %s", text)
	}
	t.Setenv("MCPFORM_CATALOG", mock.URL+",catalog.json")
	var page CatalogPage
	if text := c.call("GET /catalog", nil, http.StatusOK, &page); page.Total != 2 || len(page.Diagnostics) != 1 {
		t.Errorf("want the other catalog's entries, and a warning: %s", text)
	}
}

func TestInstallingFromTheCatalog(t *testing.T) {
	c := startCatalogConsole(t)
	const install = "POST /catalog/com.example%2Fweather/install"
	for body, phrase := range map[string]string{
		`{}`: "needs a value for API_KEY",
		`{"config": {"API_KEY": "MARKER-1", "DAYS": "MARKER-2"}}`:     "has to be a number",
		`{"config": {"API_KEY": "MARKER-1", "password": "MARKER-2"}}`: "arguments",
	} {
		if job := c.run(install, body, history.Failed); !strings.Contains(job.Error.Message, phrase) {
			t.Errorf("%s: want %q, got %q", body, phrase, job.Error.Message)
		}
	}
	c.run("POST /catalog/com.example/spam/install", nil, history.Failed)
	c.call(install, `{"config": {"API_KEY": {"a": "b"}}}`, http.StatusBadRequest, nil)
	if hcl := c.read("mcpform.hcl"); hcl != "" {
		t.Fatalf("a failed install wrote %s", hcl)
	}

	var result installed
	job := c.run(install, `{"name": "sky", "config": {"API_KEY": "MARKER-1", "DAYS": 12345678901234567890, "dir": ["a", "b"]}}`, history.Completed)
	if must(t, json.Unmarshal(job.Result, &result)); result.ServerID != "project:sky" || !slices.Equal(result.Stored, []string{"SKY_API_KEY"}) {
		t.Errorf("the result is %s", job.Result)
	}
	hcl := c.read("mcpform.hcl")
	for _, want := range []string{`secret("SKY_API_KEY")`, `"12345678901234567890"`, `"@example/weather@1.10.0", "a", "b"`} {
		if !strings.Contains(hcl, want) {
			t.Errorf("the block lacks %s:\n%s", want, hcl)
		}
	}
	if got := c.secretValue("SKY_API_KEY"); got != "MARKER-1" {
		t.Errorf("the store has %q", got)
	}
	c.run(install, `{"scope": "user", "config": {"API_KEY": "MARKER-3"}}`, history.Completed)
	secrets := c.call("GET /secrets", nil, http.StatusOK, nil)
	if !strings.Contains(secrets, "global:WEATHER_API_KEY") {
		t.Errorf("a server of user scope wants a global secret: %s", secrets)
	}
	if all := hcl + secrets + c.call("GET /jobs", nil, http.StatusOK, nil) + c.logged.String(); strings.Contains(all, "MARKER") {
		t.Errorf("a secret came out: %s", all)
	}
}
