package census

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"autobuild/internal/text"
)

// The lines of `cargo test`. Cargo writes the first three, and each test program the rest.
// A program that exits in the middle of a test leaves its line unfinished.
var (
	cargoTargetLine   = lazyRegexp(` {5}Running (?:(unittests )?(\S+) \()?.*/([^/\s]+)-[0-9a-f]{16}\b`)
	cargoDocLine      = lazyRegexp(` {3}Doc-tests (\S+)$`)
	cargoUnloadedLine = lazyRegexp("^error: could not compile `([^`]+)`")
	rustStartLine     = lazyRegexp(`^running \d+ tests?$`)
	rustTestLine      = lazyRegexp(`test (\S+|\S.* \(line \d+\))(?: - [a-z ]+)? \.\.\. (.*)$`)
	rustDocName       = lazyRegexp(`^(.+?) - (?:(.*) )?\(line (\d+)\)$`)
)

// rustRun is the output of one test program.
type rustRun struct {
	suite, file string
	// names are in the order of the output. A name has no outcome while its test's own output is in the way.
	names    []string
	outcomes map[string]Outcome
	// summing means that the tests have ended, and the failures are being listed.
	summing bool
	ended   bool
}

// cargoReport follows the output of one `cargo test`.
type cargoReport struct {
	top         top
	dir         string // where cargo was started
	suite, file string // of the next run
	runs        []*rustRun
	unloaded    []string
}

// parseCargo reads a line that names cargo's working folder, and then its output.
func parseCargo(report string, top top) Census {
	dir, output, _ := strings.Cut(report, "\n")
	r := cargoReport{top: top, dir: dir}
	for line := range strings.Lines(output) {
		r.read(text.Plain(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\x1b(B", "")))
	}
	c := Census{Runners: []string{"cargo"}, Unloaded: r.unloaded}
	for _, run := range r.runs {
		c.Tests = append(c.Tests, r.tests(run)...)
	}
	return c
}

func (r *cargoReport) read(line string) {
	r.readCargo(line)
	open := len(r.runs) - 1
	for open >= 0 && r.runs[open].ended {
		open--
	}
	switch {
	case rustStartLine().MatchString(line):
		r.runs = append(r.runs, &rustRun{suite: r.suite, file: r.file, outcomes: map[string]Outcome{}})
	case open < 0:
	case strings.HasPrefix(line, "test result: "):
		r.runs[open].finish()
		r.runs = r.runs[:open+1] // its own tests started the runs that began meanwhile
	default:
		r.runs[open].read(line)
	}
}

// readCargo notes which target comes next, and which could not be built.
func (r *cargoReport) readCargo(line string) {
	if match := cargoTargetLine().FindStringSubmatch(line); match != nil {
		isUnit, source, target := match[1] != "", match[2], match[3]
		r.suite = strings.TrimSpace(target + " " + source)
		r.file = ""
		if !isUnit { // unit tests are in any of the target's files
			r.file = r.top.existingFile(r.dir, source)
		}
	}
	if match := cargoDocLine().FindStringSubmatch(line); match != nil {
		r.suite = match[1] + " docs"
		r.file = ""
	}
	if match := cargoUnloadedLine().FindStringSubmatch(line); match != nil {
		r.unloaded = append(r.unloaded, match[1])
	}
}

func (run *rustRun) read(line string) {
	listed := strings.TrimPrefix(line, "    ")
	_, isTest := run.outcomes[listed]
	switch {
	case line == "failures:":
		run.summing = true
	case run.summing && isTest:
		run.outcomes[listed] = Failed
	case !run.summing:
		run.readResult(line)
	}
}

func (run *rustRun) readResult(line string) {
	match := rustTestLine().FindStringSubmatch(line)
	if match == nil {
		return
	}
	name, verdict := match[1], match[2]
	if _, seen := run.outcomes[name]; !seen {
		run.names = append(run.names, name)
	}
	verdict, _, _ = strings.Cut(verdict, ",") // a reason follows "ignored"
	run.outcomes[name] = map[string]Outcome{"ok": Passed, "FAILED": Failed, "ignored": Skipped}[verdict]
}

// finish is for the end of the run. By then every test that failed has been listed.
func (run *rustRun) finish() {
	run.ended = true
	for name, outcome := range run.outcomes {
		run.outcomes[name] = cmp.Or(outcome, Passed)
	}
}

func (r *cargoReport) tests(run *rustRun) (tests []Test) {
	slices.SortStableFunc(run.names, func(a, b string) int { return cmp.Compare(docLine(a), docLine(b)) })
	examples := map[string]int{}
	for _, name := range run.names {
		test := Test{Suite: run.suite, File: run.file, Path: strings.Split(name, "::"), Outcome: run.outcomes[name]}
		if match := rustDocName().FindStringSubmatch(name); match != nil {
			file, item := match[1], match[2]
			examples[file+item]++
			test.File = r.top.existingFile(r.dir, file)
			test.Path = append(strings.Split(cmp.Or(item, "crate"), "::"), "doc "+strconv.Itoa(examples[file+item]))
		}
		if test.Outcome != "" {
			tests = append(tests, test)
		}
	}
	return tests
}

// docLine is the line at which a doc test begins, or 0 for another test.
func docLine(name string) int {
	_, digits, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(line ")
	line, _ := strconv.Atoi(digits)
	return line
}
