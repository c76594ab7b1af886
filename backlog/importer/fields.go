package importer

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"autobuild/internal/keyval"
)

// fields is a JSON object. Reading a field with take removes it, so what is left is what nobody understood.
type fields map[string]any

// keyFor finds the first of the names that the object has, however it is spelled.
func (f fields) keyFor(names ...string) (key string, found bool) {
	for _, name := range names {
		if _, found := f[name]; found {
			return name, true
		}
		for other := range f {
			if keyval.Fold(other) == keyval.Fold(name) && (!found || other < key) {
				key, found = other, true
			}
		}
		if found {
			return key, true
		}
	}
	return "", false
}

func (f fields) peek(names ...string) any {
	if key, found := f.keyFor(names...); found {
		return f[key]
	}
	return nil
}

func (f fields) take(names ...string) any {
	key, found := f.keyFor(names...)
	if !found {
		return nil
	}
	value := f[key]
	delete(f, key)
	return value
}

// section takes a field, and puts it under a heading.
func (f fields) section(heading string, names ...string) string {
	return titled(heading, show(f.take(names...)))
}

// rest shows every field that has not been taken.
func (f fields) rest() string { return show(map[string]any(f)) }

// object is a value as an object, or nil.
func object(value any) fields {
	f, _ := value.(map[string]any)
	return f
}

// list is a value as a list, of one element if it is not one.
func list(value any) []any {
	if elements, isList := value.([]any); isList || value == nil {
		return elements
	}
	return []any{value}
}

// word is a value as a short text. Tools write ids as strings, as 3 and as 3.0.
func word(value any) string {
	if number, isNumber := value.(json.Number); isNumber {
		whole, fraction, _ := strings.Cut(string(number), ".")
		if strings.Trim(fraction, "0") == "" {
			return whole
		}
	}
	return strings.TrimSpace(show(value))
}

func isTrue(value any) bool {
	return slices.Contains([]string{"true", "yes", "1"}, strings.ToLower(word(value)))
}

// show writes any value as Markdown. What is empty gives "".
func show(value any) string {
	var bullets []string
	switch value := value.(type) {
	case nil:
	case string:
		return withoutColour(keyval.Unix(value))
	case []any:
		for _, element := range value {
			text := show(element)
			if f := object(element); f != nil {
				text = joinPairs(f.pairs())
			}
			if text != "" {
				bullets = append(bullets, text)
			}
		}
	case map[string]any:
		bullets = fields(value).pairs()
	default:
		return fmt.Sprint(value)
	}
	for i, text := range bullets {
		bullets[i] = "- " + strings.TrimSpace(prefixLines("  ", text))
	}
	return strings.Join(bullets, "\n")
}

// joinPairs puts pairs on one line, unless one of them has several.
func joinPairs(pairs []string) string {
	if strings.Contains(strings.Join(pairs, ""), "\n") {
		return strings.Join(pairs, "\n")
	}
	return strings.Join(pairs, "; ")
}

// pairs shows each field that is not empty as "key: value".
func (f fields) pairs() (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(f)) {
		text := show(f[key])
		switch {
		case strings.TrimSpace(text) == "":
		case strings.HasPrefix(text, "- "):
			pairs = append(pairs, key+":\n"+text)
		default:
			pairs = append(pairs, key+": "+text)
		}
	}
	return pairs
}
