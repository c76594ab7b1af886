// Package door lets the proxy listen inside a sandbox that has no network.
//
// The sandbox's first program is our own. It opens ports on the sandbox's loopback, hands them to its starter
// over a Unix socket, and becomes the command. So no relay stays inside, and no byte is copied twice.
//
// It is not part of autobuild's library: its names may change in any release.
package door

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Where a sandbox shows our own program, the socket, and the C library that the program may need.
const (
	Program   = "/run/autobuild/door"
	Socket    = "/run/autobuild/socket"
	Libraries = "/run/autobuild/lib"
)

// exitFailed is the status with which container engines report a fault of their own.
const exitFailed = 125

// This is not in main, because any program that uses the library is its own door.
func init() {
	if len(os.Args) < 3 || os.Args[0] != Program {
		return
	}
	err := handOut(strings.Fields(os.Args[1]))
	if err == nil {
		err = syscall.Exec(os.Args[2], os.Args[2:], os.Environ())
	}
	//nolint:forbidigo // here it is a program of its own
	fmt.Fprintln(os.Stderr, "autobuild cannot open the sandbox's ports:", err)
	os.Exit(exitFailed)
}

// Args make Program open the addresses, and then run the program that follows them, which is named by its path.
func Args(addresses []string) []string { return []string{strings.Join(addresses, " ")} }

// handOut listens on each address, and sends the listeners through the socket.
func handOut(addresses []string) error {
	starter, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: Socket})
	if err != nil {
		return err
	}
	for _, address := range addresses {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		file, err := listener.(*net.TCPListener).File()
		if err != nil {
			return err
		}
		_, _, err = starter.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(file.Fd())), nil)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Door is the starter's side.
type Door struct {
	path     string
	listener *net.UnixListener
}

// Open makes the socket at path. Its folder is private, so the socket can be open to a container's user.
func Open(path string) (*Door, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	// A socket's path has at most 107 bytes.
	shortPath := fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(path))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: shortPath})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return &Door{path: path, listener: listener}, os.Chmod(path, 0o666)
}

// Receive waits for the sandbox to start, and gives use its listeners in the order of their addresses.
// The door closes before the command begins to matter: only the first program is heard.
func (d *Door) Receive(count int, use func(i int, listener net.Listener)) {
	conn, err := d.listener.AcceptUnix()
	d.Close()
	if err != nil {
		return
	}
	defer conn.Close()
	for i := range count {
		listener, err := receiveOne(conn)
		if err != nil { // the first program has failed, and has said why
			return
		}
		use(i, listener)
	}
}

func receiveOne(conn *net.UnixConn) (net.Listener, error) {
	const descriptorSize = 4
	control := make([]byte, syscall.CmsgSpace(descriptorSize))
	_, length, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) == 0 {
		return nil, errors.Join(err, net.ErrClosed)
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

// Close removes the socket.
func (d *Door) Close() {
	_ = d.listener.Close()
	_ = os.Remove(d.path) // it is gone already if the sandbox has started
}

// Loader is the program that loaded our C library, which lies beside it. It is "" if we are linked statically.
func Loader() string {
	maps, _ := os.ReadFile("/proc/self/maps") // without it, the image's own library is tried
	for path := range strings.FieldsSeq(string(maps)) {
		if strings.HasPrefix(filepath.Base(path), "ld-") && strings.Contains(path, ".so") {
			return path
		}
	}
	return ""
}
