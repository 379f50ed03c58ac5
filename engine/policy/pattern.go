package policy

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"
)

// hole stands for a reference. No pattern holds one, so only a * matches it.
const hole = "\x00"

// Kind is what a pattern is for, as the names of the lists have it.
type Kind string

// The kinds.
const (
	Commands Kind = "commands"
	URLs     Kind = "urls"
	Images   Kind = "images"
)

// Pattern is one item of a list. Where a text can be read in several ways, a pattern that allows has to match
// the strict reading, and one that denies any of them.
type Pattern struct {
	Written string

	command *commandPattern
	url     *address
	image   *image
}

// Parse reads a pattern. Its errors say how to write one.
func Parse(kind Kind, written string) (p Pattern, err error) {
	p.Written = written
	switch {
	case strings.TrimSpace(written) == "":
		err = errors.New("it is empty")
	case strings.ContainsFunc(written, isControl):
		err = errors.New("it holds a control character")
	case kind == Commands:
		p.command, err = parseCommandPattern(written)
	case kind == URLs:
		p.url, err = parseURLPattern(written)
	default:
		p.image, err = parseImagePattern(written)
	}
	return p, err
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

// glob matches a whole text against a pattern in which * is any run of bytes.
func glob(pattern, text string) bool {
	first, pattern, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !starred {
		return ok && text == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
		pattern = rest
	}
}

// host is a server's name or address in its one spelling, with the port if one is written.
type host struct{ name, port string }

// parseHost refuses what programs could read in different ways. A pattern may hold *.
func parseHost(written string, pattern bool) (h host, ok bool) {
	h.name = written
	if i := strings.LastIndexByte(written, ':'); i > strings.LastIndexByte(written, ']') {
		h.name, h.port = written[:i], written[i+1:]
	}
	if n, err := strconv.ParseUint(h.port, 10, 16); err == nil {
		h.port = strconv.FormatUint(n, 10)
	} else if h.port != "" && (!pattern || h.port != "*") {
		return h, false
	}
	if inner, bracketed := strings.CutPrefix(h.name, "["); bracketed {
		ip, err := netip.ParseAddr(strings.TrimSuffix(inner, "]"))
		h.name = ip.Unmap().String()
		return h, err == nil && ip.Is6() && ip.Zone() == "" && strings.HasSuffix(inner, "]")
	}
	if strings.ContainsFunc(h.name, func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_", r) && (r != '*' || !pattern)
	}) {
		return h, false
	}
	h.name = strings.TrimSuffix(strings.ToLower(h.name), ".")
	if strings.Contains("."+h.name+".", "..") {
		return h, false
	}
	// 2130706433 and 0x7f.1 are addresses too.
	last := h.name[strings.LastIndexByte(h.name, '.')+1:]
	if (strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")) && !strings.Contains(h.name, "*") {
		_, err := netip.ParseAddr(h.name)
		return h, err == nil
	}
	return h, true
}

// matches compares label by label. A first label that is only * stands for one or more.
func (p host) matches(h host, defaultPort string, deny bool) bool {
	orDefault := func(port string) string {
		if port == "" {
			return defaultPort
		}
		return port
	}
	if anyPort := p.port == "*" || p.port == "" && (deny || p.name == "*"); !anyPort && orDefault(p.port) != orDefault(h.port) {
		return false
	}
	if deny {
		return glob(p.name, h.name)
	}
	want, have := strings.Split(p.name, "."), strings.Split(h.name, ".")
	if want[0] == "*" && len(have) > len(want) {
		have = have[len(have)-len(want):]
	}
	if len(want) != len(have) {
		return false
	}
	// 10.0.0.* is for addresses, and not for 10.0.0.com.
	if _, err := netip.ParseAddr(h.name); err != nil && p.name != "*" && strings.Trim(p.name, "0123456789.*") == "" {
		return false
	}
	for i := range want {
		if !glob(want[i], have[i]) {
			return false
		}
	}
	return true
}
