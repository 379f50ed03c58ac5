package process

import (
	"errors"
	"strings"
)

// batchLine returns the arguments that make cmd.exe run a batch file, such as npx.cmd, and pass
// every word on as text. It is built on every system so that it is tested on every system.
func batchLine(words []string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		if strings.ContainsAny(word, "\r\n") {
			return "", errors.New("an argument holds a line break, which a .cmd or .bat file cannot be given: pass it in a variable instead")
		}
		quoted[i] = batchWord(word, i == 0)
	}
	// No AutoRun commands, no !variables!, and only the outer quotes are taken off.
	return `/d /e:on /v:off /s /c "` + strings.Join(quoted, " ") + `"`, nil
}

// batchWord quotes a word for cmd.exe, and for the program that the batch file hands it to.
func batchWord(word string, always bool) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@+"
	if !always && word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	quoted, backslashes := []byte{'"'}, 0
	for _, c := range []byte(word) {
		switch c {
		case '"':
			// Doubling, unlike a backslash, keeps cmd.exe inside the quotes.
			quoted = append(quoted, strings.Repeat(`\`, backslashes)+`"`...)
		case '%':
			// Nothing escapes a percent sign here, but an empty slice of %cd% after it breaks up any %name%.
			quoted = append(quoted, "%%cd:~,"...)
		}
		if backslashes++; c != '\\' {
			backslashes = 0
		}
		quoted = append(quoted, c)
	}
	return string(quoted) + strings.Repeat(`\`, backslashes) + `"`
}
