package console

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
)

//go:embed all:dist
var dist embed.FS

// assets holds a function that returns an *asset, for each file that has been asked for.
var assets sync.Map

type asset struct {
	plain, zipped []byte
	digest        string
}

func loadAsset(name string) *asset {
	plain, _ := dist.ReadFile(name)
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed) // The first page waits for it.
	_, _ = w.Write(plain)
	_ = w.Close()
	return &asset{plain, zipped.Bytes(), fmt.Sprintf("%.12x", sha256.Sum256(plain))}
}

func isAsset(name string) bool {
	file, err := dist.Open(name)
	if err != nil {
		return false
	}
	info, err := file.Stat()
	return err == nil && !info.IsDir()
}

// servePage serves a built file, or the page for any other path, which its own router reads.
func servePage(w http.ResponseWriter, r *http.Request) {
	name := "dist" + path.Clean("/"+r.URL.Path)
	if !isAsset(name) && !strings.HasPrefix(name, "dist/assets/") {
		name = "dist/index.html"
	}
	if !isAsset(name) || r.Method != http.MethodGet && r.Method != http.MethodHead {
		refuse(w, r, fail(codeNotFound, diag.New("there is no such file", "Load the page again. The API is under "+prefix+".")))
		return
	}
	load, _ := assets.LoadOrStore(name, sync.OnceValue(func() *asset { return loadAsset(name) }))
	a, header := load.(func() *asset)(), w.Header()
	// The system's table of types is slow to read, and on Windows often wrong.
	types := map[string]string{
		".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8",
		".svg": "image/svg+xml", ".png": "image/png", ".woff2": "font/woff2",
	}
	header.Set("Content-Type", cmp.Or(types[path.Ext(name)], "text/plain; charset=utf-8"))
	header.Set("Cache-Control", "no-cache")
	header.Set("Vary", "Accept-Encoding")
	content, tag := a.plain, a.digest
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		content, tag = a.zipped, tag+"-gzip"
		header.Set("Content-Encoding", "gzip")
	}
	header.Set("ETag", `"`+tag+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
