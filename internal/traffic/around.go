package traffic

import "strings"

// AroundNames returns the pieces of a recorded text that stand before, between and after the names of secrets.
func AroundNames(text string) []string {
	pieces := []string{""}
	for {
		last := &pieces[len(pieces)-1]
		before, rest, _ := strings.Cut(text, opener)
		mark, after, found := strings.Cut(rest, closer)
		switch {
		case !found:
			*last += text
			return pieces
		case mark == "":
			*last += before + opener
		default:
			*last += before
			pieces = append(pieces, "")
		}
		text = after
	}
}
