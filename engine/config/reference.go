package config

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/schema"
)

// While HCL is evaluated, a reference is a stretch of an ordinary string: opener, kind, the name
// and any default in hex, closer. So templates and collections carry it with no help, and guards
// (see guard.go) stop whatever would look inside. The opener is random, so no input can forge one.
var opener = "\uFDD0" + rand.Text()[:12]

const closer = "\uFDD1"

// The kinds of reference.
const (
	refEnv    = 'e'
	refSecret = 's'
	refPath   = 'p'
	// refEscaped is an environment variable that was written $${NAME}, and that literal() turns back into text.
	refEscaped = 'x'
)

// sensitive is the cty mark of whatever derives from a sensitive variable.
type sensitive struct{}

func reference(kind byte, name string, fallback ...string) string {
	text := opener + string(kind) + hex.EncodeToString([]byte(name))
	for _, f := range fallback {
		text += "." + hex.EncodeToString([]byte(f))
	}
	return text + closer
}

// splitReferences calls text and ref for the parts of a string, in order.
func splitReferences(s string, text func(string), ref func(kind byte, name string, fallback *string)) {
	for {
		before, rest, found := strings.Cut(s, opener)
		body, after, closed := strings.Cut(rest, closer)
		if !found || !closed {
			text(s)
			return
		}
		text(before)
		unhex := func(s string) string { b, _ := hex.DecodeString(s); return string(b) }
		if name, fallback, ok := strings.Cut(body[1:], "."); ok {
			ref(body[0], unhex(name), new(unhex(fallback)))
		} else {
			ref(body[0], unhex(name), nil)
		}
		s = after
	}
}

// textOf turns a string value into segments.
func textOf(value cty.Value) *schema.Text {
	plain, marks := value.Unmark()
	text := &schema.Text{}
	kinds := [...]schema.Kind{refEnv: schema.Kind_ENV, refEscaped: schema.Kind_ENV, refSecret: schema.Kind_SECRET, refPath: schema.Kind_PATH}
	splitReferences(plain.AsString(), func(s string) {
		if s != "" {
			text.Segments = append(text.Segments, &schema.Segment{Value: s, Sensitive: len(marks) > 0})
		}
	}, func(kind byte, name string, fallback *string) {
		text.Segments = append(text.Segments, &schema.Segment{Kind: kinds[kind], Value: name, Fallback: fallback, Sensitive: len(marks) > 0})
	})
	return text
}

// spell writes the references in a message as the user wrote them.
func spell(message string) string {
	// hcl quotes values as Go does.
	message = strings.NewReplacer(`\ufdd0`, "\uFDD0", `\ufdd1`, closer).Replace(message)
	var b strings.Builder
	splitReferences(message, func(s string) { b.WriteString(s) }, func(kind byte, name string, _ *string) {
		b.WriteString(describeReference(kind, name))
	})
	return b.String()
}

func describeReference(kind byte, name string) string {
	switch kind {
	case refPath:
		return "path." + name
	case refSecret:
		return fmt.Sprintf("secret(%q)", name)
	}
	return fmt.Sprintf("env(%q)", name)
}

var (
	variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`) })
	escaped      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}`) })
)

// markEscaped turns each ${NAME} and ${NAME:-default} in a string literal, which was written with $$, into a reference.
func markEscaped(s string) string {
	return escaped().ReplaceAllStringFunc(s, func(match string) string {
		if name, fallback, ok := strings.Cut(match[2:len(match)-1], ":-"); ok {
			return reference(refEscaped, name, fallback)
		}
		return reference(refEscaped, match[2:len(match)-1])
	})
}

// unmarkEscaped undoes markEscaped.
func unmarkEscaped(s string) string {
	var b strings.Builder
	splitReferences(s, func(s string) { b.WriteString(s) }, func(kind byte, name string, fallback *string) {
		switch {
		case kind != refEscaped && fallback == nil:
			b.WriteString(reference(kind, name))
		case kind != refEscaped:
			b.WriteString(reference(kind, name, *fallback))
		case fallback == nil:
			b.WriteString("${" + name + "}")
		default:
			b.WriteString("${" + name + ":-" + *fallback + "}")
		}
	})
	return b.String()
}

// referenceIn describes the first reference in a string, or returns "".
func referenceIn(value cty.Value) (found string) {
	splitReferences(knownText(value), func(string) {}, func(kind byte, name string, _ *string) {
		if found == "" {
			found = describeReference(kind, name)
		}
	})
	return found
}

// referenceAnywhere is referenceIn for all that a value holds.
func referenceAnywhere(value cty.Value) string {
	for _, part := range cty.DeepValues(value) {
		if found := referenceIn(part); found != "" {
			return found
		}
	}
	return ""
}
