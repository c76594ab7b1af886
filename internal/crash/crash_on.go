//go:build crashpoints

package crash

import (
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Point acts if the folder $AUTOBUILD_CRASH_DIR holds a file named after the
// point. It renames that file to NAME.hit, so it acts once, and then kills this
// process. If the file says "wait", it waits instead, for the test to do the killing.
func Point(name string) {
	dir := os.Getenv("AUTOBUILD_CRASH_DIR")
	if dir == "" {
		return
	}
	path := filepath.Join(dir, name)
	mode, err := os.ReadFile(path)
	if err != nil {
		return
	}
	if err := os.Rename(path, path+".hit"); err != nil {
		return // another process has taken it
	}
	if string(mode) != "wait" {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	time.Sleep(time.Hour)
}
