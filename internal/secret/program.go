package secret

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
)

const (
	// programWait leaves time to approve a request in a desktop app.
	programWait = 90 * time.Second
	maxOutput   = 32 << 20
)

// vault is a password manager's program.
type vault struct {
	program, product, install string
	// own are the prefixes of the withheld variables that it needs.
	own []string
	// dropped are variables that would change the form of its answers.
	dropped []string
}

// answer is what a vault's program said.
type answer struct {
	stdout []byte
	// complaint is its standard error, made fit to show.
	complaint string
	failed    bool
	// several says that it failed because a search found more than one item.
	several bool
}

// ask runs a vault's program with no input. A good answer is remembered, since each takes seconds.
func (r *Resolver) ask(ctx context.Context, v vault, args ...string) (answer, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	question := v.program + "\x00" + strings.Join(args, "\x00")
	if a, known := r.answers[question]; known {
		return a, nil
	}
	path := r.lookPath(v.program)
	if path == "" {
		return answer{}, diag.New(fmt.Sprintf("%s's program %s is not on the PATH", v.product, v.program), v.install)
	}
	// npm installs a batch file on Windows, whose arguments cmd.exe reads as code.
	if extension := strings.ToLower(filepath.Ext(path)); (extension == ".cmd" || extension == ".bat") && strings.ContainsAny(question, "\"%!^&|<>()\r\n") {
		return answer{}, diag.New("the secret's reference has a sign that cannot be passed to "+path, "Name the item by its id.")
	}
	ctx, cancel := context.WithTimeout(ctx, programWait)
	defer cancel()
	stdout, stderr := &bounded{room: maxOutput}, &bounded{room: 64 << 10}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = r.environFor(v), stdout, stderr, time.Second
	err := cmd.Run()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.Canceled):
		return answer{}, ctx.Err()
	case err != nil && ctx.Err() != nil:
		return answer{}, diag.New(v.product+" did not answer in time", "Unlock it, approve any request that it shows, and try again.")
	case err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay): // op leaves a daemon behind.
		return answer{}, diag.New(fmt.Sprintf("cannot run %s: %v", v.program, err), v.install)
	case stdout.room < 0:
		return answer{}, diag.New(v.product+"'s answer is over 32 MB", "Name the item by its id.")
	}
	a := answer{stdout.kept.Bytes(), r.fitToShow(stderr.kept.String(), stdout.kept.String()), exited, exited && strings.Contains(stderr.kept.String(), severalResults)}
	if a.several || !a.failed && len(bytes.TrimSpace(a.stdout)) > 0 {
		if r.answers == nil {
			r.answers = map[string]answer{}
		}
		r.answers[question] = a
	}
	return a, nil
}

// environFor gives a vault its own credentials, and no other's. It is never nil, which would mean this process's.
func (r *Resolver) environFor(v vault) []string {
	return slices.DeleteFunc(append([]string{}, r.Environ...), func(pair string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		own := slices.ContainsFunc(v.own, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		return slices.Contains(v.dropped, name) || launcher.Withheld(name) && !own
	})
}

// lookPath searches the PATH of Environ. It skips relative folders, through which a repository could supply the program.
func (r *Resolver) lookPath(program string) string {
	folders := ""
	for _, pair := range r.Environ {
		if name, value, _ := strings.Cut(pair, "="); name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
			folders = value
		}
	}
	for _, folder := range filepath.SplitList(folders) {
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(folder) {
			return path
		}
	}
	return ""
}

// fitToShow returns the end of a program's complaint as one line, without its output or any credential.
func (r *Resolver) fitToShow(stderr, stdout string) string {
	var m mask.Masker
	m.Secret(strings.TrimSpace(stdout))
	for _, pair := range r.Environ {
		if name, value, _ := strings.Cut(pair, "="); launcher.Withheld(name) {
			m.Secret(value)
		}
	}
	line := []rune(strings.Join(strings.FieldsFunc(m.Message(stderr), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(line) == 0 {
		return "it gave no reason"
	}
	return string(line[max(0, len(line)-1000):])
}

// bounded keeps what is written until it has no more room.
type bounded struct {
	kept bytes.Buffer
	room int
}

// Write never fails, so that the program runs to its end.
func (b *bounded) Write(p []byte) (int, error) {
	b.kept.Write(p[:max(0, min(len(p), b.room))])
	b.room = max(-1, b.room-len(p))
	return len(p), nil
}
