package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// listening matches the processes' sockets with the kernel's tables. What cannot be read has no ports.
func listening(pids []int) (ports []int) {
	const localAddress, state, inode = 1, 3, 9 // columns
	const listens = "0A"
	open := map[string]bool{}
	for _, pid := range pids {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			open[target] = true
		}
	}
	for _, file := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		sockets, _ := os.ReadFile(file)
		for line := range strings.Lines(string(sockets)) {
			fields := strings.Fields(line)
			if len(fields) > inode && fields[state] == listens && open["socket:["+fields[inode]+"]"] {
				_, digits, _ := strings.Cut(fields[localAddress], ":")
				port, _ := strconv.ParseUint(digits, 16, 16)
				ports = append(ports, int(port))
			}
		}
	}
	return ports
}
