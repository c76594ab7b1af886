package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/shlex"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox"
)

// ConfinedCommand is the argument with which git starts the binary in place of a filter or merge driver.
const ConfinedCommand = "internal-confined"

// confinedVariable holds a confinedJob. Its name keeps it out of the sandbox, which lets in AUTOBUILD_*.
const confinedVariable = "GIT_CONFINED_BY_AUTOBUILD"

// confinedJob is what that process must know.
type confinedJob struct {
	Repo     git.Location
	Config   config.Config
	Commands map[string]string // the user's own, by their keys
}

// mergeFiles are the placeholders that name the files of a merge driver. It leaves its result in A.
var mergeFiles = []string{"O", "A", "B"}

// ServeConfined runs a filter or merge driver in the sandbox, with the streams of a command that is otherwise empty.
// args are its key in git's settings, and then LETTER=VALUE for each placeholder.
func ServeConfined(ctx context.Context, args []string, streams proc.Cmd) error {
	var job confinedJob
	if err := json.Unmarshal([]byte(os.Getenv(confinedVariable)), &job); err != nil || len(args) == 0 {
		return errors.New(ConfinedCommand + " is only for autobuild's own git to run")
	}
	key, values := args[0], map[string]string{}
	for _, arg := range args[1:] {
		letter, value, _ := strings.Cut(arg, "=")
		values[letter] = value
	}
	if err := os.Unsetenv("GIT_CONFIG_PARAMETERS"); err != nil { // it has our settings in place of the user's
		return err
	}
	kind, err := sandbox.Choose(ctx, job.Config) // a command such as status has not
	if err != nil {
		return fmt.Errorf("your %s needs a sandbox: %w", key, err)
	}
	job.Config.Sandbox = kind
	if !job.Config.Sandboxed() {
		streams.Argv = []string{"sh", "-c", fillPlaceholders(job.Commands[key], values)}
		return proc.Run(ctx, streams)
	}
	repo := git.Open(job.Repo)
	defer repo.Close()
	pool, err := NewPool(store.Store{Repo: repo}, job.Config)
	if err != nil {
		return err
	}
	slot, dir := pool.currentSlot()
	if slot == nil { // git is in the user's checkout, whose ignored files no sandbox may see
		slot, err = pool.Take(ForCheck, proc.NewOwner())
		if err != nil {
			return err
		}
		defer slot.Release()
		if err := slot.copyCheckout(ctx, strings.HasPrefix(key, "merge.")); err != nil {
			return err
		}
		dir = slot.Git.Dir
	}
	streams.Dir = dir
	isFilter := strings.HasPrefix(key, "filter.")
	if isFilter {
		streams.Stderr = nil // so that the error holds it
	}
	err = slot.runConfined(ctx, job.Commands[key], values, streams)
	switch {
	case err == nil:
		return nil
	case isFilter:
		return filterError(key, err)
	}
	return fmt.Errorf("your %s fails (%w); %s", key, err, SandboxAdvice)
}

// currentSlot is the slot in which this process runs, if it does, and the working directory. Another process holds it.
func (p *Pool) currentSlot() (slot *Slot, dir string) {
	here, _ := os.Getwd() // with none, it is in no slot
	rest, inPool := strings.CutPrefix(sandbox.Resolve(here), filepath.Join(sandbox.Resolve(p.dir), slotPrefix))
	number, below, _ := strings.Cut(rest, "/")
	n, err := strconv.Atoi(number)
	if !inPool || err != nil {
		return nil, ""
	}
	slot = p.slot(n, nil, proc.NewOwner())
	return slot, filepath.Join(slot.Git.Dir, below)
}

// copyCheckout gives the worktree the commit that the user has checked out.
func (s *Slot) copyCheckout(ctx context.Context, withSetup bool) error {
	head, err := s.repo().Resolve("HEAD")
	if err != nil {
		return err
	}
	err = s.Checkout(ctx, head, "")
	if err == nil && withSetup {
		_, err = s.Prepare(ctx, io.Discard) // if setup fails, the checks will say so
	}
	return err
}

// runConfined runs a command of git's in the worktree. That is read-only, since our own git is at work in it.
// For the same reason the command gets a git directory of its own.
func (s *Slot) runConfined(ctx context.Context, command string, values map[string]string, cmd proc.Cmd) error {
	gitDir, err := os.MkdirTemp(s.Git.GitDir, "confined-") // after a kill, tidy removes it
	if err != nil {
		return err
	}
	defer func() { _ = RemoveAll(gitDir) }()
	if err := s.fillPrivate(ctx, gitDir); err != nil {
		return err
	}
	// A container's user owns only what it may write, and git refuses the work tree of another.
	cmd.Env = append(Environ(), "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*")
	shownAt := ".git"
	if s.pool.Sandbox().CanMount() {
		if err := os.MkdirAll(s.dotGit(), 0o777); err != nil {
			return err
		}
	} else {
		shownAt = gitDir
		cmd.Env = append(cmd.Env, "GIT_DIR="+gitDir)
	}
	resultFile := values["A"]
	if err := lendMergeFiles(gitDir, shownAt, values); err != nil {
		return err
	}
	command, programs := s.showPrograms(command)
	spec := sandbox.Spec{
		Name:     "git",
		Owner:    proc.NewOwner(),
		Cache:    s.pool.cache(s.use()),
		Network:  sandbox.NetworkNone,
		Readable: append(programs, s.Git.Dir),
		Mounts:   s.gitMounts(gitDir),
	}
	cmd.Argv = []string{"sh", "-c", fillPlaceholders(command, values)}
	confined, err := s.pool.Sandbox().Wrap(spec, cmd)
	if err != nil {
		return err
	}
	err = confined.Run(ctx)
	if resultFile != "" { // also after a failure, which is how a driver reports a conflict
		err = errors.Join(err, copyUntrusted(filepath.Join(gitDir, filepath.Base(values["A"])), resultFile))
	}
	return err
}

// lendMergeFiles copies the files of a merge into gitDir, and has values name the copies as they are shown.
func lendMergeFiles(gitDir, shownAt string, values map[string]string) error {
	for _, letter := range mergeFiles {
		if values[letter] == "" {
			continue
		}
		name := "merge_file_" + letter
		if err := copyUntrusted(values[letter], filepath.Join(gitDir, name)); err != nil {
			return err
		}
		values[letter] = filepath.Join(shownAt, name)
	}
	return nil
}

func copyUntrusted(from, to string) error {
	file, err := ReadLog(from)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o666)
}

// fillPlaceholders does to a command what git would have. With no values git would do nothing.
func fillPlaceholders(command string, values map[string]string) string {
	if len(values) == 0 {
		return command
	}
	pairs := []string{"%%", "%"}
	for letter, value := range values {
		pairs = append(pairs, "%"+letter, text.Quote(value))
	}
	return strings.NewReplacer(pairs...).Replace(command)
}

// showPrograms lets a command find the programs that it names by their full paths. One in the user's checkout
// becomes the worktree's, if that has it. The others are returned, for the sandbox to show.
func (s *Slot) showPrograms(command string) (changed string, programs []string) {
	words, _ := shlex.Split(command) // what the shell cannot read either, it will report
	for _, word := range words {
		file := strings.NewReplacer("~/", os.Getenv("HOME")+"/", "$HOME", os.Getenv("HOME")).Replace(word)
		name, inCheckout := strings.CutPrefix(file, s.repo().Dir+"/")
		inWorktree := filepath.Join(s.Git.Dir, name)
		switch {
		case inCheckout && git.Exists(inWorktree):
			command = strings.ReplaceAll(command, word, inWorktree)
		case isUsersProgram(file):
			programs = append(programs, file)
		}
	}
	return command, programs
}

// isUsersProgram reports whether a full path names a program or script that is not the system's.
func isUsersProgram(file string) bool {
	info, err := os.Lstat(file)
	isSystems := strings.HasPrefix(file, "/usr/") || strings.HasPrefix(file, "/bin/")
	if err != nil || !filepath.IsAbs(file) || isSystems || !info.Mode().IsRegular() {
		return false
	}
	return info.Mode()&0o111 != 0 || slices.Contains([]string{".sh", ".py", ".js", ".pl", ".rb"}, filepath.Ext(file))
}
