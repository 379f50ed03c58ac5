package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/engine/mask"
)

// Hider masks secrets, as a logfile.Log does.
type Hider interface {
	// Mask hides known values and tokens of a known shape, and MaskKnown only the first.
	Mask(text string) string
	MaskKnown(text string) string
}

// hideJSON masks the strings and numbers of a value. With byName, it also hides the string of a key like "password".
func hideJSON(value json.RawMessage, hide func(string) string, byName bool) json.RawMessage {
	if len(value) == 0 {
		return nil
	} else if len(value) > maxValue {
		return json.RawMessage(`{"omitted":"it is over 16 MB, which is too large to keep"}`)
	}
	var out bytes.Buffer
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(value), lenient...), jsontext.NewEncoder(&out, lenient...)
	for secret := false; ; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(out.Bytes())
		}
		if err == nil {
			text, isString := token.String(), token.Kind() == '"'
			if secret && isString && text != "" {
				token = jsontext.String(mask.Hidden)
			} else if hidden := hide(text); hidden != text && (isString || token.Kind() == '0') {
				token = jsontext.String(hidden)
			}
			within, count := decoder.StackIndex(decoder.StackDepth())
			secret = byName && isString && within == '{' && count%2 == 1 && mask.SecretName(text)
			err = encoder.WriteToken(token)
		}
		if err != nil {
			return json.RawMessage(`{"omitted":"it is not JSON"}`)
		}
	}
}
