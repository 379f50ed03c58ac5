package main

import _ "unsafe" // For linkname.

// Wine 8 lacks the call with which os.RemoveAll deletes, and says so in a way that Go does not expect.
// The builds for Wine get this file, which has Go delete as it does on a FAT volume.
//
//go:linkname deleteAsOnFAT internal/syscall/windows.TestDeleteatFallback
var deleteAsOnFAT bool

func init() { deleteAsOnFAT = true }
