package prompt

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Freeze stores what a prompt was filled in from, under the names that templates use. Methods are not kept.
func Freeze(data any) json.RawMessage {
	frozen, _ := json.Marshal(plain(reflect.ValueOf(data)))
	return frozen
}

func plain(v reflect.Value) any {
	fields := map[string]any{}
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
		for key, value := range v.Seq2() {
			fields[key.String()] = plain(value)
		}
	case reflect.Struct:
		for _, f := range reflect.VisibleFields(v.Type()) {
			if value, err := v.FieldByIndexErr(f.Index); f.IsExported() && err == nil {
				fields[f.Name] = plain(value)
			}
		}
	default:
		return v.Interface()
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
