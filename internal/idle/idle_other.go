//go:build !linux

package idle

// Trim does nothing here.
func Trim() {}
