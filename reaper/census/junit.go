package census

import (
	"cmp"
	"encoding/xml"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"
)

// unsearched folders are large, and no runner leaves a report in them.
var unsearched = strings.Fields(".git node_modules .venv venv site-packages __pycache__ .mypy_cache vendor " +
	".gradle .m2 .yarn .next .fingerprint incremental")

// stamp changes when a file is written.
type stamp struct{ modified, size int64 }

// findXML lists the XML files below dir. It follows no link. Unlike fs.WalkDir, it spends no time on sorting.
func findXML(dir string) map[string]stamp {
	found := map[string]stamp{}
	for folders := []string{"."}; len(folders) > 0; folders = folders[1:] {
		for _, e := range listFolder(filepath.Join(dir, folders[0])) {
			switch {
			case e.IsDir() && !slices.Contains(unsearched, e.Name()):
				folders = append(folders, filepath.Join(folders[0], e.Name()))
			case e.Type().IsRegular() && strings.HasSuffix(e.Name(), ".xml"):
				found[filepath.Join(folders[0], e.Name())] = stampOf(e)
			}
		}
	}
	return found
}

// listFolder returns what can be listed of a folder, in no order.
func listFolder(dir string) []fs.DirEntry {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(-1)
	return entries
}

func stampOf(file fs.DirEntry) stamp {
	info, err := file.Info()
	if err != nil {
		return stamp{}
	}
	return stamp{modified: info.ModTime().UnixNano(), size: info.Size()}
}

// readJUnitFiles reads the JUnit files that are not as they were before, unless they repeat what a runner has said.
func readJUnitFiles(top top, before map[string]stamp, said Census) Census {
	written := findXML(top.dir)
	maps.DeleteFunc(written, func(name string, now stamp) bool { return before[name] == now })
	if len(written) == 0 || len(written) > reportFilesLimit {
		return Census{}
	}
	root, err := os.OpenRoot(top.dir)
	if err != nil {
		return Census{}
	}
	defer root.Close()
	var c Census
	known := spellings(said)
	left := reportBytesLimit
	for name := range written {
		if !strings.Contains(readStart(root, name, 4<<10), "<testsuite") {
			continue
		}
		report := readStart(root, name, left)
		left -= len(report)
		if left == 0 {
			return Census{}
		}
		found := parseJUnit(report, top)
		isEmptyCopy := len(found.Tests) == 0 && len(said.Runners) > 0
		if !isEmptyCopy && !repeats(found, known) {
			c.add(found)
		}
	}
	return c
}

// junitSuite is a testsuites or a testsuite element.
type junitSuite struct {
	XMLName xml.Name
	Name    string       `xml:"name,attr"`
	File    string       `xml:"file,attr"`
	Suites  []junitSuite `xml:"testsuite"`
	Cases   []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name    string    `xml:"name,attr"`
	Class   string    `xml:"classname,attr"`
	File    string    `xml:"file,attr"`
	Status  string    `xml:"status,attr"`
	Failure *struct{} `xml:"failure"`
	Error   *struct{} `xml:"error"`
	Skipped *struct{} `xml:"skipped"`
}

func (c junitCase) outcome() Outcome {
	switch {
	case c.Skipped != nil || slices.Contains([]string{"notrun", "disabled", "skipped"}, c.Status):
		return Skipped
	case c.Failure != nil || c.Error != nil:
		return Failed
	}
	return Passed
}

func parseJUnit(report string, top top) Census {
	// Runners copy their tests' output into the file, with characters that XML forbids.
	legal := func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.Map(legal, report)))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var suite junitSuite
	if decoder.Decode(&suite) != nil || !strings.HasPrefix(suite.XMLName.Local, "testsuite") {
		return Census{}
	}
	return Census{Runners: []string{"junit"}, Tests: suite.tests(top)}
}

func (s junitSuite) tests(top top) (tests []Test) {
	for _, c := range s.Cases {
		test := Test{Suite: cmp.Or(c.Class, s.Name), Path: []string{c.Name}, Outcome: c.outcome()}
		if file := cmp.Or(c.File, s.File); file != "" {
			test.File = top.existingFile(top.dir, file)
		}
		tests = append(tests, test)
	}
	for _, inner := range s.Suites {
		tests = append(tests, inner.tests(top)...)
	}
	return tests
}

// spellings has the names that a JUnit file may give to what is in c: each end of a test's path, and the suites.
func spellings(c Census) map[string]bool {
	known := map[string]bool{}
	for _, test := range c.Tests {
		for i := range test.Path {
			known[letters(strings.Join(test.Path[i:], ""))] = true
		}
	}
	for _, suite := range c.Unloaded {
		known[letters(suite)] = true
		known[letters(strings.TrimSuffix(suite, filepath.Ext(suite)))] = true
	}
	return known
}

// repeats reports whether most of the tests in c are known.
func repeats(c Census, known map[string]bool) bool {
	count := 0
	for _, test := range c.Tests {
		if known[letters(test.Name())] {
			count++
		}
	}
	return 2*count > len(c.Tests)
}

// letters drops the punctuation, with which each runner joins names in its own way.
func letters(name string) string {
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(name, isOther), "")
}
