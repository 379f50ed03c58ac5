package disk

import "syscall"

// AdviseHuge asks for huge pages under memory that is yet to be touched, and reports whether the system listened.
func AdviseHuge(memory []byte) bool { return syscall.Madvise(memory, syscall.MADV_HUGEPAGE) == nil }
