package testfiles

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// mavenParts are the paths of the elements of a pom.xml that decide which tests run, and whether they may fail.
const mavenParts = `
	**/plugin:maven-{surefire,failsafe}-plugin/{configuration,executions}
	**/plugin:maven-compiler-plugin/configuration/{skip,testExcludes,testIncludes}
	**/properties/{skipTests,skipITs,maven.test.*,test,it.test,groups,excludedGroups,surefire.*,failsafe.*}
	**/build/{testSourceDirectory,testResources} **/profile:*/activation`

// element is an XML element. Its content lies between inner and closing.
type element struct {
	name                       string
	start, inner, closing, end int
	children                   []*element
}

// parseXML returns an element that holds the document, or nil.
func parseXML(text string) *element {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	open := []*element{{}}
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0]
		}
		if err != nil {
			return nil
		}
		current := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			child := &element{name: token.Name.Local, start: before, inner: int(decoder.InputOffset())}
			current.children = append(current.children, child)
			open = append(open, child)
		case xml.EndElement:
			current.closing, current.end = before, int(decoder.InputOffset())
			open = open[:len(open)-1]
		}
	}
}

func outlineMaven(text string) *outline {
	document := parseXML(text)
	if document == nil {
		return nil
	}
	o := newOutline(text)
	o.readElements("", document)
	return o
}

func (o *outline) readElements(parent string, holder *element) {
	for _, e := range holder.children {
		name := strings.TrimPrefix(parent+"/"+e.name, "/")
		open := o.text[insertionPoint(o.text, e.start):e.inner] + "\n"
		for _, child := range e.children {
			if isOneOf("artifactId id", child.name) && parent != "" {
				name += ":" + strings.TrimSpace(o.text[child.inner:child.closing])
			}
			if isOneOf("groupId artifactId version id", child.name) {
				open += o.text[insertionPoint(o.text, child.start):child.end] + "\n"
			}
		}
		switch {
		case isOneOf(mavenParts, name):
			o.add(parent, name, e.start, e.end)
		case e.closing < e.end: // nothing can be put in <empty/>
			at := insertionPoint(o.text, e.closing)
			o.homes[name] = home{at: at, parent: parent, open: open, close: o.text[at:e.end] + "\n"}
			o.readElements(name, e)
		}
	}
}
