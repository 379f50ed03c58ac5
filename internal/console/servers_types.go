package console

import "time"

// ServerSummary is a row of GET /servers. Lists can be sorted and filtered by its plain fields.
type ServerSummary struct {
	ID          string `json:"id" doc:"SCOPE:NAME"`
	Name        string `json:"name"`
	Provider    string `json:"provider" doc:"stdio, http, docker, gateway, or a plugin's name"`
	Scope       string `json:"scope" enum:"project,local,user"`
	Description string `json:"description"`
	Summary     string `json:"summary" doc:"The masked command line or URL"`
	Image       string `json:"image"`
	Version     string `json:"version" doc:"The image's tag or the package's version, or else the server's own word"`
	Status      string `json:"status" enum:"running,stopped,error" doc:"A service runs if its container does. Any other server counts as running if it answered when it was last checked."`
	// StatusReason says why, in words.
	StatusReason string `json:"statusReason,omitempty"`
	Managed      bool   `json:"managed" doc:"The HCL declares it, or did until after the last apply. Otherwise it cannot be edited before it is imported."`
	Enabled      bool   `json:"enabled"`
	Service      bool   `json:"service" doc:"It runs by itself, so it can be started and stopped"`
	// Clients names those that have the server, or are to get it.
	Clients      []string            `json:"clients"`
	ClientStates []ServerClientState `json:"clientStates"`
	Drift        bool                `json:"drift" doc:"An apply would change something of it"`
	Pending      []ServerChange      `json:"pending"`
	Health       *ServerHealth       `json:"health,omitempty" doc:"Absent until the server has been checked"`
	Tokens       int                 `json:"tokens" doc:"The context that its tools cost; 0 if that is not known"`
	Source       *ServerSource       `json:"source,omitempty" doc:"Absent unless the HCL declares it"`
	CreatedAt    time.Time           `json:"createdAt"`
	UpdatedAt    time.Time           `json:"updatedAt"`

	// revision changes with what the server is.
	revision string
}

// ServerClientState is one cell of the grid of servers against clients.
type ServerClientState struct {
	Client string `json:"client"`
	State  string `json:"state" doc:"active, pending (the client waits for approval), rejected, disabled, blocked, invalid, hidden, or missing (not applied yet)"`
	Reason string `json:"reason,omitempty"`
	Target string `json:"target" doc:"The client's file"`
	Action string `json:"action,omitempty" doc:"What an apply would do there: create, update, delete, adopt or forget"`
}

// ServerChange is something that an apply would do.
type ServerChange struct {
	Action  string   `json:"action"`
	Cause   string   `json:"cause" doc:"config if the HCL has changed, drift if a client's file has"`
	Target  string   `json:"target"`
	Clients []string `json:"clients"`
	Fields  []string `json:"fields"`
}

// ServerHealth is how a server fared when it was last checked.
type ServerHealth struct {
	State     string    `json:"state" doc:"active, disabled, invalid, needs-login or error"`
	Reason    string    `json:"reason,omitempty"`
	Advice    string    `json:"advice,omitempty"`
	StartupMS int64     `json:"startupMs"`
	Tools     int       `json:"tools"`
	Tokens    int       `json:"tokens"`
	CheckedAt time.Time `json:"checkedAt"`
}

// ServerSource is where a server is declared.
type ServerSource struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Module string `json:"module,omitempty"`
}

// ServerProblem says why a list may be incomplete, or what to know about an edit.
type ServerProblem struct {
	Severity string `json:"severity" enum:"error,warning"`
	Message  string `json:"message"`
	Advice   string `json:"advice,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// ServerTotals counts all servers, whatever the page and the filter.
type ServerTotals struct {
	Servers   int      `json:"servers"`
	Running   int      `json:"running"`
	Errors    int      `json:"errors"`
	Drift     int      `json:"drift"`
	Unmanaged int      `json:"unmanaged"`
	Tokens    int      `json:"tokens" doc:"Of the enabled servers that have been checked"`
	Clients   []string `json:"clients" doc:"The columns of the grid"`
}

// ServerList answers GET /servers.
type ServerList struct {
	Items    []*ServerSummary `json:"items"`
	Page     int              `json:"page"`
	Limit    int              `json:"limit"`
	Total    int              `json:"total"`
	Totals   ServerTotals     `json:"totals"`
	Problems []ServerProblem  `json:"problems"`
}

// ServerDetail answers GET /servers/{id}.
type ServerDetail struct {
	ServerSummary
	Config    *ServerConfig    `json:"config,omitempty" doc:"Absent unless the HCL declares it"`
	Tools     []ServerTool     `json:"tools"`
	Resources []ServerResource `json:"resources"`
	Prompts   []ServerPrompt   `json:"prompts"`
	Problems  []ServerProblem  `json:"problems"`
}

// ServerConfig is a server's block, as a form can show it.
type ServerConfig struct {
	Revision string `json:"revision" doc:"It changes with the block's text. PUT wants it back."`
	ReadOnly string `json:"readOnly,omitempty" doc:"Why a form can change nothing of this block"`
	// Settings holds only what is set.
	Settings []ServerSetting `json:"settings"`
}

// ServerSetting is an attribute that is set. One of Value, List and Map holds it, unless it is read-only or an empty collection.
type ServerSetting struct {
	Path string `json:"path" doc:"NAME, or BLOCK.NAME as in limits.memory"`
	SettingValue
	ReadOnly   string `json:"readOnly,omitempty" doc:"Why a form cannot change it"`
	Expression string `json:"expression,omitempty" doc:"Its masked HCL, if it is read-only"`
	File       string `json:"file"`
	Line       int    `json:"line"`
}

// SettingValue is the value of an attribute, in the field that fits its type.
type SettingValue struct {
	Value *FormValue           `json:"value,omitempty" doc:"A string, a number or a bool; the last two as text, such as 1.5 or true"`
	List  []FormValue          `json:"list,omitzero" required:"false"`
	Map   map[string]FormValue `json:"map,omitzero" required:"false"`
}

// FormValue is one string. Send a masked one or an expression back as it came, and it stays as it is.
type FormValue struct {
	Kind string `json:"kind" enum:"text,secret,env,path,expression" doc:"An expression is read-only"`
	// Text is taken as it is: nothing in it is expanded.
	Text    string  `json:"text" doc:"The text; the name of the secret or variable; project or home for a path; or an expression's masked HCL"`
	Prefix  string  `json:"prefix,omitempty" doc:"Text before a reference, such as 'Bearer '"`
	Suffix  string  `json:"suffix,omitempty" doc:"Text after a reference"`
	Default *string `json:"default,omitempty" doc:"The default of a secret or a variable"`
	Masked  bool    `json:"masked,omitempty" doc:"Some or all of it is hidden"`
	Line    int     `json:"line,omitempty" doc:"Where it is written"`
	Place   int     `json:"place,omitempty" doc:"Its place in a list as it was read, which tells masked items apart"`
}

// ServerTool is a tool as it was last seen, or as the HCL names it.
type ServerTool struct {
	Name        string `json:"name"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description"`
	InputSchema any    `json:"inputSchema,omitempty"`
	Tokens      int    `json:"tokens"`
	Enabled     bool   `json:"enabled"`
}

// ServerResource is a resource as it was last seen.
type ServerResource struct {
	URI         string `json:"uri"`
	Name        string `json:"name"`
	Description string `json:"description"`
	MIMEType    string `json:"mimeType,omitempty"`
}

// ServerPrompt is a prompt as it was last seen.
type ServerPrompt struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Arguments   []string `json:"arguments"`
}

// ServerConfigUpdate is the body of PUT /servers/{id}/config. What it does not name stays as it is.
type ServerConfigUpdate struct {
	Revision string          `json:"revision,omitempty" doc:"From the detail. A stale one is a 409."`
	Changes  []SettingChange `json:"changes" minItems:"1" maxItems:"1000"`
}

// SettingChange sets or unsets an attribute, or one key of a map. To enable only some tools, set the list "tools"; for all, unset it.
type SettingChange struct {
	Path  string `json:"path" minLength:"1" doc:"NAME or BLOCK.NAME; to unset a whole block, BLOCK"`
	Key   string `json:"key,omitempty" doc:"One key of a map, such as env or headers"`
	Unset bool   `json:"unset,omitempty"`
	SettingValue
}

// NewServerRequest is the body of POST /servers. It has one of command, url, image and json.
type NewServerRequest struct {
	Name        string               `json:"name,omitempty" doc:"Needed unless the JSON names its servers"`
	Scope       string               `json:"scope,omitempty" enum:"project,local,user"`
	Description string               `json:"description,omitempty"`
	Clients     []string             `json:"clients,omitempty" doc:"Default: the configuration's"`
	Command     string               `json:"command,omitempty" doc:"The program. Without args, a whole command line, which is split as a shell would."`
	Args        []string             `json:"args,omitempty" doc:"For a command or an image"`
	URL         string               `json:"url,omitempty"`
	Transport   string               `json:"transport,omitempty" enum:"http,sse"`
	Image       string               `json:"image,omitempty"`
	JSON        string               `json:"json,omitempty" doc:"An entry, or a client's file, as READMEs give them"`
	Env         map[string]FormValue `json:"env,omitempty" doc:"Text that looks like a credential goes to the store"`
	Headers     map[string]FormValue `json:"headers,omitempty"`
}

// ServerEdit answers POST /servers, PUT /servers/{id}/config and DELETE /servers/{id}. Nothing has been applied.
type ServerEdit struct {
	IDs         []string           `json:"ids" doc:"The servers that were added or changed, by the ids that they have now"`
	Files       []string           `json:"files"`
	Revision    string             `json:"revision,omitempty" doc:"After a PUT"`
	Credentials []ServerCredential `json:"credentials"`
	Problems    []ServerProblem    `json:"problems"`
}

// ServerCredential is a literal credential that became a reference to a secret or a variable.
type ServerCredential struct {
	Server   string `json:"server"`
	Field    string `json:"field"`
	Secret   string `json:"secret,omitempty"`
	Variable string `json:"variable,omitempty"`
	Stored   bool   `json:"stored"`
}

// ProviderList answers GET /providers.
type ProviderList struct {
	Items  []ProviderSchema    `json:"items"`
	Common []ProviderAttribute `json:"common" doc:"What every server takes"`
}

// ProviderSchema is one kind of server.
type ProviderSchema struct {
	Name        string              `json:"name"`
	Description string              `json:"description"`
	Attributes  []ProviderAttribute `json:"attributes"`
}

// ProviderAttribute is one setting of a server block.
type ProviderAttribute struct {
	Name        string              `json:"name"`
	Path        string              `json:"path" doc:"NAME or BLOCK.NAME"`
	Type        string              `json:"type" enum:"string,number,bool,list,map,block,any" doc:"A form cannot edit any"`
	Description string              `json:"description"`
	Required    bool                `json:"required"`
	Choices     []string            `json:"choices,omitempty"`
	Attributes  []ProviderAttribute `json:"attributes,omitempty" doc:"What a block holds"`
}

// ClientList answers GET /clients.
type ClientList struct {
	Items []ClientInfo `json:"items"`
}

// ClientInfo is a program that reads MCP servers from its files.
type ClientInfo struct {
	Name   string   `json:"name"`
	Title  string   `json:"title"`
	Found  bool     `json:"found" doc:"It is installed here"`
	Listed bool     `json:"listed" doc:"The configuration writes for it by default"`
	Scopes []string `json:"scopes"`
}
