package keyval

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxExpansion is the most bytes that aliases may make of one entry.
const maxExpansion = 1 << 20

var errExpansion = errors.New("expands through YAML aliases to more than the limit of 1 MiB")

// document is a whole mapping, parsed only when an entry may use an alias.
type document struct {
	text      string
	firstLine int
	values    map[int]*yaml.Node // by their keys' lines
}

// anchored returns the entry as YAML reads it, if it has anchors or aliases.
func (f Field) anchored() *yaml.Node {
	if f.doc == nil || !strings.ContainsAny(f.Raw, "&*") {
		return nil
	}
	node := f.doc.valueAt(f.Line)
	if node == nil {
		return nil
	}
	linked := func(n *yaml.Node) bool { return n.Anchor != "" || n.Alias != nil }
	if linked(node) || slices.ContainsFunc(node.Content, linked) {
		return node
	}
	return nil
}

// valueAt returns the value of the key on a line, or nil. A document that YAML refuses has no values.
func (d *document) valueAt(line int) *yaml.Node {
	if d.values != nil {
		return d.values[line]
	}
	d.values = map[int]*yaml.Node{}
	root, err := parse(d.text)
	if err != nil || root.Kind != yaml.MappingNode {
		return nil
	}
	d.index(root)
	return d.values[line]
}

// index notes the value of each key in and below a node. Of the keys on one line, the outermost counts.
func (d *document) index(node *yaml.Node) {
	for _, inner := range node.Content {
		d.index(inner)
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		d.values[key.Line+d.firstLine-1] = value
	}
}

// parse reads YAML into nodes, which leaves aliases unexpanded.
func parse(text string) (*yaml.Node, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return nil, fmt.Errorf("is not valid YAML (%s)", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(doc.Content) == 0 {
		return nil, errNotOne
	}
	untag(doc.Content[0])
	return doc.Content[0], nil
}

// untag reads an unquoted !word as text, as the rest of this package does. To YAML it is a tag with no value.
func untag(node *yaml.Node) {
	isOwnTag := strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!")
	if node.Kind == yaml.ScalarNode && isOwnTag {
		node.SetString(strings.TrimSpace(node.Tag + " " + node.Value))
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, inner := range node.Content {
		untag(inner)
	}
}

// yamlText reads a quoted or block scalar.
func yamlText(s string) (string, error) {
	root, err := parse("- " + s)
	if err != nil {
		return "", err
	}
	if len(root.Content) != 1 {
		return "", errNotOne
	}
	return nodeText(root.Content[0])
}

func nodeText(node *yaml.Node) (string, error) {
	if node.Alias != nil {
		node = node.Alias
	}
	if node.Kind != yaml.ScalarNode {
		return "", errNotOne
	}
	return node.Value, nil
}

// nodeList refuses nested lists, so aliases can only ever add, not multiply.
func nodeList(node *yaml.Node) (values []string, err error) {
	if node.Alias != nil {
		node = node.Alias
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	size := 0
	for _, item := range items {
		value, err := nodeText(item)
		if err != nil {
			return nil, errNotList
		}
		size += len(value)
		if size > maxExpansion {
			return nil, errExpansion
		}
		if value != "" {
			values = append(values, value)
		}
	}
	return values, nil
}

// SplitFlow is Split for a mapping in braces, which includes JSON.
func SplitFlow(text string, line int) (fields []Field, errs []Error) {
	root, err := parse(text)
	if err == nil && root.Kind != yaml.MappingNode {
		err = errors.New("holds no keys")
	}
	if err != nil {
		return nil, []Error{{line, "the text in braces " + err.Error(), "write one `key: value` on each line"}}
	}
	for i := 0; i+1 < len(root.Content); i += 2 {
		key := root.Content[i]
		raw, err := yaml.Marshal(root.Content[i+1])
		if err != nil {
			errs = append(errs, Error{line + key.Line - 1, "cannot read " + key.Value, "write it as `key: value`"})
			continue
		}
		fields = append(fields, Field{Key: key.Value, Line: line + key.Line - 1, Raw: string(raw)})
	}
	return fields, errs
}

// Quote writes s so that both this package and any YAML parser read it back as
// the same text, alone or in a [list].
func Quote(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if needsQuotes(s) {
		return strconv.Quote(s)
	}
	return s
}

func needsQuotes(s string) bool {
	if s == "" || !isASCIILetter(rune(s[0])) || strings.HasSuffix(s, " ") {
		return true
	}
	switch strings.ToLower(s) {
	case "null", "none", "true", "false", "yes", "no", "on", "off", "y", "n":
		return true
	}
	return strings.ContainsFunc(s, func(r rune) bool {
		return !isASCIILetter(r) && !strings.ContainsRune("0123456789 ._-/()", r)
	})
}

func isASCIILetter(r rune) bool {
	lower := 'a' <= r && r <= 'z'
	upper := 'A' <= r && r <= 'Z'
	return lower || upper
}
