package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"autobuild/internal/proc"
)

// The oldest git that has all that autobuild uses.
const oldestMajor, oldestMinor = 2, 39

// TooOldError means that the git on PATH lacks commands that autobuild uses.
type TooOldError struct {
	Version string // as git gives it
}

func (e TooOldError) Error() string {
	return fmt.Sprintf("%s is too old; install git %d.%d or later", e.Version, oldestMajor, oldestMinor)
}

// Version is what git says of its version. The error is a TooOldError if that will not do.
func Version(ctx context.Context) (string, error) {
	out, err := proc.Output(ctx, proc.Cmd{Argv: []string{"git", "version"}, Env: baseEnv()})
	if err != nil {
		return "", err
	}
	version := strings.TrimSpace(string(out))
	if tooOld(version) {
		return version, TooOldError{version}
	}
	return version, nil
}

func tooOld(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	if err != nil {
		return false
	}
	return major < oldestMajor || major == oldestMajor && minor < oldestMinor
}

// blameVersion is a TooOldError if git is too old, and else err.
func blameVersion(ctx context.Context, err error) error {
	_, versionErr := Version(ctx)
	if errors.As(versionErr, &TooOldError{}) {
		return versionErr
	}
	return err
}

// explainUsage replaces the usage text that an old git prints for an option that it lacks.
// The version is asked for only then, which saves every command a process start.
func explainUsage(ctx context.Context, err error) error {
	const exitUsage = 129
	if proc.ExitCode(err) != exitUsage {
		return err
	}
	return blameVersion(ctx, err)
}
