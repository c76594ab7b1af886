package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox/services"
)

const (
	// serviceFolders are in /tmp, because root's PostgreSQL runs as a user who cannot enter root's home.
	serviceFolders = "/tmp/autobuild-services-"
	// servicesProgram is where a sandbox shows our own program.
	servicesProgram = "/run/autobuild/services"
	// longestStart bounds the wait for one service.
	longestStart = 2 * time.Minute
)

// Services are servers that run beside a command. Each command that is given the same value starts them on the data
// that the one before it left. A nil value is none.
type Services struct {
	List     services.List
	envFiles []string
	folder   string // the first command makes it
	password string
}

// NewServices makes nothing yet. envFiles are the project's .env files, from the commands' folder.
func NewServices(list services.List, owner proc.Owner, envFiles []string) *Services {
	if len(list) == 0 {
		return nil
	}
	folder := serviceFolders + string(owner) + "-" + rand.Text()[:8]
	return &Services{List: list, envFiles: envFiles, folder: folder, password: rand.Text()}
}

// Close removes their data. If some of it stays, that is a temporary folder.
func (s *Services) Close() {
	if s != nil {
		_ = RemoveAll(s.folder)
	}
}

// RemoveServiceData is Close for an owner that died, once its processes have ended.
func RemoveServiceData(owner proc.Owner) { removeFolders(serviceFolders, owner) }

func (s *Services) data() string { return filepath.Join(s.folder, "data") }

// users is a container's /etc/passwd. PostgreSQL needs a name for its user, which Docker does not give one.
func (s *Services) users() string { return filepath.Join(s.folder, "passwd") }

// open makes the folders, which others may pass through and not read.
func (s *Services) open() error {
	if s == nil || exists(s.data()) {
		return nil
	}
	uid, gid := containerUser()
	users := fmt.Sprintf("root:x:0:0::/root:/bin/sh\nautobuild:x:%d:%d::%s:/bin/sh\n", uid, gid, home())
	return errors.Join(
		os.MkdirAll(s.data(), 0o700),
		os.WriteFile(s.users(), []byte(users), 0o644),
		os.Chmod(s.users(), 0o644), // whatever the umask
		os.Chmod(s.data(), 0o711),
		os.Chmod(s.folder, 0o711),
	)
}

// sharesLoopback reports whether a command's ports are the machine's own.
func (s Sandbox) sharesLoopback() bool { return !s.On() || runtime.GOOS != "linux" }

// checkCanServe fails where no server could listen.
func (s Sandbox) checkCanServe() error {
	canListen := !s.sharesLoopback() || opensNetwork(s.Config) && s.Config.SandboxCheckNetwork
	switch {
	case s.inVirtualMachine():
		return errors.New("services cannot run in a container on this system: use sandbox: srt")
	case s.Config.Sandbox == config.SRT && !canListen:
		return errors.New(`on this system, services need sandbox_allow_hosts: ["*"] and sandbox_check_network: true`)
	}
	return nil
}

// serviceOrders is the variable that tells our program inside what to start, if anything.
func (c *Command) serviceOrders() []string {
	s := c.spec.Services
	if s == nil {
		return nil
	}
	orders := services.Orders{Services: s.List, Data: s.data(), EnvFiles: s.envFiles, Patience: longestStart}
	if limit := time.Duration(c.box.Config.CheckTimeoutSeconds) * time.Second; limit > 0 {
		orders.Patience = min(longestStart, limit/2) // or the check would be blamed for hanging
	}
	if c.box.sharesLoopback() {
		orders.Password = s.password
	}
	return []string{orders.Variable()}
}

// withServices puts the program that starts the services before the command, and adds the mounts that it needs.
func (c *Command) withServices() ([]string, error) {
	s := c.spec.Services
	if s == nil {
		return c.Argv, nil
	}
	self, err := os.Executable()
	if err := errors.Join(err, c.box.checkCanServe()); err != nil {
		return nil, err
	}
	first := []string{self}
	if c.box.CanMount() {
		first = c.showSelf(self, servicesProgram)
	}
	if c.box.On() {
		c.mounts = append(c.mounts, Mount{Host: s.data(), At: s.data(), Writable: true})
	}
	if c.box.InContainer() {
		c.mounts = append(c.mounts, Mount{Host: s.users(), At: "/etc/passwd"})
	}
	return append(append(first, services.Word), c.Argv...), nil
}

// ServiceError says why a service cannot start. Like a sandbox that cannot, it is no command's fault.
type ServiceError struct{ Message string }

func (e ServiceError) Error() string { return e.Message }

// Is makes it an ErrCannotStart.
func (ServiceError) Is(target error) bool { return target == ErrCannotStart }

// TryServices starts and ends the services of the command that wrap makes of argv, which does nothing.
func TryServices(ctx context.Context, wrap func(argv []string) (*Command, error)) error {
	c, err := wrap([]string{"true"})
	if err != nil {
		return err
	}
	defer c.spec.Services.Close()
	err = c.Run(ctx)
	if exit, ok := errors.AsType[*proc.Error](err); ok {
		return ServiceError{text.Redact(text.Line(exit.Stderr))}
	}
	return err
}
