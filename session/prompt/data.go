package prompt

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Freeze stores what a prompt was filled in from, under the names that templates use. Methods are not kept.
func Freeze(data any) json.RawMessage {
	frozen, _ := json.Marshal(plain(reflect.ValueOf(data))) // data that JSON cannot hold is not kept
	return frozen
}

// plain copies v into maps and slices, so that JSON tags and marshalling methods do not rename its parts.
func plain(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.Pointer, reflect.Interface:
		return plain(v.Elem())
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i))
		}
		return items
	case reflect.Map:
		entries := map[string]any{}
		for key, value := range v.Seq2() {
			entries[key.String()] = plain(value)
		}
		return entries
	case reflect.Struct:
		return plainFields(v)
	}
	return v.Interface()
}

func plainFields(v reflect.Value) map[string]any {
	fields := map[string]any{}
	for _, f := range reflect.VisibleFields(v.Type()) {
		value, err := v.FieldByIndexErr(f.Index) // fails behind an embedded nil pointer
		if err == nil && f.IsExported() {
			fields[f.Name] = plain(value)
		}
	}
	return fields
}

// Thaw reads what Freeze stored, so that it fills in a prompt as it did then.
func Thaw(frozen json.RawMessage) (data any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(frozen))
	decoder.UseNumber()
	err = decoder.Decode(&data)
	return typed(data), err
}

// typed gives numbers and lists of strings the types that a template's functions take.
func typed(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
	case map[string]any:
		for key := range v {
			v[key] = typed(v[key])
		}
	case []any:
		var words []string
		for i := range v {
			if word, ok := v[i].(string); ok {
				words = append(words, word)
			}
			v[i] = typed(v[i])
		}
		if len(words) == len(v) {
			return words
		}
	}
	return value
}
