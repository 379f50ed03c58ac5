package container

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestALongLineOfALogIsCut(t *testing.T) {
	whole := strings.Repeat("x", maxLine)
	var got []string
	err := eachLine(strings.NewReader("a\r\n"+whole+"\n"+whole+whole+whole+"\n\nb"), strings.ToUpper, func(line string) { got = append(got, line) })
	whole = strings.ToUpper(whole)
	if want := []string{"A", whole, whole[:cutLine] + " [cut]", "", "B"}; err != nil || !cmp.Equal(want, got) {
		t.Fatalf("got %.20q, and error %v", got, err)
	}
}
