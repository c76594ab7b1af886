package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// yamlMap is a mapping whose values are read when they are asked for, so that an odd one hides no other.
type yamlMap map[string]yaml.Node

func (m yamlMap) text(key string) (value string) {
	n := m[key]
	_ = n.Decode(&value) // what is not text is absent
	return value
}

func (m yamlMap) child(key string) (value yamlMap) {
	n := m[key]
	_ = n.Decode(&value) // likewise
	return value
}

func (m yamlMap) children(key string) (values []yamlMap) {
	n := m[key]
	_ = n.Decode(&values) // likewise
	return values
}

// texts reads a value, or a list of them however nested.
func (m yamlMap) texts(key string) (values []string) {
	n := m[key]
	var value any
	_ = n.Decode(&value) // likewise
	var flatten func(any)
	flatten = func(value any) {
		switch value := value.(type) {
		case string:
			values = append(values, value)
		case []any:
			for _, item := range value {
				flatten(item)
			}
		}
	}
	flatten(value)
	return values
}

// keys lists the keys in the order of the file.
func (m yamlMap) keys() []string {
	return slices.SortedFunc(maps.Keys(m), func(a, b string) int {
		return cmp.Or(m[a].Line-m[b].Line, strings.Compare(a, b))
	})
}

// variables adds those under a key to the outer ones.
func (m yamlMap) variables(key string, outer map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, outer)
	own := m.child(key)
	for name := range own {
		all[name] = own.text(name)
	}
	return all
}

func (f *finder) readYAML(name string) (document yamlMap) {
	if err := yaml.Unmarshal([]byte(f.top.read(name)), &document); err != nil {
		f.leaveOut(name, "it cannot be read: "+err.Error())
	}
	return document
}
