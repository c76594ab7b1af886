package worktree

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
)

// A filter that works for the user may miss something in the sandbox. Git would go on without it, and store what it
// was to strip or encrypt. So there each filter is required.

var filterCommands = []string{"filter.*.clean", "filter.*.smudge", "filter.*.process"}

// filterFailed starts the message for a filter that fails in the sandbox.
const filterFailed = "your git filter "

// SandboxAdvice ends the message for a command of the user's that has failed in the sandbox.
const SandboxAdvice = "it ran in the sandbox, so if it misses a file or a program, show it that with sandbox_mounts"

// filterName is NAME in filter.NAME.clean.
func filterName(key string) string {
	return strings.TrimSuffix(strings.TrimPrefix(key, "filter."), filepath.Ext(key))
}

// filtersWhere lists the filters that have a command of some kind.
func filtersWhere(settings []git.Setting, isOfKind func(command string) bool) []string {
	last := map[string]string{}
	for _, s := range settings {
		if hasKey(s, filterCommands) {
			last[s.Key] = s.Value
		}
	}
	names := map[string]bool{}
	for key, command := range last {
		if command != "" && isOfKind(command) {
			names[filterName(key)] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// confinedFilters lists the filters that our own git runs in the sandbox.
func (p *Pool) confinedFilters(settings []git.Setting) []string {
	return filtersWhere(settings, func(command string) bool { return !isTrusted(command, p.Repo().Dir) })
}

// requiring returns the settings that make some filters required. Such a filter must have both sides.
func requiring(names []string, settings []git.Setting) (added []git.Setting) {
	values := map[string]string{}
	for _, s := range settings {
		values[s.Key] = s.Value
	}
	for _, name := range names {
		prefix := "filter." + name + "."
		added = append(added, git.Setting{Key: prefix + "required", Value: "true"})
		for _, side := range []string{"clean", "smudge"} {
			if values[prefix+side] == "" && values[prefix+"process"] == "" {
				added = append(added, git.Setting{Key: prefix + side, Value: "cat"})
			}
		}
	}
	return added
}

// filterError is the one line that ServeConfined prints for a filter.
func filterError(key string, err error) error {
	said := err.Error()
	if e, ok := errors.AsType[*proc.Error](err); ok { // its name is the sandbox's
		said = strings.TrimPrefix(said, e.Name+": ")
	}
	said = text.Line(text.Tail(text.Redact(said), 300))
	return errors.New(filterFailed + filterName(key) + " fails (" + said + "); " + SandboxAdvice)
}

// FilterFailure picks that line out of what git has said around it. It is "" if there is none.
func FilterFailure(said string) string {
	_, rest, found := strings.Cut(said, filterFailed)
	if !found {
		return ""
	}
	line, _, _ := strings.Cut(rest, "\n")
	return filterFailed + line
}

// TryFilters fails if one of the filters that a commit uses cannot work in the sandbox.
func (p *Pool) TryFilters(ctx context.Context, commit string) error {
	settings, err := p.gitSettings(ctx)
	if err != nil || !p.Sandbox().On() {
		return err
	}
	used, err := p.usedFilters(ctx, settings, commit)
	if len(used) == 0 || err != nil {
		return err
	}
	slot, err := p.Take(ForCheck, proc.NewOwner())
	if err != nil {
		return err
	}
	defer slot.Release()
	if err := slot.Checkout(ctx, commit, ""); err != nil {
		return err
	}
	for _, name := range used {
		if slot.tryFilter(ctx, name) == nil {
			continue
		}
		if _, err := slot.Prepare(ctx, io.Discard); err != nil { // it may need what setup installs
			return err
		}
		if err := slot.tryFilter(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// usedFilters lists the confined filters that an attribute names. The user may have others for other repositories.
func (p *Pool) usedFilters(ctx context.Context, settings *gitSettings, commit string) ([]string, error) {
	names := p.confinedFilters(settings.all)
	if len(names) == 0 {
		return nil, nil
	}
	const inAnyFolder = ":(glob)**/.gitattributes"
	tracked, err := p.Repo().Run(ctx, "grep", "-h", "--no-line-number", "filter=", commit, "--", inAnyFolder)
	if err != nil && proc.ExitCode(err) != 1 { // that is for no match
		return nil, err
	}
	attributes := readText(settings.attributes) + "\n" + readText(p.Repo().Path(attributesFile)) + "\n" + tracked
	var words []string
	for line := range strings.Lines(attributes) {
		if !strings.HasPrefix(line, "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(words, "filter="+name) }), nil
}

// tryFilter cleans a blank file. A filter may well reject that, so only a complaint of something missing counts.
func (s *Slot) tryFilter(ctx context.Context, name string) error {
	const blank = "autobuild-trial"
	attributes := filepath.Join(s.Git.GitDir, blank) // tidy removes it
	if err := os.WriteFile(attributes, []byte(blank+" filter="+name+"\n"), 0o666); err != nil {
		return err
	}
	at := s.Git.WithSetting("core.attributesFile", attributes)
	_, err := at.Feed(ctx, strings.NewReader("\n"), "hash-object", "--stdin", "--path="+blank)
	if err == nil || strings.Contains(err.Error(), blank) || !missesSomething(err.Error()) {
		return nil //nolint:nilerr // a real file will tell
	}
	return err
}

func missesSomething(said string) bool {
	signs := []string{
		"no such file", "not found", "no module", "cannot find", "cannot open", "can't open", "does not exist",
		"permission denied", "read-only file system",
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(strings.ToLower(said), sign) })
}
