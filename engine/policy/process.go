package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/dockerrun"
	"github.com/mcpform/mcpform/engine/pin"
	"github.com/mcpform/mcpform/schema"
)

// maxDepth bounds launchers that start launchers.
const maxDepth = 4

func (j *judge) process(l *schema.Launch, depth int) {
	inner, isLauncher, alone := launched(l, j.entry.Self)
	if inner != nil && depth < maxDepth {
		if j.launch(inner, depth+1); alone {
			return
		}
	} else if isLauncher && (j.limits(Commands, URLs, Images) || j.RequirePins) {
		j.unknowable("args", "", "starts the launcher with arguments that cannot be read", "Declare the server, and let mcpform apply write its entry.")
		return
	}
	if !isPlain(l.Command) && (j.limits(Commands) || strings.Contains(programName(l.Command.Fill(hole)), hole) && (j.limits(Images) || j.RequirePins)) {
		j.unknowable("command", "", "has a reference in its program", "Write the program out.")
		return
	}
	j.command(l)
	j.fetched(l, true)
	commands, ok := wrapped(l)
	if !ok && (len(j.Deny[Commands]) > 0 || j.limits(URLs, Images) || j.RequirePins) {
		j.unknowable("args", "", fmt.Sprintf("has a script of more than %d words", maxWrapped), "Start the server's program itself.")
	}
	for _, command := range commands {
		j.fetched(command, false)
	}
}

func (j *judge) command(l *schema.Launch) {
	if !j.limits(Commands) {
		return
	}
	tool, shift := usual(l)
	for _, subject := range pin.Find(tool) {
		if arg, _ := subject.Arg(); subject.Kind != pin.Image && arg < len(tool.Args) && !isPlain(tool.Args[arg]) {
			j.unknowable("args", strconv.Itoa(arg+shift), "has a reference in the package that it runs", "Write the package out.")
			return
		}
	}
	commands, _ := wrapped(l)
	lines := []line{lineOf(l, unknown), lineOf(l, defaults)}
	all := slices.Clone(lines)
	for _, command := range commands {
		all = append(all, lineOf(command, defaults))
	}
	// What a docker or gateway block could say as well is judged as that would be.
	contained := j.ownGateway(l)
	if run := dockerrun.Parse(l); run != nil && j.Allow[Images] != nil && lines[0].words[0] == "docker" && len(lines[0].variables) == 0 {
		container, _ := run.Container()
		contained = container != nil
	}
	v, program := Violation{Attribute: "command", Subject: append([]*schema.Text{l.Command}, l.Args...)}, line{words: lines[0].words[:1]}
	for _, p := range j.Deny[Commands] {
		if slices.ContainsFunc(all, func(c line) bool { return p.command.denies(c, l.Env) }) {
			if !p.command.denies(program, l.Env) {
				v.Attribute = "args"
			}
			j.denied(Commands, v, "runs a command", p)
			return
		}
	}
	if j.Allow[Commands] == nil || contained {
		return
	}
	variable := ""
	for _, p := range j.Allow[Commands] {
		if program.fits(0, p.command.words[0]) {
			v.Attribute = "args"
		}
		if p.command.allows(lines[0]) && p.command.allows(lines[1]) {
			if variable = cmp.Or(p.command.unnamed(lines[0]), p.command.unnamed(lines[1])); variable == "" {
				return
			}
		}
	}
	if variable == "" {
		j.unlisted(Commands, v, "runs a command")
		return
	}
	j.found = append(j.found, Violation{
		Attribute: "env", Item: variable, Problem: fmt.Sprintf("sets %s, which changes what its command runs", variable),
		Advice: fmt.Sprintf("Remove it, or put %s=VALUE before the pattern in allow_commands, at %s.", variable, j.Source),
	})
}

// fetched judges the image, the packages and the URL that a command names. direct says that its arguments are the entry's own.
func (j *judge) fetched(l *schema.Launch, direct bool) {
	before := len(j.found)
	if tool, shift := usual(l); j.limits(Images) || j.RequirePins {
		if run := dockerrun.Parse(tool); run != nil && run.Image != nil {
			j.image(run.Image, "args", strconv.Itoa(len(l.Args)-len(run.Args)-1))
		} else if run != nil || unknown(tool.Command) == "docker" && startsContainers(tool.Args) {
			j.unknowable("args", "", "runs a container whose image cannot be read from its command line", "Declare it as a docker server, or as docker run with flags that Docker documents.")
			return
		}
		j.pins(tool, shift)
	}
	if j.limits(Images, URLs) && !j.ownGateway(l) && startsGateway(l) {
		j.unknowable("args", "", "starts a gateway whose servers are not known here", "Declare it as a gateway server.")
	}
	for _, arg := range bridged(l) {
		j.url(l.Args[arg], "args", strconv.Itoa(arg))
	}
	for i := before; i < len(j.found) && !direct; i++ {
		j.found[i].Item = ""
	}
}

// ownGateway reports whether a command is that of the declared profile, and no more.
func (j *judge) ownGateway(l *schema.Launch) bool {
	if j.entry.Declared.GetProfile() == nil {
		return false
	}
	c := lineOf(l, unknown)
	return len(c.variables) == 0 && slices.Equal(c.words, lineOf(j.entry.Declared, unknown).words)
}

func startsGateway(l *schema.Launch) bool {
	return among(programName(unknown(l.Command)), "docker docker-mcp") && strings.Contains(strings.Join(lineOf(l, defaults).words, " "), " gateway run")
}

// startsContainers reports whether a docker command other than a plain run may start an image.
func startsContainers(args []*schema.Text) bool {
	if len(args) > 0 && among(unknown(args[0]), "mcp exec") {
		return false
	}
	return len(args) > 0 && !isPlain(args[0]) || slices.ContainsFunc(args, func(arg *schema.Text) bool { return among(unknown(arg), "run create compose start") })
}
