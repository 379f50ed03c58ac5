package disk

import (
	"io/fs"
	"os"
	"time"
)

// A new file takes its access rules from its folder.
func copyOwner(*os.File, fs.FileInfo) error { return nil }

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
