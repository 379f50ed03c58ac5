package idle

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"golang.org/x/sys/unix"
)

// Trim lets go of the pages of the program's code. Most were mapped only for its start, or beside
// one that was; they stay in the system's cache, and those that are needed come back one by one.
func Trim() {
	maps, _ := os.ReadFile("/proc/self/maps")
	here := reflect.ValueOf(strings.Cut).Pointer()
	for line := range strings.Lines(string(maps)) {
		var from, to, offset, inode uintptr
		var access, device string
		// Only what a file backs can be read again.
		if _, err := fmt.Sscanf(line, "%x-%x %s %x %s %d", &from, &to, &access, &offset, &device, &inode); err == nil && from <= here && here < to && access == "r-xp" && inode != 0 {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED)
		}
	}
}
