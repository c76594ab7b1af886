// Package detect works out a project's checks and setup from its files, and says why. It runs nothing.
//
// Commands are offered in order of trust: the CI's, the Makefiles', the scripts', and then each language's usual ones.
// Each is traced to the programs that it would start. It is taken unless one of those does harm or is missing, or an
// earlier command does the same work.
//
// It is not part of autobuild's library: its names may change in any release.
package detect

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/text"
)

// Choice is an entry of a setting, with the reason for it.
type Choice struct {
	Value string
	// Paths limits a command to the changes that touch them.
	Paths []string
	Why   string
}

// Values lists the entries without their reasons.
func Values(choices []Choice) (values []string) {
	for _, c := range choices {
		values = append(values, c.Value)
	}
	return values
}

// Plan is what a project's files suggest.
type Plan struct {
	Checks, Setup []Choice
	// Services are the servers that the tests need, and that can be started.
	Services []Choice
	// LeftOut is what was seen and not chosen.
	LeftOut []Choice
	// Folders are the top of the repository, and each folder that has a project of its own.
	Folders []string
	// IgnoreFiles are those of the checks that would judge the format of any Markdown file, such as a task's.
	IgnoreFiles []string
}

// Machine is what the checks will run on.
type Machine struct {
	// Has reports whether a program is installed.
	Has func(program string) bool
	// Serves reports whether a service can be started. If it is nil, none can.
	Serves func(service string) bool
}

// OnPath is Machine.Has for this machine.
func OnPath(program string) bool {
	_, err := proc.LookPath(program)
	return err == nil
}

// finder gathers a plan.
type finder struct {
	Machine
	top    project
	parts  parts
	known  map[string]program
	chosen []check
	plan   Plan
	// needed are the parts that the chosen checks need set up.
	needed []*part
	// checkForms wait until the project's own commands have been offered.
	checkForms []candidate
	fromCI
}

// Find reads the project at root. It follows no link out of it.
func Find(root string, m Machine) (plan Plan) {
	search(root, m, func(f *finder) {
		plan = f.plan
		plan.Folders = f.parts.folders()
		plan.IgnoreFiles = f.ignoreFiles()
		limits := f.limits()
		for _, c := range f.chosen {
			plan.Checks = append(plan.Checks, Choice{Value: c.line, Paths: limits.of(c), Why: c.why})
		}
		plan.Setup = slices.Concat(f.setup(), f.preparations)
		isLimited := slices.ContainsFunc(plan.Checks, func(c Choice) bool { return c.Paths != nil })
		for i, c := range plan.Setup {
			plan.Setup[i].Paths = nil
			if isLimited && c.Paths != nil && limits.innermost(c.Paths[0]) != "" {
				plan.Setup[i].Paths = []string{limits.innermost(c.Paths[0])}
			}
		}
	})
	return plan
}

// Setup lists the commands that install what the project at root depends on: at the top whether or not it has tests,
// and further down where there is something to check.
func Setup(root string) (setup []string) {
	search(root, Machine{Has: OnPath}, func(f *finder) {
		for _, p := range f.parts {
			if p.dir == "." || slices.Contains(f.needed, p) {
				setup = append(setup, f.installCommands(p)...)
			}
		}
	})
	return setup
}

// search chooses the checks, and calls use while the files are open.
func search(root string, m Machine, use func(*finder)) {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return
	}
	defer dir.Close()
	f := &finder{Machine: m, top: project{dir.FS(), "."}, known: programsByName()}
	var aside []string
	f.parts, aside = findParts(f.top)
	f.offerJobs(slices.Concat(f.workflows(), f.gitlab()))
	for _, folder := range f.parts.folders() {
		f.offerTargets(folder)
	}
	for _, p := range f.parts.inBuildOrder() {
		if p.language == node {
			f.offerScripts(p)
		}
	}
	for _, c := range f.checkForms {
		f.offer(c)
	}
	for _, p := range f.parts {
		f.offerUsual(p)
	}
	f.servicesOfCompose()
	for _, p := range f.parts {
		if !slices.Contains(f.needed, p.home()) && len(p.home().setup) > 0 {
			f.leaveOut(p.path(p.manifest), "it gave no check to run, so nothing is installed for it")
		}
	}
	if len(aside) > 0 {
		f.leaveOut(text.List(aside), "examples, documents and test data are not checked by themselves")
	}
	use(f)
}

func (f *finder) leaveOut(what, why string) {
	isNamed := slices.ContainsFunc(f.plan.LeftOut, func(c Choice) bool { return c.Value == what })
	if !isNamed {
		f.plan.LeftOut = append(f.plan.LeftOut, Choice{Value: what, Why: why})
	}
}

// setup installs the parts that the checks need.
func (f *finder) setup() (setup []Choice) {
	for _, p := range f.parts {
		if !slices.Contains(f.needed, p) {
			continue
		}
		commands := f.installCommands(p)
		if len(commands) == 0 && p.awaitsDependencies {
			why := p.path(p.manifest) + ": there is no dependency yet, and a task may add the first"
			return []Choice{{Value: config.SetupAuto, Why: why}}
		}
		why := p.path(cmp.Or(p.source, p.manifest)) + ": installs what the checks need"
		for _, command := range commands {
			setup = append(setup, Choice{Value: command, Paths: []string{p.dir}, Why: why})
		}
	}
	return setup
}

func (f *finder) installCommands(p *part) (commands []string) {
	steps := p.setup
	if p.language == python && p.workspace == nil {
		_, _, steps = p.pythonSetup(f.pythonNeeds(p))
	}
	for _, step := range steps {
		commands = append(commands, inFolder(p.dir, step))
	}
	return commands
}

// mayNameOurs matches the globs that reach Markdown or YAML in any folder.
var mayNameOurs = text.Pattern(`^\*(.*(md|ya?ml).*|.*\*)?$`)

// ignoreFiles lists where to tell the chosen checks to pass a file over.
func (f *finder) ignoreFiles() (names []string) {
	for _, c := range f.work() {
		subjects := f.subjects(c)
		switch {
		case c.dir != "." || (len(subjects) > 0 && !slices.ContainsFunc(subjects, mayNameOurs().MatchString)):
		case oneOf(c.tool, "prettier oxfmt"):
			names = addNew(names, ".prettierignore")
		case c.tool == "markdownlint":
			names = addNew(names, ".markdownlintignore")
		}
	}
	return names
}

// inFolder makes a command run in dir.
func inFolder(dir, command string) string {
	switch {
	case dir == ".":
		return command
	case strings.HasPrefix(dir, "-"):
		dir = "./" + dir
	}
	return "cd " + text.Quote(dir) + " && " + command
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = text.Quote(word)
	}
	return strings.Join(quoted, " ")
}
