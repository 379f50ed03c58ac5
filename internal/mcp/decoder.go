package mcp

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// decoders are used again, since each frame takes several and they would be most of its garbage.
var decoders sync.Pool

// decoder reads JSON in place, and is as lenient as the peers are.
type decoder struct {
	jsontext.Decoder
	input bytes.Buffer
}

func newDecoder(data []byte) *decoder {
	d, _ := decoders.Get().(*decoder)
	if d == nil {
		d = &decoder{}
	}
	d.input = *bytes.NewBuffer(data)
	d.Reset(&d.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return d
}

// free lets go of the data, and gives the decoder back.
func (d *decoder) free() {
	d.input = bytes.Buffer{}
	d.Reset(&d.input)
	decoders.Put(d)
}
