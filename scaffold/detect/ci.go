package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autobuild/internal/text"
)

const (
	mayFail = "CI lets it fail"
	// placeholder stands for an expression of a workflow, which no shell could parse.
	placeholder = "${CI_EXPRESSION}"
)

// fromCI is what the CI shows besides its checks.
type fromCI struct {
	// seen are all the programs that it starts, with the file that says so.
	seen []sighting
	// needSecrets are the tests that it gives secrets, and advisory the linters that it lets fail.
	needSecrets, advisory []call
	// preparations go after the installs in setup.
	preparations []Choice
	// pipInstalls are its own installs of Python packages, in jobs that gave a check.
	pipInstalls []call
	// testsNeedNoCompose says that it runs tests without Docker Compose.
	testsNeedNoCompose bool
}

type sighting struct {
	call
	file string
}

// statement is one command of a step, in the folder and with the variables that those before it leave.
type statement struct {
	candidate
	trace
	objection string
}

func (f *finder) offerJobs(jobs []job) {
	for _, j := range jobs {
		var statements []statement
		for _, s := range j.steps {
			statements = append(statements, f.statements(j, s)...)
		}
		f.offerJob(j, statements)
	}
}

func (f *finder) offerJob(j job, statements []statement) {
	judges := slices.ContainsFunc(statements, func(s statement) bool { return s.does(lints, tests) })
	migrations := map[string]string{} // by folder
	gaveCheck := false
	for _, s := range statements {
		for _, c := range s.calls {
			f.seen = append(f.seen, sighting{c, j.file})
		}
		isCheck := s.isCheck(j, judges)
		if dangerOfName(j.name) == measures && roleOfName(j.name) != lints && s.does(tests) {
			s.objection = cmp.Or(s.objection, "it "+measures)
		}
		objection := cmp.Or(s.objection, f.objection(s.trace))
		isUnknown := len(s.calls) > 0 && (s.calls[0].role == unknown || s.calls[0].role == migrates)
		isOdd := judges && isUnknown && objection == ""
		switch {
		case isCheck && s.objection == "":
			if s.does(tests) {
				s.before = migrations[s.dir]
			}
			gaveCheck = f.offer(s.candidate) || gaveCheck
		case s.does(migrates) && objection == "" && f.serves(postgres, j.images):
			migrations[s.dir] = s.command
		case isCheck || strings.HasSuffix(objection, deploys) || isOdd:
			why := cmp.Or(strings.Replace(objection, "`"+s.command+"`", "it", 1), "it is not known to be a check")
			f.leaveOut(strings.ReplaceAll(inFolder(s.dir, s.command), placeholder, "${{ … }}"), j.file+": "+why)
		}
	}
	if gaveCheck {
		f.takePreparations(j, statements)
	}
	f.servicesOfJob(j, statements)
}

// isCheck reports whether a statement can fail bad work. judges says that its job also lints or tests.
func (s statement) isCheck(j job, judges bool) bool {
	if len(s.calls) == 1 && s.calls[0].tool == "gofmt" && strings.HasPrefix(s.command, "gofmt") {
		return false // it only prints, and offerGofmt has the form that fails
	}
	// Other languages compile as they test, so a job that only builds them makes a release.
	bundles := j.onChanges && slices.ContainsFunc(s.calls, func(c call) bool { return c.via == node })
	return s.does(lints, tests) || (s.does(builds) && (judges || bundles) && dangerOfName(j.name) == "")
}

// takePreparations keeps what a job does for its checks that a manifest would not tell.
func (f *finder) takePreparations(j job, statements []statement) {
	for _, s := range statements {
		if len(s.calls) != 1 || s.objection != "" {
			continue
		}
		c := s.calls[0]
		if oneOf(c.tool, "pip pip3 uv-pip") && slices.Contains(c.words, "install") {
			f.pipInstalls = append(f.pipInstalls, c)
		}
		command := f.preparation(s, c)
		if command != "" && !slices.Contains(Values(f.preparations), command) {
			why := j.file + ": the " + j.name + " job does this for its checks"
			f.preparations = append(f.preparations, Choice{Value: command, Paths: []string{c.dir}, Why: why})
		}
	}
}

// preparation is the setup command for a statement that only makes ignored files, or "".
func (f *finder) preparation(s statement, c call) string {
	folder := f.top.at(c.dir)
	files := operands(c.words[1:])
	makesIgnored := len(files) > 0 && folder.ignores(files[len(files)-1]) && !strings.ContainsAny(s.command, "$~")
	switch {
	case c.role == prepares && f.lacks(s.candidate, s.trace) == "":
		return inFolder(s.dir, s.command)
	case c.tool == "mkdir" && makesIgnored && len(files) == 1 && !path.IsAbs(files[0]):
		return inFolder(c.dir, "mkdir -p "+text.Quote(files[0]))
	case c.tool == "cp" && makesIgnored && len(files) == 2 && folder.locked(files[0]):
		if !strings.Contains(files[0], "prod") && !path.IsAbs(files[1]) {
			return inFolder(c.dir, "cp "+quoteAll(files))
		}
	}
	return ""
}

// wantedByCI gives a reason to run one of some tools, if the CI runs it for dir in a way that could not be taken.
func (f *finder) wantedByCI(tools, dir string) string {
	for _, s := range f.seen {
		if oneOf(s.tool, tools) && s.role == lints && s.dir == dir {
			return s.file + ": CI runs " + s.words[0] + ", and this is its form that only checks"
		}
	}
	return ""
}

// barredByCI says what the CI shows against a command that another file offers, or is "".
func (f *finder) barredByCI(c candidate, t trace) string {
	if c.inCI {
		return ""
	}
	for _, one := range t.work() {
		isSame := func(other call) bool { return other.id() == one.id() }
		isSameTool := func(other call) bool { return other.tool == one.tool && other.dir == one.dir }
		switch {
		case one.job() == tests && slices.ContainsFunc(f.needSecrets, isSame):
			return "it gets secrets in CI"
		case one.role == lints && !t.does(tests) && slices.ContainsFunc(f.advisory, isSameTool):
			return mayFail
		}
	}
	return ""
}
