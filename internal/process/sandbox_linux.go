package process

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what is used here.
const (
	landlockTruncate = 3
	landlockDevices  = 5
	landlockScopes   = 6
	landlockSockets  = 9
)

// Sets of Landlock's rights.
const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileRights are those that a rule for something other than a folder may hold.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	// writeRights leave out the making of devices, through which root could read a whole disk.
	writeRights = ^uint64(unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR)
)

// What every server may reach. /usr is listed in parts, since projects live in /usr/src. Runtimes
// need /proc/self, which no rule can single out; Landlock itself hides the environment, memory and
// files of processes outside the sandbox.
const (
	systemFolders = `/bin /sbin /lib /lib32 /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec
		/usr/share /usr/include /usr/etc /usr/local /etc /etc/resolv.conf /var/lib/ca-certificates /proc /sys /nix/store /gnu/store`
	systemDevices = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom"
	nameServices  = "/run/systemd/resolve /run/nscd /var/lib/sss/pipes/nss"
)

// landlockVersion returns the kernel's version of Landlock, or 0.
func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// canConfine refuses a kernel that cannot protect files.
func canConfine() error {
	switch version := landlockVersion(); {
	case version == 0:
		return noSandbox("this kernel has no Landlock, or it is switched off")
	case version < landlockTruncate:
		return noSandbox("Landlock before Linux 6.2 lets a server empty any file")
	}
	return nil
}

// enforce returns the Landlock rules for a reach.
func enforce(reach Sandbox, _ *orders) (*os.File, error) {
	version := landlockVersion()
	handled := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1}
	if version >= landlockDevices {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if version >= landlockScopes {
		handled.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if version >= landlockSockets {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return nil, noSandbox(fmt.Sprintf("the kernel refused the rules (%v)", errno))
	}
	rules := os.NewFile(fd, "landlock")
	for _, set := range []struct {
		paths    []string
		rights   uint64
		optional bool
	}{
		{strings.Fields(systemFolders), readRights, true},
		{strings.Fields(systemDevices), writeRights, true},
		{strings.Fields(nameServices), readRights | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX, true},
		{reach.ReadOnly, readRights, false},
		{reach.ReadWrite, writeRights, false},
	} {
		for _, path := range set.paths {
			if err := allow(fd, path, set.rights&handled.Handled_access_fs); err != nil && !set.optional {
				closeAll(rules)
				return nil, fmt.Errorf("cannot let the sandbox reach %s: %w", path, err)
			}
		}
	}
	return rules, nil
}

// allow adds a rule for a path and all that lies under it.
func allow(rules uintptr, path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// restrictThread puts the calling thread, and whatever it forks, under the rules for good.
func restrictThread(rules uintptr) error {
	// This thread shares memory with free ones, and for a moment lives in the server's sandbox.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// Root keeps its say over the files within reach. Its other powers lead around Landlock: with
	// CAP_PERFMON, for one, it reads any process's environment.
	const harmless = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID | 1<<unix.CAP_NET_BIND_SERVICE
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	held = [2]unix.CapUserData{{Effective: held[0].Effective & harmless, Permitted: held[0].Permitted & harmless}}
	if err := unix.Capset(&header, &held[0]); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
