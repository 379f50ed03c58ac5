package engine

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// vetted checks each outside provider's program before it is first started.
type vetted struct {
	config.Providers
	vet func(name, program string) error
}

func (v vetted) Describe(name string) (*schema.Provider, error) {
	if program := v.Program(name); program != "" {
		if err := v.vet(name, program); err != nil {
			return nil, err
		}
	}
	return v.Providers.Describe(name)
}

// Platform names the builds of a provider that run here.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// ProgramDigest returns what a provider's program is pinned by.
func ProgramDigest(program string) (string, error) {
	file, err := os.Open(program)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}

// holdToPin refuses a provider that is pinned, unless its program is the pinned one.
func (s *Survey) holdToPin(name, program string) error {
	pins, err := s.Pins()
	if err != nil {
		return err
	}
	builds, pinned := pins.Builds(name)
	if !pinned {
		return nil
	}
	switch digest, err := ProgramDigest(program); {
	case err != nil, builds.Get(Platform) == digest:
		return err
	case !builds.Has(Platform):
		return diag.New(fmt.Sprintf("provider %q is not pinned for %s", name, Platform), "If you trust "+s.Display(program)+", run mcpform lock.")
	}
	return diag.New(fmt.Sprintf("provider %q (%s) is not the program that is pinned", name, s.Display(program)), "Install the pinned one, or accept this one with mcpform lock "+name+" --upgrade.")
}
