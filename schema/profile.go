package schema

import "strings"

// GatewayPort is the port of a profile that names none, as it is for the gateway itself.
const GatewayPort = 8811

// ValidProfileName reports whether a word can name a profile, or one of its servers or secrets.
// Such a word is safe as an argument and as the name of a file.
func ValidProfileName(word string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return word != "" && len(word) <= 128 && strings.Trim(word, plain+".-") == "" && strings.Contains(plain, word[:1])
}

// GatewayWords returns the command line that serves a profile over standard input and output.
func GatewayWords(id string) []string {
	return []string{"docker", "mcp", "gateway", "run", "--profile", id}
}

// Launch returns the launch of the gateway with this profile.
func (x *Profile) Launch() *Launch {
	words := GatewayWords(x.Id)
	l := &Launch{Command: Literal(words[0]), Profile: x}
	for _, word := range words[1:] {
		l.Args = append(l.Args, Literal(word))
	}
	return l
}

// Images lists what the profile's pinned servers run.
func (x *Profile) Images() []string { return x.each((*ProfileServer).GetImage) }

// URLs lists what the profile's pinned servers reach.
func (x *Profile) URLs() []string { return x.each((*ProfileServer).GetUrl) }

func (x *Profile) each(field func(*ProfileServer) string) (values []string) {
	for _, server := range x.GetServers() {
		if value := field(server); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// Unpinned lists the servers that have no snapshot yet.
func (x *Profile) Unpinned() (names []string) {
	for _, server := range x.GetServers() {
		if server.Snapshot == "" {
			names = append(names, server.Name)
		}
	}
	return names
}

// Texts returns the strings of a value of an ANY attribute, at any depth.
func (x *Value) Texts() (texts []*Text) {
	if x.GetText() != nil {
		return []*Text{x.Text}
	}
	for _, inner := range x.GetBlock() {
		texts = append(texts, inner.Texts()...)
	}
	return texts
}
