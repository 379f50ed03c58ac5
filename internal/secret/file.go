package secret

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpform/mcpform/engine/diag"
)

// maxFile leaves room for the largest value in UTF-16.
const maxFile = 4 * MaxValue

// file returns a file's text without its last line end.
func (r *Resolver) file(path string) (string, error) {
	if path == "" {
		return "", diag.New("a file: reference has no path", "Write file:PATH.")
	}
	text, err := r.readText(path)
	if line, ended := strings.CutSuffix(text, "\n"); ended {
		text = strings.TrimSuffix(line, "\r")
	}
	return text, err
}

// dotenv returns the value of PATH#KEY. A dollar sign in it is never expanded.
func (r *Resolver) dotenv(reference string) (string, error) {
	at := strings.LastIndexByte(reference, '#')
	if at < 1 || at == len(reference)-1 {
		return "", diag.New("a dotenv: reference needs a path and a key", "Write dotenv:PATH#KEY, as in dotenv:.env#API_KEY.")
	}
	path, key := reference[:at], reference[at+1:]
	text, err := r.readText(path)
	if err != nil {
		return "", err
	}
	values, ok := parseDotenv(text, key)
	if !ok {
		// The library's error quotes the file.
		return "", diag.New(path+" is not a valid dotenv file", "Write KEY=value on each line, with only letters, digits, _ and . in a key, and close every quote.")
	}
	value, found := values[key]
	if !found {
		return "", notFound(fmt.Sprintf("%s has no %s", path, key), suggest(key, slices.Collect(maps.Keys(values)), "Add a line "+key+"=… to it."))
	}
	return value, nil
}

// parseDotenv keeps the library from altering a password. Left alone it expands $X, drops the
// backslash of an unknown escape and a closing \", and takes a comment for an empty key's value.
// So those signs pass through it as control characters.
func parseDotenv(text, key string) (map[string]string, bool) {
	const dollar, quote, backslash = "\x00", "\x01", "\x02"
	if strings.ContainsAny(text, dollar+quote+backslash) {
		return nil, false
	}
	comment, err := regexp.Compile(`(?m)^([ \t]*(?:export[ \t]+)?` + regexp.QuoteMeta(key) + `[ \t]*=[^'"\n]*?)[ \t]+#.*`)
	if err != nil {
		return nil, false
	}
	values, err := godotenv.Unmarshal(strings.NewReplacer(
		`\\`, `\`+backslash, `\"`, `\`+quote, `\$`, `\`+dollar, `\n`, `\n`, `\r`, `\r`, `\`, backslash, `$`, dollar,
	).Replace(comment.ReplaceAllString(text, "$1")) + "\n")
	restore := strings.NewReplacer(dollar, `$`, quote, `"`, backslash, `\`)
	for key, value := range values {
		values[key] = restore.Replace(value)
	}
	return values, err == nil
}

// readText reads a file in UTF-8, or in UTF-16 with a byte order mark, as PowerShell writes it.
func (r *Resolver) readText(path string) (string, error) {
	if strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if r.Home == "" {
			return "", diag.New("cannot find "+path+" without a home folder", "Set HOME, or write the whole path.")
		}
		path = filepath.Join(r.Home, path[2:])
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(r.Project, path)
	}
	// Opening a pipe could wait for ever.
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", notFound("there is no file "+path, "Create it, or correct the secret's reference.")
	case err != nil:
		return "", cannotRead(path, err)
	case !info.Mode().IsRegular():
		return "", cannotRead(path, errors.New("it is not a regular file"))
	}
	in, err := os.Open(path)
	if err != nil {
		return "", cannotRead(path, err)
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, maxFile+1))
	if len(data) > maxFile {
		return "", diag.New(path+" is over 4 MB", "Check that the secret's reference names the right file.")
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", cannotRead(path, err)
	}
	return string(data), nil
}
