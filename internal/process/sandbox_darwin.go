package process

import (
	"fmt"
	"os"
	"slices"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// baseProfile allows what every server needs. Services are named one by one, since some, such as
// the one that opens applications, would act outside the sandbox. As under Landlock, a server may
// learn that a file exists, which resolving any path requires.
const baseProfile = `(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata system-socket ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow ipc-posix-shm-read* (ipc-posix-name-prefix "apple."))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.system.logger") (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.dnssd.service") (global-name "com.apple.networkd")
  (global-name "com.apple.trustd") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
(allow file-read* file-map-executable
  (literal "/") (subpath "/bin") (subpath "/sbin") (subpath "/usr") (subpath "/nix/store")
  (subpath "/System/Library") (subpath "/System/Cryptexes") (subpath "/System/Volumes/Preboot/Cryptexes")
  (subpath "/Library/Apple") (subpath "/Library/Frameworks") (subpath "/Library/Java") (subpath "/Library/Developer/CommandLineTools")
  (subpath "/Applications/Xcode.app") (subpath "/private/etc") (subpath "/private/var/select")
  (subpath "/private/var/db/timezone") (subpath "/private/var/db/dyld") (literal "/private/var/run/resolv.conf"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom")
  (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read-data (literal (param "CWD")))
`

// canConfine refuses a system that has lost sandbox-exec.
func canConfine() error {
	if !isFile(sandboxExec) {
		return noSandbox("this system has no " + sandboxExec)
	}
	return nil
}

// enforce wraps the command in sandbox-exec. Paths are parameters, so none can change the profile.
// The working folder's names can be listed, since getcwd opens it.
func enforce(reach Sandbox, o *orders) (*os.File, error) {
	profile, argv := baseProfile, []string{sandboxExec, "-D", "CWD=" + realPath(o.dir)}
	for i, path := range slices.Concat(reach.ReadWrite, reach.ReadOnly) {
		operations := "file-read* file-map-executable"
		if i < len(reach.ReadWrite) {
			operations += " file-write* network-bind network-inbound network-outbound"
		}
		profile += fmt.Sprintf("(allow %s (subpath (param \"P%d\")))\n", operations, i)
		argv = append(argv, "-D", fmt.Sprintf("P%d=%s", i, path))
	}
	o.program, o.argv = sandboxExec, slices.Concat(argv, []string{"-p", profile}, o.argv)
	return nil, nil
}
