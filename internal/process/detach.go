package process

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// Detached is this program, started again out of reach of what ends this process. Its input ends when this process does.
type Detached struct {
	cmd   *exec.Cmd
	input io.Closer
}

// Detach starts one with some arguments.
func Detach(args ...string) (*Detached, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	for _, attributes := range detachments() {
		d := &Detached{cmd: &exec.Cmd{Path: self, Args: append(os.Args[:1:1], args...), Dir: string(filepath.Separator), Env: append(os.Environ(), "GOMAXPROCS=1"), SysProcAttr: attributes}}
		if d.input, err = d.cmd.StdinPipe(); err != nil {
			return nil, err
		}
		if err = d.cmd.Start(); err == nil {
			return d, nil
		}
	}
	return nil, err
}

// Kill ends it.
func (d *Detached) Kill() {
	_ = d.cmd.Process.Kill()
	_ = d.cmd.Wait() // It also closes the input.
}
