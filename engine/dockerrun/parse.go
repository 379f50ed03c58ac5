// Package dockerrun reads and writes docker run command lines, whose words may hold references.
package dockerrun

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/schema"
)

// grammar lists the flags of a command, between spaces.
type grammar struct {
	// switches take no value, unless after "=". An alias is written SPELLING=NAME.
	switches, valued, aliases string
}

var (
	dockerFlags = grammar{
		switches: " debug help tls tlsverify version ",
		valued:   " config context host log-level tlscacert tlscert tlskey ",
		aliases:  " -D=debug -H=host -c=context -l=log-level -v=version ",
	}
	runFlags = grammar{
		switches: " detach disable-content-trust help init interactive no-healthcheck oom-kill-disable privileged publish-all quiet read-only rm sig-proxy tty use-api-socket ",
		valued: " add-host annotation attach blkio-weight blkio-weight-device cap-add cap-drop cgroup-parent cgroupns cidfile cpu-count cpu-percent cpu-period cpu-quota" +
			" cpu-rt-period cpu-rt-runtime cpu-shares cpus cpuset-cpus cpuset-mems detach-keys device device-cgroup-rule device-read-bps device-read-iops device-write-bps" +
			" device-write-iops dns dns-option dns-search domainname entrypoint env env-file expose gpus group-add health-cmd health-interval health-retries" +
			" health-start-interval health-start-period health-timeout hostname io-maxbandwidth io-maxiops ip ip6 ipc isolation kernel-memory label label-file link" +
			" link-local-ip log-driver log-opt mac-address memory memory-reservation memory-swap memory-swappiness mount name network network-alias oom-score-adj pid" +
			" pids-limit platform publish pull restart runtime security-opt shm-size stop-signal stop-timeout storage-opt sysctl tmpfs ulimit user userns uts volume" +
			" volume-driver volumes-from workdir ",
		aliases: " -a=attach -c=cpu-shares -d=detach -e=env -h=hostname -i=interactive -l=label -m=memory -p=publish -P=publish-all -q=quiet -t=tty -u=user -v=volume" +
			" -w=workdir --net=network --net-alias=network-alias --dns-opt=dns-option ",
	}
)

// Flag is one flag of a command line.
type Flag struct {
	// Name is the long one, without dashes, whichever way it was written.
	Name string
	// Value is "true" for a switch that has none.
	Value *schema.Text
	// Arg is the index of the argument that ends with Value.
	Arg int
}

// Run is a docker run command line.
type Run struct {
	// Global holds the flags before "run", and Flags those after it.
	Global, Flags []Flag
	// Image is nil if there is none, or if it comes after an unknown flag that may or may not take a value.
	// Flags is then incomplete too. An image that starts with a reference could turn out to be a flag.
	Image *schema.Text
	Args  []*schema.Text
	// Env is the environment of the docker command itself.
	Env map[string]*schema.Text
}

// Parse reads a launch as docker run, and returns nil if it is anything else.
func Parse(l *schema.Launch) *Run {
	program := strings.ToLower(path.Base(strings.ReplaceAll(shape(l.GetCommand()), `\`, "/")))
	if program != "docker" && program != "docker.exe" {
		return nil
	}
	r := &Run{Env: l.Env}
	var at int
	is := func(word string) bool { return at < len(l.Args) && shape(l.Args[at]) == word }
	if r.Global, at = dockerFlags.read(l.Args, 0); is("container") {
		at++
	}
	if !is("run") {
		return nil
	}
	if r.Flags, at = runFlags.read(l.Args, at+1); at < len(l.Args) {
		r.Image, r.Args = l.Args[at], l.Args[at+1:]
	}
	return r
}

// read returns the flags from an index on, and the index of the word after them, or len(args) if it cannot tell.
func (g grammar) read(args []*schema.Text, at int) (flags []Flag, next int) {
	for ; at < len(args); at++ {
		word := shape(args[at])
		if word == "--" {
			return flags, at + 1
		} else if len(word) < 2 || word[0] != '-' {
			break
		}
		// Each turn takes the flag that ends at end. Only short ones come several to a word.
		for end := 1; end < len(word); {
			spelled := "-" + word[end:end+1]
			if end++; word[1] == '-' {
				spelled, _, _ = strings.Cut(word, "=")
				end = len(spelled)
			}
			flag := Flag{Name: strings.TrimLeft(spelled, "-"), Value: schema.Literal("true"), Arg: at}
			if _, rest, ok := strings.Cut(g.aliases, " "+spelled+"="); ok {
				flag.Name, _, _ = strings.Cut(rest, " ")
			}
			switch valued := slices.Contains(strings.Fields(g.valued), flag.Name); {
			case strings.HasPrefix(word[end:], "="):
				flag.Value, end = slice(args[at], end+1, len(word)), len(word)
			case valued && end < len(word):
				flag.Value, end = slice(args[at], end, len(word)), len(word)
			case valued && at+1 < len(args):
				at++
				flag.Value, flag.Arg = args[at], at
			case valued:
				return flags, len(args)
			case !slices.Contains(strings.Fields(g.switches), flag.Name):
				return append(flags, flag), len(args)
			}
			flags = append(flags, flag)
		}
	}
	return flags, at
}

// Values returns the values of a flag, by its long name: "cap-add" gives the added capabilities.
func (r *Run) Values(name string) (values []*schema.Text) {
	for _, flag := range r.Flags {
		if flag.Name == name {
			values = append(values, flag.Value)
		}
	}
	return values
}

// On reports whether a switch, such as "privileged", is on. One that is set to a reference may be.
func (r *Run) On(name string) bool {
	values := r.Values(name)
	if len(values) == 0 {
		return false
	}
	on, err := strconv.ParseBool(shape(values[len(values)-1]))
	return on || err != nil
}

// Variable returns the name that an --env flag sets, and its value, which is nil if it is to be handed on.
// The name is "" for any other flag, and if it holds a reference.
func (f Flag) Variable() (name string, value *schema.Text) {
	key, value := cut(f.Value, "=")
	if name, plain := key.Plain(); plain && f.Name == "env" {
		return name, value
	}
	return "", nil
}

// WithValue returns the argument of an --env flag with another value for the variable.
func (f Flag) WithValue(arg, value *schema.Text) *schema.Text {
	_, old := f.Variable()
	return schema.Join(slice(arg, 0, len(shape(arg))-len(shape(old))), value)
}
