package process

import (
	"testing"

	"golang.org/x/sys/unix"
)

// The other tests skip when the sandbox is refused, which must not hide a fault in the check itself.
func TestLandlockIsUsedWhereItExists(t *testing.T) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || version < 3 {
		_, err := Start(Spec{Argv: server("echo"), Sandbox: &Sandbox{}})
		wantError(t, err, "Docker")
	} else if err := canConfine(); err != nil {
		t.Fatal(err)
	}
}
