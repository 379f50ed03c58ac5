package document

import "errors"

type yamlEditor struct {
	source
	root    *yamlNode
	nodes   map[*Node]*yamlNode
	aliases []*yamlNode
}

func (e *yamlEditor) unread() []splice { return nil }

func (e *yamlEditor) splices([]*patch) ([]splice, error) {
	return nil, errors.New("YAML cannot be edited yet")
}
