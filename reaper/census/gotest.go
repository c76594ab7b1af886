package census

import (
	"encoding/json"
	"strings"

	"autobuild/internal/text"
)

// The lines of `go test -v`. Each may follow what a test printed with no line break.
var (
	goStatusLine = lazyRegexp(`^(?:\S.*)?=== (RUN|PAUSE|CONT) +(\S+)$`)
	goResultLine = lazyRegexp(`^(\s*).*--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$`)
	goEndLine    = lazyRegexp(`^(ok  |FAIL|\?   )\t(\S+)`)
)

var lazyRegexp = text.Pattern

var goOutcomes = map[string]Outcome{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}

// parseGo reads the output of `go test -v`, or of `go test -json`, which holds that of several packages at once.
func parseGo(report string, _ top) Census {
	c := Census{Runners: []string{"go"}}
	streams := map[string]*goPackage{}
	for line := range strings.Lines(report) {
		var event struct{ Action, Package, Output string }
		isEvent := strings.HasPrefix(line, `{"Time"`) || strings.HasPrefix(line, `{"Action"`)
		if isEvent && json.Unmarshal([]byte(line), &event) == nil {
			line = event.Output
		}
		if streams[event.Package] == nil {
			streams[event.Package] = &goPackage{started: map[string]bool{}, running: map[string]bool{}}
		}
		ended, ok := streams[event.Package].read(strings.TrimSuffix(line, "\n"))
		if ok {
			c.add(ended)
			delete(streams, event.Package)
		}
	}
	return c
}

// goPackage follows the output of one package's tests. Its name comes last.
type goPackage struct {
	tests   lastTries
	started map[string]bool // the tests that have no result yet
	running map[string]bool // those of them that are at the top level, and not paused
	// nested means that the lines are those of a `go test` that a running test has started.
	nested bool
}

// read takes a line, and returns the package's census if that was its last.
func (p *goPackage) read(line string) (c Census, ended bool) {
	switch {
	case strings.Contains(line, "=== "):
		p.status(goStatusLine().FindStringSubmatch(line))
	case strings.Contains(line, "--- "):
		p.result(goResultLine().FindStringSubmatch(line))
	default:
		return p.end(goEndLine().FindStringSubmatch(line))
	}
	return Census{}, false
}

func (p *goPackage) status(match []string) {
	if match == nil {
		return
	}
	verb, name := match[1], match[2]
	parent, _, isSubtest := strings.Cut(name, "/")
	switch {
	case isSubtest:
		if verb == "RUN" && p.started[parent] {
			p.started[name] = true
		}
	case verb == "RUN" && len(p.running) > 0:
		p.nested = true
	case verb == "RUN":
		p.started[name] = true
		p.running[name] = true
	case verb == "PAUSE":
		delete(p.running, name)
	case p.started[name]:
		p.running[name] = true
	}
}

func (p *goPackage) result(match []string) {
	if match == nil {
		return
	}
	indent, verb, name := match[1], match[2], match[3]
	isQuoted := indent != "" && !strings.Contains(name, "/")
	if isQuoted || !p.started[name] {
		return
	}
	p.record(name, goOutcomes[verb])
	delete(p.started, name)
	delete(p.running, name)
	p.nested = p.nested && len(p.running) > 0
}

func (p *goPackage) record(name string, outcome Outcome) {
	p.tests.put(name, Test{Path: strings.Split(name, "/"), Outcome: outcome})
}

func (p *goPackage) end(match []string) (c Census, ended bool) {
	if match == nil {
		return c, false
	}
	if p.nested {
		p.nested = false
		return c, false
	}
	failed, name := match[1] == "FAIL", match[2]
	if failed {
		for test := range p.running { // it crashed, or timed out
			p.record(test, Failed)
		}
	}
	if failed && len(p.tests.list) == 0 {
		c.Unloaded = []string{name}
	}
	for _, test := range p.tests.list {
		test.Suite = name
		c.Tests = append(c.Tests, test)
	}
	return c, true
}
