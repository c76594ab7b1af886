package worktree

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/shlex"

	"autobuild/internal/text"
)

// A filter or merge driver stays on the host if nothing in the repository can change what it does.
// That spares it a sandbox for each file.

var (
	// trustedPrograms load no code from the folder that they run in. Some of them need the host's keys or network.
	trustedPrograms = []string{"git-lfs", "git-crypt", "git-annex", "cat", "tr", "true", "false"}
	// converters are trusted with nothing but options, so that they read only their input.
	converters = strings.Fields("base64 bzip2 dos2unix expand gunzip gzip sort unexpand uniq unix2dos xz zcat zstd")

	// plainCommand matches words in which the shell finds nothing to expand, and no second command.
	plainCommand = text.Pattern(`^('[^']*'|"[^"$\\\x60]*"|[^'"$\\\x60;&|()<>\n])*$`)
	// plainOption matches an option that names no file and no program.
	plainOption = text.Pattern(`^(-[cdnqru1-9]+|--(decode|decompress|no-name|stdout))$`)
	// plainSedScript matches a script that only replaces and deletes. Other commands of sed reach files and programs.
	plainSedScript = sync.OnceValue(func() *regexp.Regexp {
		const part = `([^/\\\n]|\\.)*/`
		commands := "d"
		for _, delimiter := range []string{"/", `\|`, "#", ","} {
			commands += strings.ReplaceAll("|s/"+part+part+`[gipI\d]*`, "/", delimiter)
		}
		return regexp.MustCompile(`^(\s*(/` + part + `|\d+|\$)?\s*(` + commands + `)\s*(;|$))+$`)
	})
)

// isTrusted reports whether a command does nothing, or only starts a program from outside the checkout that runs
// nothing from inside it.
func isTrusted(command, root string) bool {
	words, err := shlex.Split(command)
	if err != nil || !plainCommand().MatchString(command) {
		return false
	}
	if len(words) == 0 {
		return true
	}
	program, args := words[0], words[1:]
	if program == "git" && len(args) > 0 {
		program += "-" + args[0]
	}
	if filepath.IsAbs(program) && !strings.HasPrefix(program, root+"/") {
		program = filepath.Base(program)
	}
	switch {
	case program == "sed":
		return !strings.Contains(command, "%f") && all(args, isPlainSedArgument)
	case slices.Contains(converters, program):
		return all(args, plainOption().MatchString)
	}
	return slices.Contains(trustedPrograms, program)
}

func isPlainSedArgument(arg string) bool {
	return slices.Contains([]string{"-e", "-E", "-r"}, arg) || plainSedScript().MatchString(arg)
}

func all(args []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return !holds(arg) })
}
