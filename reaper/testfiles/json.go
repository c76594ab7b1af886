package testfiles

import (
	"strings"
)

// jsonSplicer swaps the members whose dotted keys are picked. The text may have comments.
func jsonSplicer(isPicked func(key string) bool) splicer {
	return func(host, donor string) (string, bool) {
		own, given := outlineJSON(host, isPicked), outlineJSON(donor, isPicked)
		if own == nil || given == nil {
			return "", false
		}
		spliced := own.with(given)
		if spliced == own.text {
			return host, true
		}
		return setLastCommas(spliced, ""), true
	}
}

// setLastCommas puts a comma, or nothing, after each object's last member.
// With commas there, members can come and go without regard to their neighbours.
func setLastCommas(text, comma string) string {
	code := cSyntax.mask(text)
	var edits []edit
	for i := range len(code) {
		if code[i] != '}' {
			continue
		}
		end := len(strings.TrimRight(code[:i], " \t\n"))
		start := len(strings.TrimSuffix(code[:end], ","))
		if !strings.HasSuffix(code[:start], "{") {
			edits = append(edits, edit{start: start, end: end, text: comma})
		}
	}
	return apply(text, edits)
}

// jsonReader fills in the outline of a JSON text.
type jsonReader struct {
	*outline
	code     string
	isPicked func(key string) bool
}

func outlineJSON(text string, isPicked func(key string) bool) *outline {
	if text == "" {
		text = "{}"
	}
	text = setLastCommas(text, ",")
	r := jsonReader{newOutline(text), cSyntax.mask(text), isPicked}
	open := skipSpace(r.code, 0)
	if !strings.HasPrefix(r.code[open:], "{") || !r.readObject("", home{}, open) {
		return nil
	}
	return r.outline
}

// readObject reports false if the object is malformed, or has a key twice.
func (r jsonReader) readObject(name string, h home, open int) bool {
	end := afterGroup(r.code, open) - 1
	if end < 0 {
		return false
	}
	h.at = insertionPoint(r.text, end)
	if h.open != "" {
		h.close = r.text[h.at:end] + "},\n"
	}
	r.homes[name] = h
	seen := map[string]bool{}
	for at := skipSpace(r.code, open+1); at < end; {
		colon, comma := scanTo(r.code[:end], at, ":"), scanTo(r.code[:end], at, ",")
		if r.code[at] != '"' || colon < 0 || comma <= colon {
			return false
		}
		key := dotted(name, unquoted(strings.TrimSpace(r.text[at:colon])))
		if seen[key] && !strings.HasSuffix(key, "//") {
			return false
		}
		seen[key] = true
		value := skipSpace(r.code, colon+1)
		if r.isPicked(key) {
			r.add(name, key, at, comma+1)
		} else if name == "" && key != "" && r.code[value] == '{' {
			inner := home{parent: name, open: r.text[insertionPoint(r.text, at):value+1] + "\n"}
			if !r.readObject(key, inner, value) {
				return false
			}
		}
		at = skipSpace(r.code, comma+1)
	}
	return true
}

// jsonValues is the text of the members whose keys match the patterns.
func jsonValues(text, patterns string) string {
	o := outlineJSON(text, func(key string) bool { return isKey(patterns, key) })
	if o == nil {
		return ""
	}
	var values []string
	for _, p := range o.parts {
		values = append(values, o.text[p.start:p.end])
	}
	return strings.Join(values, "\n")
}
