package document

import "errors"

type tomlEditor struct {
	source
	root  *tomlNode
	nodes map[tomlKey]*tomlNode
	last  *tomlBody
}

func (e *tomlEditor) unread() []splice { return nil }

func (e *tomlEditor) splices([]*patch) ([]splice, error) {
	return nil, errors.New("TOML cannot be edited yet")
}
