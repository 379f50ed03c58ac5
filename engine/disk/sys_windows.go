package disk

import (
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// copyOwner gives a new file the access rules of the old one, where those are not just the folder's.
func copyOwner(to *os.File, from *File) error {
	want, have := accessRules(from.Real), accessRules(to.Name())
	if want == nil || have == nil || want.String() == have.String() {
		return nil
	}
	rules, _, err := want.DACL()
	if err != nil {
		return err
	}
	var inheritance windows.SECURITY_INFORMATION = windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	if control, _, _ := want.Control(); control&windows.SE_DACL_PROTECTED != 0 {
		inheritance = windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(to.Name(), windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|inheritance, nil, nil, rules, nil)
}

// accessRules returns nil where the volume keeps none.
func accessRules(path string) *windows.SECURITY_DESCRIPTOR {
	descriptor, _ := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	return descriptor
}

func soleName(fs.FileInfo) bool { return false }

func isMountPoint(error) bool { return false }

// rename tries for half a second, since it fails while a scanner or a client has the file open.
func rename(from, to string) (err error) {
	for range 20 {
		if err = os.Rename(from, to); err == nil {
			break
		}
		time.Sleep(25 * time.Millisecond)
	}
	return err
}
