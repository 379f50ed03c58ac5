// Package live is the engine's view of what apply keeps outside of files, such as containers.
// A Runtime knows one kind of such objects; the engine says which are wanted, and whose they are.
package live

import (
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// Runtime keeps one kind of live object.
type Runtime interface {
	// Name is the target of its changes, and the provider that --skip-provider names.
	Name() string
	// Takes returns the part of a declared launch that is the runtime's business, or nil.
	Takes(*schema.Launch) *schema.Launch
	// Lasts reports whether a launch leaves something that a later apply has to remove.
	Lasts(*schema.Launch) bool
	// Endpoint names the place where the objects are, without reaching it.
	Endpoint() string
	// Identity returns the part of a spec that an object cannot change.
	Identity(*launcher.Spec) any
	// Describe returns a launch for people to read, with a *schema.Text for each string, and its gist.
	Describe(*schema.Launch) (fields document.Object, summary string)
	// Look starts to find out what is there, for a Plan that is about to come.
	Look(mine func(record.Claim) bool) Look
	// Plan compares the goals with what is there, and changes nothing.
	Plan(Request) (Work, error)
}

// Look is what a runtime has begun to find out. Only it knows more.
type Look any

// State is one version of an object.
type State struct {
	// Spec is nil if the note of it has been lost.
	Spec *launcher.Spec `json:"spec"`
	// Claim's digest is that of the spec's identity.
	Claim   record.Claim `json:"claim"`
	Stopped bool         `json:"stopped,omitempty"`
	// Version is the exact image or profile. A goal without one takes what its spec names now.
	Version string `json:"version,omitempty"`
}

// Goal is an object that is wanted.
type Goal struct {
	State
	// Afresh replaces it even if it is as wanted, and Halt only stops it, whatever else is amiss.
	Afresh, Halt bool
	// Operated says that the user starts or stops it, and Adopt that it may replace an object that is not the configuration's.
	Operated, Adopt bool
	// At gives the position of an attribute.
	At func(attribute string) diag.Position
}

// Request is what a plan is to reach.
type Request struct {
	Goals []*Goal
	// Look is nil if none has been started.
	Look Look
	// Owner is the configuration.
	Owner record.Claim
	// Had says that the configuration has objects at this endpoint. Without those or goals, it is not to be reached.
	Had bool
	// Whole says that every declared server is among the goals, so that what none of them needs can go.
	Whole bool
	// Mine reports whether a claim is the configuration's.
	Mine func(record.Claim) bool
	// Covers reports whether an object is to go unless it is a goal.
	Covers func(scope schema.Scope, name string, claim record.Claim) bool
	// Changes reports whether the plan changes a client's entry of some name.
	Changes func(scope schema.Scope, name string) bool
	// Notes holds those of all configurations at this endpoint, for objects that cannot carry a label.
	// It lacks the forgotten ones, and those of other configurations that are gone.
	Notes []Note
	// Leaving holds the launches whose notes the plan has the last word on, and Staying the others at this endpoint,
	// whether of another scope or configuration, or no longer managed.
	Leaving, Staying []*schema.Launch
	// Applied returns the spec that an object was made from, or nil.
	Applied func(scope schema.Scope, name, digest string) *launcher.Spec
}

// Step is one change.
type Step struct {
	Action plan.Action
	Cause  plan.Cause
	Reason string
	// Kind is what it changes, in one word.
	Kind  string
	Scope schema.Scope
	Name  string
	// Before and After are nil where there is no object, and both for a step that is not worth taking back.
	Before, After *State
	// Summary stands for them in that case.
	Summary string
	// Drift holds what was changed behind mcpform's back. It is fit to be shown.
	Drift []plan.Field
	// Exposes says that an update has to be shown with its risks.
	Exposes bool
	// ID identifies what was found.
	ID string
}

// Work is a runtime's plan. Prepare and Begin come before the clients' files are written, and then Finish or Undo.
type Work interface {
	Steps() []*Step
	Warnings() diag.List
	// Prepare does the slow work that changes nothing.
	Prepare() error
	// Begin makes the goals work, and keeps what Undo needs.
	Begin() error
	// Undo takes back as much as Begin has done.
	Undo() error
	// Finish removes what was kept.
	Finish() error
}
