//go:build linux || darwin

package process

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// The keeper's descriptors, in the order in which the launcher passes them.
const (
	controlFD = 3 + iota
	statusFD
	stdinFD
	stdoutFD
	stderrFD
	rulesFD
)

// orders tell a keeper what to run. They travel through a pipe, since they hold secrets.
type orders struct {
	program, dir string
	// records is the folder for the sweep, and temp the sandbox's own folder; either may be empty.
	records, temp string
	label         string
	argv, env     []string
	memory        int64
}

// encode ends each string with NUL, which keeps bytes that are not UTF-8, unlike JSON.
func (o *orders) encode() []byte {
	fields := slices.Concat([]string{o.program, o.dir, o.records, o.temp, o.label}, o.argv, o.env)
	return fmt.Appendf(nil, "%d %d %d\n%s\x00", o.memory, len(o.argv), len(o.env), strings.Join(fields, "\x00"))
}

// read is the reverse of encode.
func (o *orders) read(from *bufio.Reader) error {
	var arguments, variables int
	if _, err := fmt.Fscanln(from, &o.memory, &arguments, &variables); err != nil {
		return err
	}
	fields := make([]string, 5+arguments+variables)
	for i := range fields {
		field, err := from.ReadString(0)
		if err != nil {
			return err
		}
		fields[i] = field[:len(field)-1]
	}
	o.program, o.dir, o.records, o.temp, o.label = fields[0], fields[1], fields[2], fields[3], fields[4]
	o.argv, o.env = fields[5:5+arguments], fields[5+arguments:]
	return nil
}

// The kinds of report, with the meaning of their numbers.
const (
	reportStarted    = iota // the server's identity
	reportFailed            // the error number from starting it
	reportUnconfined        // the error number from entering the sandbox
	reportEnded             // its wait status
	reportOverLimit         // the bytes in use
)

// report is a line from the keeper: one for the start, and one for the end.
type report struct {
	kind int
	a, b int64
}

// write sends the report. The launcher may be dead, which changes nothing for the keeper.
func (r report) write(to io.Writer) {
	_, _ = fmt.Fprintln(to, r.kind, r.a, r.b)
}

// read is the reverse of write.
func (r *report) read(from *bufio.Reader) error {
	_, err := fmt.Fscanln(from, &r.kind, &r.a, &r.b)
	return err
}

// number reads a decimal number, or gives 0.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
