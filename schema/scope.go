package schema

// Scope says who gets a server.
type Scope string

// The scopes.
const (
	// Local is this user, in this project.
	Local Scope = "local"
	// Project is everyone who checks out the repository.
	Project Scope = "project"
	// User is this user, in every project.
	User Scope = "user"
)

// Scopes lists the scopes from the narrowest, which wins, to the widest.
var Scopes = []Scope{Local, Project, User}
