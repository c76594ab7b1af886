package doctor

import (
	"context"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/scaffold/detect"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// kind is what sort of thing a difference is. It is also how a message says so.
type kind string

const (
	ignoredFile kind = "ignored"
	madeFolder  kind = "ignored, and made by a tool"
	untracked   kind = "untracked"
	secretFile  kind = "untracked, and likely to hold secrets"
	emptyFolder kind = "an empty folder"
	uncommitted kind = "uncommitted changes"
	deleted     kind = "an uncommitted deletion"
	variable    kind = "a variable"
	secretValue kind = "a secret variable"
)

// difference is something that a command has in the user's checkout, and lacks in a worktree.
type difference struct {
	kind  kind
	name  string
	entry string // of sandbox_env, for a variable
}

func (d difference) isVariable() bool { return d.entry != "" }

func (d difference) isNamedIn(f *worktree.Failure) bool {
	word := regexp.QuoteMeta(strings.ToValidUTF8(path.Base(d.name), "?"))
	return regexp.MustCompile(`(^|\W)` + word + `($|\W)`).MatchString(f.Command + "\n" + f.Output)
}

const (
	// mostCopied bounds the bytes of the checkout that a trial copies.
	mostCopied = 2 << 30
	// secretFiles are those that nobody should be told to commit.
	secretFiles = "*.env .env.local .env.*.local .env.dev* .env.prod* .envrc *.pem *.key *secret* *credential*"
	// standIn takes the place of a secret, which no trial gets unless the settings pass it.
	standIn = "autobuild-stand-in-value"
	// machineVariables describe the machine or the shell, and would mislead a command in a sandbox.
	machineVariables = "_ PWD OLDPWD SHLVL HOME PATH TMPDIR TMP TEMP DISPLAY XDG_* LD_* DYLD_* GIT_* SSH_* DBUS_* " +
		"*_proxy *_PROXY AUTOBUILD_*"
	// toolVariables are read by tools, so a project may need them and never name them.
	toolVariables = "NODE_* PYTHON* PYTEST_* DJANGO_* RAILS_* CGO_* RUSTFLAGS JAVA_TOOL_OPTIONS PG*"
)

// differences lists the variables and the files that could be added to a worktree. What cannot be read is left out.
func (r *rehearsal) differences(ctx context.Context) []difference {
	all := r.withheldVariables(ctx)
	extras, _ := r.p.Pool.Extras(ctx, r.base.Base)
	free, _ := r.p.Pool.FreeSpace()
	room := int64(min(mostCopied, free/2))
	for _, isMade := range []bool{false, true} { // the large ones come last
		for _, extra := range extras {
			if extra.Made != isMade {
				continue
			}
			size, fits := r.p.Pool.CopySize(extra.Path, room)
			if fits || extra.Deleted {
				room -= size
				all = append(all, difference{kind: kindOf(extra), name: extra.Path})
			}
		}
	}
	return all
}

func kindOf(extra worktree.Extra) kind {
	switch {
	case extra.Deleted:
		return deleted
	case extra.Made:
		return madeFolder
	case extra.Ignored:
		return ignoredFile
	case extra.Empty:
		return emptyFolder
	case extra.Untracked && text.Matches(secretFiles, path.Base(extra.Path)):
		return secretFile
	case extra.Untracked:
		return untracked
	}
	return uncommitted
}

// withheldVariables lists those of our own that a check does not get, and that the project may read.
func (r *rehearsal) withheldVariables(ctx context.Context) (withheld []difference) {
	given := r.givenVariables(ctx)
	commands := strings.Join(slices.Concat(r.p.Config.Setup, r.p.Config.Services, reaper.Commands(r.p.Config)), " ")
	var names []string
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name != "" && !slices.Contains(given, name) && !text.Matches(machineVariables, name) {
			names = append(names, name)
		}
	}
	inBase := r.wordsInBase(ctx, names)
	for _, name := range names {
		isNamed := slices.Contains(inBase, name) || strings.Contains(commands, name)
		value := os.Getenv(name)
		switch {
		case !isNamed && !text.Matches(toolVariables, name):
		case text.IsSecretName(name) || text.Redact(value) != value || holdsLogin().MatchString(value):
			withheld = append(withheld, difference{secretValue, name, name + "=" + standIn})
		default:
			withheld = append(withheld, difference{variable, name, name})
		}
	}
	return withheld
}

var holdsLogin = text.Pattern(`://[^/\s]*@`)

// givenVariables names those that a check gets.
func (r *rehearsal) givenVariables(ctx context.Context) (names []string) {
	env := slices.Concat(worktree.Environ(), r.p.Config.SandboxEnv)
	if box := r.p.Pool.Sandbox(); box.On() {
		printed, _ := box.Try(ctx, sandbox.Spec{}, "env") // another check says why a sandbox cannot start
		env = strings.Split(printed, "\n")
	}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return names
}

// wordsInBase lists those of the words that base's files hold.
func (r *rehearsal) wordsInBase(ctx context.Context, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	patterns := strings.NewReader(strings.Join(words, "\n") + "\n")
	found, _ := r.p.Repo.Feed(ctx, patterns, // it fails if it finds none
		"grep", "--no-color", "--no-line-number", "--no-column", "-hoIwF", "-f", "-", r.base.Base, "--")
	return strings.Fields(found)
}

// describe names differences in a sentence.
func describe(all []difference) string {
	var names []string
	for _, d := range all {
		names = append(names, d.name+" ("+string(d.kind)+")")
	}
	return text.List(names)
}

// supply says how to give every worktree these things.
func (r *rehearsal) supply(needed []difference) string {
	c := r.p.Config
	names := map[kind][]string{}
	for _, d := range needed {
		names[d.kind] = append(names[d.kind], d.name)
	}
	var fixes []string
	toCommit := slices.Concat(names[untracked], names[uncommitted], names[deleted])
	if len(toCommit) > 0 {
		fixes = append(fixes, "commit "+text.List(toCommit))
	}
	for _, folder := range names[emptyFolder] {
		fixes = append(fixes, "commit a file such as .gitkeep in "+folder)
	}
	if len(names[secretFile]) > 0 {
		fixes = append(fixes, "add "+text.List(names[secretFile])+" to .gitignore")
	}
	if files := slices.Concat(names[ignoredFile], names[secretFile]); len(files) > 0 {
		fixes = append(fixes, "set "+r.copyLine(files))
	}
	if folders := names[madeFolder]; len(folders) > 0 {
		fixes = append(fixes, r.setupAdvice(folders)+", or else set "+r.copyLine(folders))
	}
	if variables := slices.Concat(names[variable], names[secretValue]); len(variables) > 0 {
		fixes = append(fixes, addToList("sandbox_env", c.SandboxEnv, variables))
	}
	return strings.Join(fixes, "; ")
}

func (r *rehearsal) copyLine(names []string) string {
	patterns := slices.Clone(r.p.Config.Copy)
	for _, name := range names {
		patterns = append(patterns, worktree.CopyPattern(name))
	}
	return listLine("copy", patterns)
}

func (r *rehearsal) setupAdvice(folders []string) string {
	installs := detect.Setup(r.p.Repo.Dir)
	if len(r.p.Config.Setup) == 0 && len(installs) > 0 {
		return "set " + listLine("setup", installs)
	}
	return "add the command that makes " + text.List(folders) + " under setup: in " + config.Path
}

// addToList says how to add to a setting whose present entries may hold secrets, and so are not shown.
func addToList(key string, present, more []string) string {
	if len(present) > 0 {
		return "add to " + listLine(key, more)
	}
	return "set " + listLine(key, more)
}

var plainEntry = text.Pattern(`^[\w./][\w./ =-]*$`)

// listLine is the line of the settings that gives a key these entries.
func listLine(key string, entries []string) string {
	var quoted []string
	for _, entry := range entries {
		if !plainEntry().MatchString(entry) {
			entry = strconv.Quote(entry)
		}
		quoted = append(quoted, entry)
	}
	return key + ": [" + strings.Join(quoted, ", ") + "]"
}
