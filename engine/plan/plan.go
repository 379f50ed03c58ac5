// Package plan compares declared entries with found ones, and describes the result with secrets masked.
// It touches nothing: no file, no clock, no environment.
package plan

import (
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// FormatVersion is the version of a plan's JSON.
const FormatVersion = 1

// Plan is what an apply would do. Everything in it may be shown.
type Plan struct {
	FormatVersion int       `json:"format_version"`
	Changes       []*Change `json:"changes"`
	Unmanaged     []Foreign `json:"unmanaged"`
	// Resolved lists the files whose conflict markers are mended.
	Resolved []string `json:"resolved,omitempty"`
	// Replaced lists the files that are put back whole.
	Replaced []string `json:"replaced,omitempty"`
	// Waiting lists the servers that are left out, since their provider is skipped.
	Waiting []Waiting `json:"waiting,omitempty"`
	// Variables lists those that an eject puts in the place of secrets, and Staying the entries that it leaves to the launcher.
	Variables []Variable `json:"variables,omitempty"`
	Staying   []Staying  `json:"staying,omitempty"`
	// Unseen lists the entries that the user has not accepted yet. They are no change.
	Unseen      []Launch  `json:"unseen,omitempty"`
	Diagnostics diag.List `json:"diagnostics"`
}

// New returns an empty plan.
func New() *Plan {
	return &Plan{FormatVersion: FormatVersion, Changes: []*Change{}, Unmanaged: []Foreign{}, Diagnostics: diag.List{}}
}

// Empty reports whether the plan changes nothing.
func (p *Plan) Empty() bool { return len(p.Changes)+len(p.Resolved)+len(p.Replaced) == 0 }

// Action is what happens to an entry.
type Action string

// The actions. Adopt and Forget change only the record.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	Adopt  Action = "adopt"
	Forget Action = "forget"
)

// The further actions on live objects.
const (
	Start   Action = "start"
	Stop    Action = "stop"
	Replace Action = "replace"
	Pull    Action = "pull"
)

// Cause says which side moved: the configuration, or the client's file.
type Cause string

// The causes.
const (
	Config Cause = "config"
	Drift  Cause = "drift"
)

// Change is what happens to one entry of one file, or to one live object.
type Change struct {
	Action  Action       `json:"action"`
	Cause   Cause        `json:"cause"`
	Server  string       `json:"server"`
	Scope   schema.Scope `json:"scope"`
	Clients []string     `json:"clients"`
	Target  string       `json:"target"`
	Fields  []Field      `json:"fields"`
	// Reason says why, in words, where the action and the cause do not.
	Reason string `json:"reason,omitempty"`
	// Launcher says why the entry starts mcpform run, if it does.
	Launcher string `json:"launcher,omitempty"`
	// Risks says how a container reaches further than one usually does.
	Risks []string `json:"risks,omitempty"`
	// Lost lists what a server does without after an eject.
	Lost []string `json:"lost,omitempty"`

	// Transport and Summary say in brief what the entry starts or reaches.
	Transport string `json:"-"`
	Summary   string `json:"-"`
	// Before and After are the masked entries, or nil.
	Before any `json:"-"`
	After  any `json:"-"`
}

// Field is one value that changes. Before or After is nil if the field is not there.
type Field struct {
	Path   string `json:"path"`
	Before any    `json:"before"`
	After  any    `json:"after"`
	// InSummary says that the change's transport or summary shows the field already.
	InSummary bool `json:"-"`
}

// Foreign is an entry that this configuration does not manage.
type Foreign struct {
	Server string       `json:"server"`
	Scope  schema.Scope `json:"scope"`
	Target string       `json:"target"`
	// Owner is the folder of another configuration that manages it.
	Owner string `json:"owner,omitempty"`
}

// Launch is an entry that is shown whole, for the user to accept.
type Launch struct {
	*Change
	// Secrets lists what it would be given.
	Secrets []string `json:"secrets,omitempty"`
}

// Waiting is a server that a plan leaves out.
type Waiting struct {
	Server   string       `json:"server"`
	Scope    schema.Scope `json:"scope"`
	Provider string       `json:"provider"`
}

// Variable is one that the user has to set, since it takes the place of a secret.
type Variable struct {
	Name string `json:"name"`
	// Source says how to get its value.
	Source string `json:"source"`
	// Entry names the entry to put it in by hand, if its client reads no variables.
	Entry string `json:"entry,omitempty"`
}

// Staying is an entry that still starts the launcher after an eject.
type Staying struct {
	Server string       `json:"server"`
	Scope  schema.Scope `json:"scope"`
	Target string       `json:"target"`
	Reason string       `json:"reason"`
}
