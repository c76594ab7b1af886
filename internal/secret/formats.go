package secret

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

// This file finds the named values in a file of settings.

func inFile(name, content string) []credential {
	found := within(name, readerOf(name, content)(content))
	if strings.Contains(content, privateKeyHeader) {
		found = append(found, keysIn(name, content)...)
	}
	// Such as Rails's master.key.
	if bare := strings.TrimSpace(content); !strings.ContainsAny(strings.TrimRight(bare, "="), " \n=:<") {
		found = append(found, inValue(name, bare)...)
	}
	// A project's settings are full of its own words, which plans and summaries need.
	return slices.DeleteFunc(found, func(c credential) bool { return c.doubtful })
}

// readerOf picks the function that reads a file's format.
func readerOf(name, content string) func(text string) []credential {
	switch {
	case strings.Contains(name, "netrc") || strings.HasPrefix(content, "machine "):
		return inNetrc
	case strings.Contains(name, "pgpass"):
		return inPgpass
	case strings.HasPrefix(strings.TrimLeft(content, "\ufeff \t\r\n"), "<"):
		return inXML
	}
	return inSettings
}

// inSettings reads JSON, or else lines that each give a name its value, as in .env, INI, TOML and YAML files.
func inSettings(text string) (found []credential) {
	var parsed any
	if json.Unmarshal([]byte(text), &parsed) == nil {
		return inJSON("", parsed)
	}
	for line := range strings.Lines(text) {
		if name, value := parseSetting(line); value != "" && !isExpression(value) {
			found = append(found, inValue(name, value)...)
		}
	}
	return found
}

func inJSON(name string, value any) (found []credential) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			found = append(found, inJSON(key, member)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, inJSON(name, item)...)
		}
	case string:
		if name == "access" || name == "refresh" { // as OpenCode calls them
			name += " token"
		}
		if !isExpression(value) {
			found = inValue(name, value)
		}
	}
	return found
}

// parseSetting reads a line such as `export NAME="value" # why` or `name: value`. It gives no value for code.
func parseSetting(line string) (name, value string) {
	line = strings.TrimPrefix(strings.TrimLeft(line, "#; \t"), "export ")
	name, value, _ = strings.Cut(line, "=")
	if before, after, found := strings.Cut(line, ": "); found && len(before) < len(name) {
		name, value = before, after
	}
	name = name[strings.LastIndexByte(name, ':')+1:] // .npmrc puts a registry first
	name, value = strings.Trim(name, ` "'`), strings.TrimSpace(value)
	if strings.Contains(name, " ") {
		return "", ""
	}
	for _, quote := range []string{`"`, `'`} {
		if rest, isQuoted := strings.CutPrefix(value, quote); isQuoted {
			value, _, _ = strings.Cut(rest, quote)
			return name, value
		}
	}
	value, _, _ = strings.Cut(value, " #")
	if strings.ContainsAny(value, "([") && strings.ContainsAny(value[len(value)-1:], ")],;") {
		return "", ""
	}
	return name, strings.TrimSpace(value)
}

// inXML reads elements, attributes, and pairs such as <add key="Password" value="...">.
func inXML(text string) (found []credential) {
	add := func(name, value string) {
		if !isExpression(value) {
			found = append(found, inValue(name, value)...)
		}
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	element := ""
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return found
		}
		switch token := token.(type) {
		case xml.StartElement:
			element = token.Name.Local
			attributes := map[string]string{}
			for _, a := range token.Attr {
				attributes[a.Name.Local] = a.Value
				add(a.Name.Local, a.Value)
			}
			add(cmp.Or(attributes["key"], attributes["name"]), attributes["value"])
		case xml.CharData:
			add(element, string(token))
		case xml.EndElement:
			element = ""
		}
	}
}

// inNetrc reads words, of which each password follows the word "password".
func inNetrc(text string) (found []credential) {
	previous := ""
	for word := range strings.FieldsSeq(text) {
		if previous == "password" {
			found = append(found, inValue(previous, strings.Trim(word, `"`))...)
		}
		previous = word
	}
	return found
}

// inPgpass reads lines of the form host:port:database:user:password.
func inPgpass(text string) (found []credential) {
	const fields = 5
	for line := range strings.Lines(text) {
		parts := strings.SplitN(line, ":", fields)
		if len(parts) == fields && !strings.HasPrefix(line, "#") {
			found = append(found, inValue("password", parts[fields-1])...)
		}
	}
	return found
}
