package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// candidate is a command that may become a check.
type candidate struct {
	dir, command, why string
	// env holds assignments, as the shell reads them.
	env []string
	// before is a command that must run first, in the same folder.
	before string
	// inCI says that the project's CI runs it, and guessed that no file of the project has it as it is.
	inCI, guessed bool
	// mayAdapt says that the project holds its code to the command's linters, even if it lets them rewrite it.
	mayAdapt bool
}

// check is a candidate that was chosen.
type check struct {
	candidate
	trace
	// line is the whole command, to run at the top of a worktree.
	line string
}

// offer reports whether the candidate's work is now done, by it or by an earlier check.
func (f *finder) offer(c candidate) bool {
	t := f.trace(c.dir, c.command)
	objection := f.objection(t)
	if objection == "" && t.does(builds, lints, tests) && len(t.work()) == 0 {
		objection = cannotFail
	}
	if objection == "" && f.repeats(c, t) {
		return true
	}
	objection = cmp.Or(objection, f.barredByCI(c, t), f.lacks(c, t))
	if objection != "" {
		objection = strings.Replace(objection, "`"+c.command+"`", "it", 1)
		f.leaveOut(inFolder(c.dir, c.command), source(c.why)+": "+objection)
		if c.mayAdapt && strings.HasSuffix(objection, rewrites) {
			f.checkForms = append(f.checkForms, f.checkFormsOf(c, t)...)
		}
		return false
	}
	f.chosen = slices.DeleteFunc(f.chosen, func(old check) bool {
		return !old.inCI && !old.does(builds) && f.coversAll(t.work(), old.work(), false)
	})
	f.chosen = append(f.chosen, check{candidate: c, trace: t, line: f.line(c, t)})
	f.needed = addNew(f.needed, f.partsFor(t)...)
	return true
}

// checkFormsOf gives the linters of a command that rewrites files, each in the form that only reports.
func (f *finder) checkFormsOf(rewriter candidate, t trace) (forms []candidate) {
	for _, c := range t.calls {
		owner := f.parts.owner(c.language, c.dir)
		isKnownWell := (c.language == node && c.tool != "remark") || oneOf(path.Base(c.words[0]), pipTools)
		if c.role != lints || owner == nil || !isKnownWell || strings.Contains(c.id(), unsure) {
			continue
		}
		words := slices.DeleteFunc(slices.Clone(c.words), func(word string) bool {
			return oneOf(word, rewriteOptions+" -w --unsafe --unsafe-fixes")
		})
		if oneOf(c.tool, "prettier oxfmt black isort ruff-format") && !anyOf(words, checkOptions) {
			words = append(words, "--check")
		}
		words[0] = path.Base(words[0])
		command := quoteAll(words)
		switch c.language {
		case node:
			command = owner.home().exec() + command
		case python:
			command = owner.inVenv(c.dir, "python") + " -m " + command
		}
		why := source(rewriter.why) + ": what `" + rewriter.command + "` runs, with no rewriting"
		forms = append(forms, candidate{dir: c.dir, command: command, env: rewriter.env, why: why, guessed: true})
	}
	return forms
}

// source is the file that a reason starts with.
func source(why string) string {
	file, _, _ := strings.Cut(why, ": ")
	return file
}

// objection says why a command must not be a check, or is "".
func (f *finder) objection(t trace) string {
	for _, c := range t.calls {
		name := "`" + text.Head(strings.Join(c.words, " "), 60) + "` "
		if c.danger() != "" {
			return name + c.danger()
		}
		if c.role == tests && dangerOfName(strings.Join(f.subjects(c), " ")) == measures {
			return name + measures
		}
	}
	return t.flaw
}

// work lists the calls that could fail bad work.
func (t trace) work() []call {
	return slices.DeleteFunc(slices.Clone(t.calls), func(c call) bool { return c.job() < builds || !c.canFail() })
}

// work lists what the chosen checks do.
func (f *finder) work() (calls []call) {
	for _, c := range f.chosen {
		calls = append(calls, c.work()...)
	}
	return calls
}

// repeats reports whether the chosen checks already do what a candidate is for.
func (f *finder) repeats(c candidate, t trace) bool {
	work := t.work()
	if !c.inCI && (trace{calls: work}).does(tests) { // no linter is worth running the tests twice
		if f.testsUnseen(c.dir) {
			return true
		}
		work = slices.DeleteFunc(work, func(c call) bool { return c.job() != tests })
	}
	return f.coversAll(f.work(), work, c.guessed)
}

func (f *finder) coversAll(done, wanted []call, loosely bool) bool {
	return !slices.ContainsFunc(wanted, func(c call) bool {
		return !slices.ContainsFunc(done, func(earlier call) bool { return f.covers(earlier, c, loosely) })
	})
}

// covers reports whether one call makes another needless. A guess gives way loosely, to any use of its kind of tool.
func (f *finder) covers(earlier, c call, loosely bool) bool {
	language := cmp.Or(c.language, c.via)
	owner := f.parts.owner(language, c.dir)
	samePart := language == cmp.Or(earlier.language, earlier.via) && owner == f.parts.owner(language, earlier.dir)
	switch {
	case loosely && samePart && c.job() == tests:
		return earlier.job() == tests
	case earlier.tool != c.tool:
		return false
	case loosely && samePart:
		return true
	case earlier.dir == c.dir && c.role == unknown:
		return earlier.id() == c.id()
	case earlier.dir == c.dir:
		return slices.Equal(f.subjects(earlier), f.subjects(c))
	}
	// At the top of a workspace, these go through its members too.
	inMember := owner != nil && owner.workspace != nil && owner.workspace.dir == earlier.dir
	return inMember && len(f.subjects(earlier)) == 0 && oneOf(c.tool, "eslint oxlint biome prettier jest vitest ruff")
}

// subjects are the files and folders that a call names. It has none if it is for all of its folder.
func (f *finder) subjects(c call) (names []string) {
	for _, word := range c.words[1:] {
		word = word[strings.Index(word, "=")+1:]
		name := path.Clean(strings.TrimSuffix(word, "..."))
		isPath := strings.Contains(name, "*") || f.top.at(c.dir).has(name)
		if isPath && name != "." && !oneOf(name, strings.ReplaceAll(c.tool, "-", " ")) {
			names = append(names, name)
		}
	}
	return names
}

func (c call) id() string { return c.dir + "\x00" + strings.Join(c.words, " ") }

// runs reports whether a chosen check runs a tool in dir.
func (f *finder) runs(tool, dir string) bool {
	return slices.ContainsFunc(f.work(), func(c call) bool { return c.tool == tool && c.dir == dir })
}

// testsUnseen reports whether a target or script runs the tests of dir, in a way that reading does not show.
func (f *finder) testsUnseen(dir string) bool {
	return slices.ContainsFunc(f.work(), func(c call) bool {
		return c.dir == dir && c.job() == tests && c.role == unknown && c.via == ""
	})
}

// line puts a candidate in its folder, with its variables and the Python environment.
func (f *finder) line(c candidate, t trace) string {
	var steps []string
	activate := f.activation(c, t)
	if activate != "" {
		steps = append(steps, activate)
	}
	env := c.env
	watchesOutsideCI := slices.ContainsFunc(t.calls, func(c call) bool {
		return oneOf(c.tool, "react-scripts-test craco-test") || (c.tool == "vitest" && !anyOf(c.words, "run --run"))
	})
	if watchesOutsideCI {
		env = addNew(slices.Clone(env), "CI=true")
	}
	if len(env) > 0 {
		steps = append(steps, "export "+strings.Join(env, " "))
	}
	if c.before != "" {
		steps = append(steps, c.before)
	}
	return inFolder(c.dir, strings.Join(append(steps, c.command+f.flake8Options(c, t)), " && "))
}
