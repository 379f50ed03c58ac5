package workspace

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/internal/logfile"
)

func TestMaskJSON(t *testing.T) {
	log := logfile.Discard()
	log.Hide("open sesame", "731942")
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	// The image's base64 has the shape of a token.
	const result = `{"z": [9007199254740993, "\u00e9", %s, "%s"], "content": [{"data": "eyJhIjogMTIzNDU2Nzg5MH0="}, {"resource": {"blob": "%s"}}]}`
	got := maskJSON(fmt.Appendf(nil, result, "731942", `\u006fpen\u0020sesame`, encode("\xffopen sesame")), log.Mask)
	if want := fmt.Sprintf(result, `"`+mask.Hidden+`"`, mask.Hidden, encode("\xff"+mask.Hidden)); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
