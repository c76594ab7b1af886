package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema returns a JSON Schema of the settings file, for editors. It describes
// the usual spelling of each key and value; Load accepts more.
func Schema() ([]byte, error) {
	root := objectSchema()
	root.Schema = "https://json-schema.org/draft/2020-12/schema"
	root.Title = "autobuild settings"
	for _, s := range settings(&Config{}) {
		s.reset()
		schema, err := s.schema()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.key, err)
		}
		path := strings.Split(s.key, ".")
		parent := root
		for _, key := range path[:len(path)-1] {
			parent = parent.Properties[key]
		}
		key := path[len(path)-1]
		parent.Properties[key] = schema
		parent.PropertyOrder = append(parent.PropertyOrder, key)
	}
	root.Properties["version"].Enum = []any{version}
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

// objectSchema describes a mapping that has only the keys that are then added to it.
func objectSchema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}, // written as false
	}
}

// limitedSchema describes a command with the paths that it covers.
func limitedSchema() *jsonschema.Schema {
	schema := objectSchema()
	schema.Required = []string{"run"}
	schema.Properties["run"] = &jsonschema.Schema{Type: "string"}
	schema.Properties["paths"] = &jsonschema.Schema{
		Description: "The folders, files or globs that the command covers.",
		Types:       []string{"array", "string"},
		Items:       &jsonschema.Schema{Type: "string"},
	}
	return schema
}

// schema describes a setting that has its default value.
func (s setting) schema() (schema *jsonschema.Schema, err error) {
	switch s.value.Kind() {
	case reflect.Struct:
		schema = objectSchema()
	case reflect.Slice:
		list := &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}}
		for _, choice := range s.choices() {
			list.Items.Enum = append(list.Items.Enum, choice)
		}
		if s.paths != nil {
			list.Items = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{list.Items, limitedSchema()}}
		}
		schema = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{list, {Type: "string"}, {Type: "null"}}}
	case reflect.String:
		schema = &jsonschema.Schema{Type: "string"}
		for _, choice := range s.choices() {
			schema.Enum = append(schema.Enum, choice)
		}
	case reflect.Bool:
		schema = &jsonschema.Schema{Type: "boolean"}
	case reflect.Int:
		schema = &jsonschema.Schema{Type: "integer", Minimum: s.bound("min"), Maximum: s.bound("max")}
	default:
		schema = &jsonschema.Schema{Type: "number", Minimum: s.bound("min"), Maximum: s.bound("max")}
	}
	schema.Description = s.help
	if s.preset != "" || s.value.Kind() == reflect.Bool {
		schema.Default, err = json.Marshal(s.value.Interface())
	}
	return schema, err
}

// bound is the number in a rule, or nil if the setting has no such rule.
func (s setting) bound(rule string) *float64 {
	n, ok := number(s.rule(rule))
	if !ok {
		return nil
	}
	return &n
}

// Key is a setting that --set takes.
type Key struct {
	Name, Description string
	Choices           []string // if there are few
}

// Keys lists the settings.
func Keys() (keys []Key) {
	for _, s := range settings(&Config{}) {
		if s.nested() {
			continue
		}
		key := Key{Name: s.key, Description: s.help, Choices: s.choices()}
		if s.value.Kind() == reflect.Bool {
			key.Choices = []string{"true", "false"}
		}
		keys = append(keys, key)
	}
	return keys
}
