// Package catalog reads catalogs of servers, the MCP Registry's and Docker's, and turns their entries into launches.
// Nothing in a catalog is trusted.
package catalog

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
)

// The catalogs that have names.
const (
	Official = "official"
	Docker   = "docker"
)

// Options says where catalogs are, and how to get them.
type Options struct {
	// Defaults is the value of MCPFORM_CATALOG.
	Defaults string
	// Dir is what the names of files are relative to, and Cache the folder for copies, if there is one.
	Dir, Cache string
	// Refresh asks for the whole catalog as it is now, and never for a copy.
	Refresh  bool
	Version  string
	Progress func(line string)
}

// Catalog is a registry, or a document at a URL or in a file.
type Catalog struct {
	// Name is fit to be shown: it lacks a URL's password and query.
	Name string
	// Notes holds what has to be said of the answers so far.
	Notes diag.List

	options Options
	url     *url.URL // nil for a file
	path    string
	// patience is how long a search waits for a registry's whole list, and timeout for an answer to start.
	// pause is the first wait after a 429.
	patience, timeout, pause time.Duration
	copy                     *listing
	// current says that the copy has been fetched in this run.
	current bool
}

// Open returns the catalogs with these names, URLs or paths, or without any the default ones. It reads nothing yet.
func Open(names []string, options Options) (catalogs []*Catalog, err error) {
	defaults, addresses := configured(options.Defaults)
	if len(names) == 0 {
		names = defaults
	}
	for _, name := range names {
		c := &Catalog{Name: name, options: options, patience: 3 * time.Second, timeout: 15 * time.Second, pause: time.Second}
		if err := c.locate(cmp.Or(addresses[name], name)); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(catalogs, func(other *Catalog) bool { return other.address() == c.address() }) {
			catalogs = append(catalogs, c)
		}
	}
	return catalogs, nil
}

// configured reads MCPFORM_CATALOG: catalogs between commas, where NAME=ADDRESS moves one that has a name.
// A name that it does not list stands for its first address, so that nothing is fetched from elsewhere.
func configured(variable string) (defaults []string, addresses map[string]string) {
	addresses = map[string]string{Official: "https://registry.modelcontextprotocol.io", Docker: "https://desktop.docker.com/mcp/catalog/v3/catalog.yaml"}
	own := ""
	for item := range strings.SplitSeq(variable, ",") {
		item = strings.TrimSpace(item)
		if name, address, _ := strings.Cut(item, "="); addresses[name] != "" {
			defaults, addresses[name] = append(defaults, name), cmp.Or(address, addresses[name])
		} else if item != "" {
			defaults, own = append(defaults, item), cmp.Or(own, item)
		}
	}
	for name := range addresses {
		if own != "" && !slices.Contains(defaults, name) {
			addresses[name] = own
		}
	}
	if defaults == nil {
		defaults = []string{Official, Docker}
	}
	return defaults, addresses
}

func (c *Catalog) locate(address string) (err error) {
	if !strings.Contains(address, "://") {
		if c.path = address; !filepath.IsAbs(address) {
			c.path = filepath.Join(c.options.Dir, address)
		}
		return nil
	}
	if c.url, err = url.Parse(address); err != nil || c.url.Host == "" || c.url.Scheme != "https" && c.url.Scheme != "http" {
		return diag.New("a catalog's address is not an http or https URL", "A catalog is official, docker, a URL or a file.")
	}
	if c.Name == address {
		c.Name = c.url.Scheme + "://" + c.url.Host + c.url.Path
	}
	return nil
}

func (c *Catalog) address() string {
	if c.url == nil {
		return c.path
	}
	return c.url.String()
}

func (c *Catalog) warn(detail, format string, args ...any) {
	c.Notes.Warn(diag.Position{}, fmt.Sprintf(format, args...), detail)
}
