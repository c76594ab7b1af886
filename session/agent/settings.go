package agent

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/tidwall/jsonc"
)

// table is an agent's settings or login, or a part of them, as read from JSON or TOML.
type table map[string]any

// at returns the table below some keys, and makes those that are missing.
func (t table) at(keys ...string) table {
	for _, key := range keys {
		below, _ := t[key].(map[string]any)
		if below == nil {
			below = map[string]any{}
			t[key] = below
		}
		t = below
	}
	return t
}

// find is at that changes nothing. It gives nil for a table that is missing.
func (t table) find(keys ...string) table {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t table) text(key string) string {
	value, _ := t[key].(string)
	return value
}

// merge lays another table over t, at every depth.
func (t table) merge(over table) {
	for key, value := range over {
		if below, ok := value.(map[string]any); ok {
			t.at(key).merge(below)
		} else {
			t[key] = value
		}
	}
}

// only copies the keys that match a pattern. Spaces separate the patterns, and a dot leads into a table.
func (t table) only(patterns string) table {
	kept := table{}
	for pattern := range strings.FieldsSeq(patterns) {
		first, rest, goesOn := strings.Cut(pattern, ".")
		for key, value := range t {
			matches, _ := path.Match(first, key) // the patterns are well formed
			switch {
			case matches && !goesOn:
				kept[key] = value
			case matches && t.find(key) != nil:
				kept.at(key).merge(t.find(key).only(rest))
			}
		}
	}
	return kept
}

func (t table) json() []byte {
	data, _ := json.Marshal(t) // it holds only what was read from JSON, and plain values
	return data
}

// parseJSON reads JSON that may have comments. No text is an empty table.
func (a *Access) parseJSON(data []byte, source string) table {
	var read table
	if len(data) > 0 && json.Unmarshal(jsonc.ToJSON(data), &read) != nil {
		a.fail(fmt.Errorf("cannot read %s, which may hold a key: correct its JSON", source))
	}
	if read == nil {
		return table{}
	}
	return read
}

// readJSON is parseJSON for a file, which may be missing.
func (a *Access) readJSON(file string) table { return a.parseJSON(a.from.Read(file), file) }

// storedLogin reads the agent's stored login. One that cannot be read is none, as it is to the agent.
func (a *Access) storedLogin() table {
	if a.provider != nil {
		return table{}
	}
	return parseLogin(a.from.Login())
}

func parseLogin(data []byte) table {
	var login table
	if json.Unmarshal(data, &login) != nil || login == nil {
		return table{}
	}
	return login
}
