package mask

// Places returns where a text seems to hold credentials, as ranges of bytes, for a caller that hides them itself.
func (m *Masker) Places(t Text) [][2]int {
	holed := t.holed()
	found := m.credentials(t, holed)
	if t.Foreign {
		found = append(found, runs(holed, isOpaque)...)
	}
	return append(ranges(found), m.Known(t.Value)...)
}

// Known returns where the known secrets stand in a text. It guesses nothing.
func (m *Masker) Known(text string) [][2]int { return ranges(m.known(text)) }

// Cover puts Hidden in the place of some ranges of a text, which may overlap.
func Cover(text string, places [][2]int) string {
	spans := make([]span, len(places))
	for i, place := range places {
		spans[i] = span{place[0], place[1]}
	}
	return cover(text, spans)
}

func ranges(spans []span) (places [][2]int) {
	for _, s := range spans {
		places = append(places, [2]int{s.start, s.end})
	}
	return places
}
