package sdk

import "os"

// awaitExit returns once the process has ended.
func awaitExit(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		_, _ = process.Wait()
	}
}
