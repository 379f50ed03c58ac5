//go:build !linux

package disk

// AdviseHuge reports that this system takes no advice on huge pages.
func AdviseHuge([]byte) bool { return false }
