package keyval

import (
	"strings"
	"unicode"
)

// List returns the entry's values. One value is a list of one, and the bare
// word none is an empty list.
func (f Field) List() ([]string, error) { return f.list(false) }

// Names is List for ids and paths, where commas also part unquoted values.
func (f Field) Names() ([]string, error) { return f.list(true) }

func (f Field) list(commas bool) ([]string, error) {
	if node := f.anchored(); node != nil {
		return nodeList(node)
	}
	items, err := f.items(commas)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, item := range items {
		more, err := item.values(commas)
		if err != nil {
			return nil, err
		}
		values = append(values, more...)
	}
	return values, nil
}

// Item is a value of a list, or else a mapping in it.
type Item struct {
	Value  string
	Fields []Field
	Errors []Error // in the mapping
}

// Items is List for a list that may also hold mappings.
func (f Field) Items() (list []Item, err error) {
	if f.anchored() != nil {
		values, err := f.List()
		return asItems(values), err
	}
	items, err := f.items(false)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		if mapping, ok := item.mapping(); ok {
			list = append(list, mapping)
			continue
		}
		values, err := item.values(false)
		if err != nil {
			return nil, err
		}
		list = append(list, asItems(values)...)
	}
	return list, nil
}

func asItems(values []string) (items []Item) {
	for _, value := range values {
		items = append(items, Item{Value: value})
	}
	return items
}

// mapping reads an item that has keys. A shell's { a; b; } has none.
func (f Field) mapping() (item Item, ok bool) {
	s := content(f.Raw)
	inner, inBraces := strings.CutPrefix(s, "{")
	key, _, hasKey := CutKey(inner)
	switch {
	case inBraces && hasKey && !strings.Contains(key, " "):
		item.Fields, item.Errors = SplitFlow(s, f.Line)
	case startsWithKey(s):
		item.Fields, item.Errors = Split(f.Raw, f.Line)
		for i := range item.Fields {
			item.Fields[i].doc = f.doc
		}
	default:
		return item, false
	}
	return item, true
}

// values reads an item that has no keys. With commas it may hold several.
func (f Field) values(commas bool) (values []string, err error) {
	item := content(f.Raw)
	if item == "" || isNull(item) {
		return nil, nil
	}
	if startsWithKey(item) {
		return nil, errNotList
	}
	parts := []string{item}
	if commas && !isBlock(item) && strings.Contains(item, ",") {
		parts = splitCommas(plain(item, false))
	}
	for _, part := range parts {
		value, err := scalar(strings.TrimSpace(part), false)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(value) != "" {
			values = append(values, value)
		}
	}
	return values, nil
}

// items cuts the entry into the items of its list, as they are written. They have no key.
func (f Field) items(commas bool) (items []Field, err error) {
	s := content(f.Raw)
	if raws, isList := flowItems(s); isList {
		for _, raw := range raws {
			items = append(items, Field{Line: f.Line, Raw: raw})
		}
		return items, nil
	}
	switch {
	case isItem(s):
		return f.blockItems(), nil
	case s == "" || strings.EqualFold(plain(s, false), "none"):
		return nil, nil
	case s[0] == '[' && !strings.Contains(s, "]"):
		return nil, errOpen
	}
	bare := !isBlock(s) && !isQuote(s[0])
	separated := commas && strings.Contains(s, ",")
	severalLines := f.below() && isSeveralLines(s)
	if severalLines && bare && !separated && !startsWithKey(s) {
		return nil, errDashes // YAML would join the lines into one value
	}
	return []Field{f}, nil
}

// flowItems splits [a, b]. It refuses text whose first bracket closes early,
// such as the command [ -f a ] && [ -f b ].
func flowItems(s string) ([]string, bool) {
	if !strings.HasPrefix(s, "[") {
		return nil, false
	}
	s = plain(s, false)
	depth := 0
	for i := range outsideQuotes(s) {
		switch s[i] {
		case '[':
			depth++
		case ']':
			depth--
			if depth != 0 {
				continue
			}
			if i < len(s)-1 {
				return nil, false
			}
			return splitCommas(s[1:i]), true
		}
	}
	return nil, false
}

// splitCommas splits at the commas that are in no quotes, braces or brackets.
func splitCommas(s string) (parts []string) {
	depth, start := 0, 0
	for i := range outsideQuotes(s) {
		switch s[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case ',':
			if depth <= 0 {
				parts = append(parts, s[start:i])
				start = i + 1
			}
		}
	}
	return append(parts, s[start:])
}

// blockItems splits a list of "- item" lines, and puts a space in the place of each item's dash.
// A dash starts an item wherever it stands, except inside a mapping or a | or > block.
func (f Field) blockItems() (items []Field) {
	start := 0       // where the last item's line starts in Raw
	margin := 0      // the indentation of its dash
	nesting := false // whether it is a mapping or a block
	for rest, number := f.Raw, f.Line; rest != ""; number++ {
		at := len(f.Raw) - len(rest)
		var line string
		line, rest = CutLine(rest)
		trimmed := strings.TrimLeftFunc(line, unicode.IsSpace)
		indent := len(line) - len(trimmed)
		if isItem(trimmed) && (!nesting || indent <= margin) {
			value := strings.TrimSpace(trimmed[1:])
			start = at
			margin = indent
			nesting = value != "" && (isBlock(value) || startsWithKey(value))
			items = append(items, Field{Line: number, doc: f.doc})
		}
		if len(items) > 0 {
			items[len(items)-1].Raw = f.Raw[start : at+len(line)]
		}
	}
	for i, item := range items {
		items[i].Raw = strings.Replace(item.Raw, "-", " ", 1)
	}
	return items
}
