package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
)

const (
	maxSize  = 100_000_000 // of a document, and of all the pages of a list
	maxPages = 2000
	attempts = 5
	// maxWait is the longest Retry-After that is waited for.
	maxWait = 30 * time.Second
	// requestTime is how long an answer may take once it has started.
	requestTime = time.Minute
)

var (
	errNotThere = errors.New("it answers 404 Not Found")
	errTooLarge = errors.New("it is larger than the limit of 100 MB")
	errSilent   = errors.New("it did not answer in time")
)

func readLimited(r io.Reader, size int64) ([]byte, error) {
	if size > maxSize {
		return nil, errTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if len(data) > maxSize {
		return nil, errTooLarge
	}
	return data, err
}

// readFile reads a catalog that is a file. A large one is parsed only when it has changed.
func (c *Catalog) readFile() error {
	var data []byte
	file, err := os.Open(c.path)
	if err == nil {
		defer file.Close()
		var info os.FileInfo
		if info, err = file.Stat(); err == nil {
			data, err = readLimited(file, info.Size())
		}
	}
	if err != nil {
		return diag.New(fmt.Sprintf("cannot read the catalog %s: %v", c.Name, disk.Cause(err)), "A catalog is official, docker, a URL or a file.")
	}
	sum := xxhash.Sum64(data)
	if c.copy.Sum == sum && !c.options.Refresh {
		return nil
	}
	p, err := c.read(data)
	if err != nil {
		return err
	}
	if p.next != "" {
		c.warn("Give the registry's URL for all of it.", "%s is only one page of a longer list", c.Name)
	}
	if c.copy.replace(p.entries); len(data) > 1<<20 && c.Notes == nil {
		c.copy.Sum = sum
		c.keep()
	}
	return nil
}

func (c *Catalog) read(data []byte) (*page, error) {
	p, err := read(c.Name, data)
	if err == nil && p.skipped > 0 {
		c.warn("", "%s has items that describe no server, and are left out: %d", c.Name, p.skipped)
	}
	return p, err
}

// get fetches a URL, and tries again while the catalog says that it is busy.
func (c *Catalog) get(ctx context.Context, address *url.URL) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		response, data, err := c.request(ctx, address) //nolint:bodyclose // request has read and closed it.
		switch {
		case err != nil || response.StatusCode == http.StatusOK:
			return data, err
		case response.StatusCode == http.StatusNotFound:
			return nil, errNotThere
		}
		err = fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
		if attempt == attempts || response.StatusCode != http.StatusTooManyRequests && (response.StatusCode != http.StatusServiceUnavailable || attempt > 1) {
			return nil, err
		}
		wait := retryAfter(response.Header.Get("Retry-After"), c.pause<<(attempt-1))
		if wait > maxWait {
			return nil, fmt.Errorf("%w, and asks to wait %s", err, wait.Round(time.Second))
		}
		c.progress("%s is busy. Trying again in %s.", c.Name, wait.Round(time.Second))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func retryAfter(header string, otherwise time.Duration) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	} else if then, err := http.ParseTime(header); err == nil {
		return max(time.Until(then), otherwise)
	}
	return otherwise
}

func (c *Catalog) request(ctx context.Context, address *url.URL) (response *http.Response, data []byte, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(c.timeout, func() { cancel(errSilent) })
	defer timer.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err == nil {
		request.Header.Set("User-Agent", "mcpform/"+c.options.Version)
		response, err = (&http.Client{CheckRedirect: checkRedirect}).Do(request)
	}
	if err == nil {
		defer response.Body.Close()
		if timer.Reset(requestTime); response.StatusCode == http.StatusOK {
			data, err = readLimited(response.Body, response.ContentLength)
		}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // The URL may hold a token.
	}
	return response, data, err
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if next.Header.Del("Referer"); len(earlier) > 10 {
		return errors.New("it redirects without end")
	} else if next.URL.Scheme != "https" && earlier[len(earlier)-1].URL.Scheme == "https" {
		return errors.New("it redirects from https to http")
	}
	return nil
}

func (c *Catalog) progress(format string, args ...any) {
	if c.options.Progress != nil {
		c.options.Progress(fmt.Sprintf(format, args...))
	}
}

// endpoint returns the URL of the registry's list, or nil if the catalog is known to be a document.
func (c *Catalog) endpoint() *url.URL {
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(strings.TrimRight(c.url.Path, "/"), end) })
	}
	if c.url == nil || c.copy.Document && !c.options.Refresh || ends(".json", ".yaml", ".yml") {
		return nil
	}
	base := *c.url
	base.Path, base.RawPath = "/"+strings.Trim(base.Path, "/"), ""
	switch {
	case ends("/v0.1/servers", "/v0/servers"):
		return &base
	case ends("/v0.1", "/v0"):
		return base.JoinPath("servers")
	}
	return base.JoinPath("v0.1", "servers")
}

func with(address *url.URL, pairs ...string) *url.URL {
	changed, query := *address, address.Query()
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	changed.RawQuery = query.Encode()
	return &changed
}

// pages follows a list to its end, or until a time, if that is not zero. whole says which.
func (c *Catalog) pages(ctx context.Context, first *url.URL, until time.Time) (entries []*Entry, whole bool, err error) {
	seen, size := map[string]bool{}, 0
	for address := first; ; {
		data, err := c.get(ctx, address)
		if err != nil {
			return entries, false, err
		}
		p, err := c.read(data)
		if err != nil {
			return entries, false, err
		}
		switch entries, size = append(entries, p.entries...), size+len(data); {
		case size > maxSize:
			return entries, false, errTooLarge
		case p.next == "":
			return entries, true, nil
		case seen[p.next]:
			return entries, false, errors.New("its pages go round in a circle")
		case len(seen)+1 == maxPages:
			return entries, false, fmt.Errorf("it has more than the limit of %d pages", maxPages)
		case !until.IsZero() && time.Now().After(until):
			return entries, false, nil
		}
		if seen[p.next], address = true, with(first, "cursor", p.next); len(seen)%50 == 0 && until.IsZero() {
			c.progress("%d entries of %s so far.", len(entries), c.Name)
		}
	}
}
