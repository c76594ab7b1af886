package census

import (
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"autobuild/internal/text"
)

// The code under test can write reports too, so there are limits to what is read of one command's.
const (
	reportBytesLimit = 256 << 20
	reportFilesLimit = 20_000
)

// parsers read a report, which is a file named RUNNER.SOMETHING.
var parsers = map[string]func(report string, top top) Census{
	"go":       parseGo,
	"cargo":    parseCargo,
	"pytest":   parseRecords("pytest"),
	"unittest": parseRecords("unittest"),
	"node":     parseRecords("node"),
	"jest":     parseRecords("jest"),
	"vitest":   parseRecords("vitest"),
	"mocha":    parseRecords("mocha"),
}

// readReports reads a folder of reports. Past a limit it returns nothing, since with a part tests would seem missing.
func readReports(dir string, top top) Census {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Census{}
	}
	defer root.Close()
	entries, _ := fs.ReadDir(root.FS(), ".") // what cannot be listed says nothing
	if len(entries) > reportFilesLimit {
		return Census{}
	}
	var c Census
	left := reportBytesLimit
	for _, e := range entries {
		runner, _, _ := strings.Cut(e.Name(), ".")
		parse := parsers[runner]
		if parse == nil || !e.Type().IsRegular() {
			continue
		}
		report := readStart(root, e.Name(), left)
		left -= len(report)
		if left == 0 {
			return Census{}
		}
		c.add(parse(report, top))
	}
	return c
}

// readStart reads up to limit bytes of a regular file. It follows no link out of root, and waits on no FIFO.
func readStart(root *os.Root, name string, limit int) string {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	var content strings.Builder
	_, _ = io.Copy(&content, io.LimitReader(file, int64(limit)))
	return content.String()
}

// record is a line of JSON from a Python or Node hook.
type record struct {
	// ID, if set, makes the record replace an earlier one that has the same.
	ID   string `json:"id"`
	File string `json:"file"` // absolute
	// Suite is for where there is no File.
	Suite   string   `json:"suite"`
	Path    []string `json:"path"`
	Outcome Outcome  `json:"outcome"`
}

// unloaded is the outcome in a record of a whole suite that could not be loaded.
const unloaded Outcome = "unloaded"

func parseRecords(runner string) func(string, top) Census {
	return func(report string, top top) Census {
		c := Census{Runners: []string{runner}}
		var tests lastTries
		for line := range strings.Lines(report) {
			var r record
			if json.Unmarshal([]byte(line), &r) != nil {
				continue
			}
			file := top.file(r.File)
			suite := cmp.Or(file, r.Suite, filepath.Base(r.File))
			switch {
			case r.Outcome == unloaded:
				c.Unloaded = append(c.Unloaded, suite)
			case len(r.Path) > 0 && slices.Contains([]Outcome{Passed, Failed, Skipped}, r.Outcome):
				tests.put(r.ID, Test{Suite: suite, File: file, Path: r.Path, Outcome: r.Outcome})
			}
		}
		c.Tests = tests.list
		return c
	}
}

// lastTries keeps the last try of each test.
type lastTries struct {
	list  []Test
	index map[string]int
}

// put adds a test, in place of the one with the same id unless that is "".
func (l *lastTries) put(id string, test Test) {
	i, seen := l.index[id]
	if seen && id != "" {
		l.list[i] = test
		return
	}
	if l.index == nil {
		l.index = map[string]int{}
	}
	l.index[id] = len(l.list)
	l.list = append(l.list, test)
}

func (c *Census) add(other Census) {
	c.Runners = append(c.Runners, other.Runners...)
	c.Tests = append(c.Tests, other.Tests...)
	c.Unloaded = append(c.Unloaded, other.Unloaded...)
}

// tidy takes out what differs from one run of the same code to the next, and secrets.
func (c *Census) tidy(top top) {
	clean := func(name string) string { return strings.ToValidUTF8(text.Redact(top.strip(name)), "\uFFFD") }
	cleanAll := func(names []string) {
		for i, name := range names {
			names[i] = clean(name)
		}
	}
	for i := range c.Tests {
		c.Tests[i].Suite = clean(c.Tests[i].Suite)
		cleanAll(c.Tests[i].Path)
	}
	cleanAll(c.Unloaded)
	slices.SortFunc(c.Tests, func(a, b Test) int {
		return cmp.Or(cmp.Compare(a.Suite, b.Suite), slices.Compare(a.Path, b.Path), cmp.Compare(a.Outcome, b.Outcome))
	})
	c.Runners = slices.Compact(slices.Sorted(slices.Values(c.Runners)))
	c.Unloaded = slices.Compact(slices.Sorted(slices.Values(c.Unloaded)))
}
