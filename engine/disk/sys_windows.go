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
	name, err := windows.UTF16PtrFromString(to.Name())
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, windows.WRITE_DAC|windows.READ_CONTROL, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	// Unlike SetNamedSecurityInfo, this adds nothing from the folder.
	return windows.SetKernelObjectSecurity(handle, windows.DACL_SECURITY_INFORMATION, want)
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
