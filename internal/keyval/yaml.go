package keyval

import (
	"errors"
	"fmt"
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
	d := f.doc
	if d == nil || !strings.ContainsAny(f.Raw, "&*") {
		return nil
	}
	if d.values == nil {
		d.values = map[int]*yaml.Node{}
		if root, err := parse(d.text); err == nil && root.Kind == yaml.MappingNode {
			for i := 0; i+1 < len(root.Content); i += 2 {
				d.values[root.Content[i].Line+d.firstLine-1] = root.Content[i+1]
			}
		}
	}
	if node := d.values[f.Line]; node != nil {
		for _, n := range append([]*yaml.Node{node}, node.Content...) {
			if n.Anchor != "" || n.Alias != nil {
				return node
			}
		}
	}
	return nil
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
	return doc.Content[0], nil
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
		if size += len(value); size > maxExpansion {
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
	bare := s != "" && !strings.HasSuffix(s, " ")
	for i, c := range []byte(s) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		bare = bare && (letter || i > 0 && strings.IndexByte("0123456789 ._-/()", c) >= 0)
	}
	switch strings.ToLower(s) {
	case "null", "none", "true", "false", "yes", "no", "on", "off", "y", "n":
		bare = false
	}
	if bare {
		return s
	}
	return strconv.Quote(s)
}
