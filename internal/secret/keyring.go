package secret

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/mcpform/mcpform/engine/disk"
)

const (
	keyringVariable = "MCPFORM_KEYRING"
	keyringService  = "mcpform"
	busVariable     = "DBUS_SESSION_BUS_ADDRESS"
	// keyringWait leaves time to answer a prompt to unlock it.
	keyringWait = 20 * time.Second
)

// systemKeyring is the system's keyring, with a time limit.
type systemKeyring struct {
	// reachable says why the keyring must not be asked, for a new key or for one that it has.
	reachable func(forNew bool) error
	get       func(service, id string) (string, error)
	set       func(service, id, key string) error
	remove    func(service, id string) error
	wait      time.Duration
}

func realKeyring(getenv func(string) string) systemKeyring {
	return systemKeyring{func(forNew bool) error { return reachable(getenv, forNew) }, keyring.Get, keyring.Set, keyring.Delete, keyringWait}
}

// reachable keeps the library from starting a session bus, as it does when it finds none.
func reachable(getenv func(string) string, forNew bool) error {
	if strings.EqualFold(getenv(keyringVariable), "off") {
		return errors.New(keyringVariable + " is off")
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return nil
	}
	// The library reads the process's own variable, and then looks for the socket.
	address := os.Getenv(busVariable)
	if address != "" && !strings.HasPrefix(address, "autolaunch:") && address == getenv(busVariable) {
		return nil
	}
	// Some clients start servers with few variables, and a key that is in the keyring must still be found.
	if !forNew && address == "" && disk.Exists(fmt.Sprintf("/run/user/%d/bus", os.Getuid())) {
		return nil
	}
	return errors.New("there is no session bus")
}

// keep stores a new key, and reports whether the keyring gives it back.
func (k systemKeyring) keep(id, key string) bool {
	if k.reachable(true) != nil {
		return false
	}
	kept, err := k.inTime(func() (string, error) {
		if err := k.set(keyringService, id, key); err != nil {
			return "", err
		}
		return k.get(keyringService, id)
	})
	return err == nil && kept == key
}

func (k systemKeyring) fetch(id string) (string, error) {
	if err := k.reachable(false); err != nil {
		return "", err
	}
	return k.inTime(func() (string, error) { return k.get(keyringService, id) })
}

// drop removes a key. It is no error if it is gone.
func (k systemKeyring) drop(id string) error {
	err := k.reachable(false)
	if err == nil {
		_, err = k.inTime(func() (string, error) { return "", k.remove(keyringService, id) })
	}
	if errors.Is(err, keyring.ErrNotFound) {
		return nil
	}
	return err
}

// inTime abandons a call that takes too long, since the library cannot cancel one.
func (k systemKeyring) inTime(call func() (string, error)) (string, error) {
	var (
		text string
		err  error
		done = make(chan struct{})
	)
	go func() {
		defer close(done)
		text, err = call()
	}()
	select {
	case <-done:
		return text, err
	case <-time.After(k.wait):
		return "", fmt.Errorf("it gave no answer in %s", k.wait)
	}
}
