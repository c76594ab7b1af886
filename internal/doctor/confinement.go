package doctor

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox"
	"autobuild/session/sandbox/proxy"
	"autobuild/session/worktree"
)

// No trial is given the user's secrets, local services or other files. So these count as the cause of a failure
// only if it asks for one by name, and the user has it.

var (
	saysMissing   = text.Pattern(`(?i)no such file|not found|ENOENT|cannot (open|find)|does not exist`)
	saysRefused   = text.Pattern(`(?i)refused|max retries|connect call failed|(to|not|n't) connect`)
	localPort     = text.Pattern(`(?:localhost|127\.0\.0\.1|::1)(?:\]?:|', |\W+port[ =])(\d{2,5})\b`)
	outsidePath   = text.Pattern(`(?:^|[\s"'=(\x60])((?:~|\$HOME|\.\.)?/[^\s"':;,()\x60]+)`)
	missingByName = text.Pattern(`(?m)([\w.+-]+): (?:command )?not found$`)
)

// blameConfinement finds a failure that asks for something that the user has, and that no worktree can reach.
func (r *rehearsal) blameConfinement(ctx context.Context, clean, likeCheckout trial, all []difference) *cause {
	for _, f := range clean.failures() {
		output := f.Output
		for _, other := range likeCheckout.failures() { // it may have got further
			if other.Command == f.Command {
				output += "\n" + other.Output
			}
		}
		c := r.hiddenService(complaints(f.Command, output, saysRefused()))
		if c == nil {
			c = r.hiddenFile(ctx, f.Command, complaints(f.Command, output, saysMissing()))
		}
		if c == nil {
			c = r.withheldSecret(f, all)
		}
		if c != nil {
			c.failure = f
			return c
		}
	}
	return nil
}

// complaints are the lines of output that show a sign. If a command printed nothing, its own text must tell.
func complaints(command, output string, sign *regexp.Regexp) string {
	output = strings.ReplaceAll(output, "$ "+command, "") // a log repeats the command
	if strings.TrimSpace(output) == "" {
		return command
	}
	isOther := func(line string) bool { return !sign.MatchString(line) }
	return strings.Join(slices.DeleteFunc(strings.Split(output, "\n"), isOther), "\n")
}

// hiddenService finds a port that a command could not reach, and on which something listens outside the sandbox.
func (r *rehearsal) hiddenService(complaints string) *cause {
	allowed := r.p.Config.SandboxAllowHosts
	if !r.p.Pool.Sandbox().On() {
		return nil
	}
	for _, match := range localPort().FindAllStringSubmatch(complaints, -1) {
		port := match[1]
		allowsIt := func(entry string) bool { return strings.HasSuffix(":"+entry, ":"+port) }
		if !slices.ContainsFunc(allowed, allowsIt) && isTaken(port) {
			return &cause{
				why: ": it needs port " + port + " of this machine, which the sandbox hides",
				fix: "start that service under services:, or set " + proxy.AllowLine(allowed, []string{port}),
			}
		}
	}
	return nil
}

// isTaken reports whether something listens on a local port. It connects to nothing.
func isTaken(port string) bool {
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err == nil {
		_ = listener.Close() // it has served nobody
	}
	return errors.Is(err, syscall.EADDRINUSE)
}

// hiddenFile finds a file or a program that a command missed, and that is there for the checkout.
func (r *rehearsal) hiddenFile(ctx context.Context, command, complaints string) *cause {
	box := r.p.Pool.Sandbox()
	for _, name := range outsidePaths(complaints) {
		if strings.HasPrefix(name, "../") && git.Exists(r.p.Path(name)) && !strings.Contains(command, "cd ") {
			return &cause{
				why: ": it needs " + name + ", which lies beside your checkout, and beside no worktree",
				fix: "have setup fetch it, or name it by its full path",
			}
		}
		if !box.On() || !isUsersOwn(r.p.Repo.Dir, name) {
			continue
		}
		if _, err := box.Try(ctx, sandbox.Spec{}, "test", "-e", name); proc.ExitCode(err) != 1 {
			continue
		}
		c := r.p.Config
		return &cause{
			why: ": it needs " + name + ", which the sandbox hides",
			fix: addToList("sandbox_mounts", c.SandboxMounts, []string{name + ":" + name}) + " and " +
				addToList("sandbox_mount_roots", c.SandboxMountRoots, []string{filepath.Dir(name)}),
		}
	}
	for _, match := range missingByName().FindAllStringSubmatch(complaints, -1) {
		found, err := proc.LookPath(match[1])
		if err == nil && box.InContainer() {
			return &cause{
				why: ": it needs " + match[1] + ", which you have at " + found + " and the sandbox's image lacks",
				fix: "install it with setup: or sandbox_dockerfile:, or choose another sandbox_image:",
			}
		}
	}
	return nil
}

// outsidePaths lists the first paths in a text that may lead out of a worktree.
func outsidePaths(text string) (names []string) {
	home := strings.NewReplacer("~/", os.Getenv("HOME")+"/", "$HOME/", os.Getenv("HOME")+"/")
	const most = 20
	for _, match := range outsidePath().FindAllStringSubmatch(text, most) {
		names = append(names, filepath.Clean(home.Replace(match[1])))
	}
	return names
}

// isUsersOwn reports whether a path exists, and is neither the project's nor autobuild's.
func isUsersOwn(checkout, name string) bool {
	state, err := sandbox.StateDir()
	isOurs := sandbox.Within(name, checkout) || sandbox.Within(checkout, name) || sandbox.Within(name, state)
	return err == nil && filepath.IsAbs(name) && git.Exists(name) && !isOurs
}

// withheldSecret finds a secret variable that a failure names. A stand-in for its value may not have served.
func (r *rehearsal) withheldSecret(f *worktree.Failure, all []difference) *cause {
	for _, d := range all {
		if d.kind == secretValue && d.isNamedIn(f) {
			return &cause{
				why: ": it names " + d.name + ", which is set in your shell and withheld from checks",
				fix: r.supply([]difference{d}) + ", or unset it if the checks do not need it",
			}
		}
	}
	return nil
}
