package test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing/fstest"
	"time"
)

// release is one version of the package "notes" in a registry.
type release struct {
	version   string
	file      []byte
	withdrawn string
}

// registry serves the package "notes" on loopback, as npm's registry and as a Python index.
type registry struct {
	*httptest.Server
	mu       sync.Mutex
	releases []*release
	requests int
}

func newRegistry(t tester) *registry {
	r := &registry{}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

func (r *registry) change(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests++
	versions, files, latest := map[string]any{}, []any{}, ""
	for _, one := range r.releases {
		tarball, wheel := "/notes-"+one.version+".tgz", "/notes-"+one.version+"-py3-none-any.whl"
		if request.URL.Path == tarball || request.URL.Path == wheel {
			http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(one.file))
			return
		}
		sum := sha512.Sum512(one.file)
		version := map[string]any{"name": "notes", "version": one.version, "bin": map[string]string{"notes": "main.js"},
			"dist": map[string]string{"tarball": r.URL + tarball, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}}
		file := map[string]any{"filename": wheel[1:], "url": r.URL + wheel, "hashes": map[string]string{"sha256": fmt.Sprintf("%x", sha256.Sum256(one.file))}}
		if one.withdrawn != "" {
			version["deprecated"], file["yanked"] = one.withdrawn, one.withdrawn
		}
		versions[one.version], files, latest = version, append(files, file), one.version
	}
	switch w.Header().Set("Content-Type", "application/json"); request.URL.Path {
	case "/notes":
		_ = json.NewEncoder(w).Encode(map[string]any{"name": "notes", "dist-tags": map[string]string{"latest": latest}, "versions": versions})
	case "/simple/notes/":
		w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
		_ = json.NewEncoder(w).Encode(map[string]any{"meta": map[string]string{"api-version": "1.0"}, "name": "notes", "files": files})
	default:
		http.Error(w, `{"error": "Not found"}`, http.StatusNotFound)
	}
}

// npmPackage returns a package whose program prints a text.
func npmPackage(t tester, version, prints string) *release {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	must(t, archive.AddFS(fstest.MapFS{
		"package/package.json": {Mode: 0o644, Data: fmt.Appendf(nil, `{"name": "notes", "version": %q, "bin": {"notes": "main.js"}}`, version)},
		"package/main.js":      {Mode: 0o755, Data: fmt.Appendf(nil, "#!/usr/bin/env node\nconsole.log(%q)\n", prints)},
	}))
	must(t, errors.Join(archive.Close(), zipped.Close()))
	return &release{version: version, file: packed.Bytes()}
}

// pythonPackage is the same as a wheel.
func pythonPackage(t tester, version, prints string) *release {
	var packed bytes.Buffer
	archive, info := zip.NewWriter(&packed), "notes-"+version+".dist-info/"
	must(t, archive.AddFS(fstest.MapFS{
		"notes.py":                {Data: fmt.Appendf(nil, "def main():\n    print(%q)\n", prints)},
		info + "METADATA":         {Data: []byte("Metadata-Version: 2.1\nName: notes\nVersion: " + version + "\n")},
		info + "WHEEL":            {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		info + "entry_points.txt": {Data: []byte("[console_scripts]\nnotes = notes:main\n")},
		info + "RECORD":           {},
	}))
	must(t, archive.Close())
	return &release{version: version, file: packed.Bytes()}
}
