package config

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"
)

// Schema returns a JSON Schema of the settings file, for editors. It describes
// the usual spelling of each key and value; Load accepts more.
func Schema() ([]byte, error) {
	var c Config
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true}
	root := reflector.Reflect(&c)
	root.Title = "autobuild settings"
	for _, s := range settings(&c) {
		schema := root
		for key := range strings.SplitSeq(s.key, ".") {
			schema = schema.Properties.Value(key)
		}
		s.reset()
		s.describe(schema)
	}
	root.Properties.Value("version").Enum = []any{version}
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

// describe adds what the setting's tags say to its schema.
func (s setting) describe(schema *jsonschema.Schema) {
	schema.Description = s.tag.Get("description")
	switch s.value.Kind() {
	case reflect.Struct:
		return
	case reflect.Slice:
		schema.AnyOf = []*jsonschema.Schema{{Type: "array", Items: schema.Items}, {Type: "string"}, {Type: "null"}}
		schema.Type, schema.Items = "", nil
	case reflect.String:
		for choice := range strings.FieldsSeq(s.rule("oneof")) {
			schema.Enum = append(schema.Enum, choice)
		}
	case reflect.Int, reflect.Float64:
		schema.Minimum, schema.Maximum = json.Number(s.rule("min")), json.Number(s.rule("max"))
	}
	if s.tag.Get("default") != "" || s.value.Kind() == reflect.Bool {
		schema.Default = s.value.Interface()
	}
}

// Key is a setting that --set takes.
type Key struct {
	Name, Description string
	Choices           []string // if there are few
}

// Keys lists the settings.
func Keys() (keys []Key) {
	for _, s := range settings(&Config{}) {
		key := Key{s.key, s.tag.Get("description"), strings.Fields(s.rule("oneof"))}
		if s.value.Kind() == reflect.Bool {
			key.Choices = []string{"true", "false"}
		}
		if s.value.Kind() != reflect.Struct {
			keys = append(keys, key)
		}
	}
	return keys
}
