// Package mcp reads a project's .mcp.json, which lists the servers that give Claude Code further tools.
//
// It is not part of autobuild's library: its names may change in any release.
package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// The files of a project that say which servers it has. The last is a person's own, and is not committed.
const (
	File          = ".mcp.json"
	Settings      = ".claude/settings.json"
	LocalSettings = ".claude/settings.local.json"
)

// Config is the servers that sessions get.
type Config struct {
	Found   bool // whether the project has the file
	Servers []Server
	// Env is what the project's settings add to Claude Code's environment.
	Env map[string]any
	// Problems say what was left out, and why.
	Problems []string
}

// Server is an entry of the file.
type Server struct {
	Name               string `json:"-"`
	Type, Command, URL string
	Args               []string
	Env, Headers       map[string]string

	entry json.RawMessage // with the fields that we do not know
}

// Parse reads the file, without the servers that Claude Code's settings disable.
func Parse(file []byte, settings ...[]byte) (c Config) {
	c.Found = true
	entries, err := entriesOf(file)
	if err != nil {
		return Config{Found: true, Problems: []string{err.Error() + ", so sessions get no MCP server"}}
	}
	for _, data := range settings {
		var s struct {
			Env                    map[string]any
			DisabledMcpjsonServers []string
		}
		_ = decode(data, &s) // Claude Code makes do without them too
		for _, name := range s.DisabledMcpjsonServers {
			delete(entries, name)
		}
		if c.Env == nil {
			c.Env = s.Env
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		server := Server{Name: name, entry: entries[name]}
		if err := server.read(); err != nil {
			c.Problems = append(c.Problems, fmt.Sprintf("%s is left out: %v", server, err))
			continue
		}
		c.Servers = append(c.Servers, server)
	}
	return c
}

func entriesOf(file []byte) (map[string]json.RawMessage, error) {
	var top, entries map[string]json.RawMessage
	if err := decode(file, &top); err != nil {
		return nil, err
	}
	if len(top) > 0 && json.Unmarshal(top["mcpServers"], &entries) != nil {
		return nil, errors.New(File + ` has no "mcpServers" object`)
	}
	return entries, nil
}

// decode reads JSON as people save it. Its errors quote no value, since that may be a secret.
func decode(data []byte, into any) error {
	content, notText := keyval.Decode(data)
	if notText != nil {
		return fmt.Errorf("%s:%d is not UTF-8", File, notText.Line)
	}
	plain := jsonc.ToJSON([]byte(keyval.Unix(content)))
	err := json.Unmarshal([]byte(cmp.Or(strings.TrimRight(string(plain), " \t\n"), "{}")), into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(string(plain[:max(0, syntax.Offset-1)]), "\n")
		return fmt.Errorf("%s:%d is not JSON (%w)", File, line, err)
	}
	if err != nil {
		return errors.New(File + " is not a JSON object")
	}
	return nil
}

// read fills in the server from its entry, or says why Claude Code would pass over it.
func (s *Server) read() error {
	err := json.Unmarshal(s.entry, s)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("its %s cannot hold a %s", strings.ToLower(cmp.Or(mistyped.Field, "entry")), mistyped.Value)
	}
	switch {
	case s.Type == "" && s.Command == "" && s.URL != "":
		return errors.New(`it needs "type": "http" beside its url`)
	case s.IsLocal() && s.Command == "":
		return errors.New("it has no command")
	case !s.IsLocal() && !text.Matches("http streamable-http sse ws", s.Type):
		return errors.New("its type is none of stdio, http, sse and ws")
	case !s.IsLocal() && s.URL == "":
		return errors.New("it has no url")
	}
	return err
}

func (s Server) String() string { return fmt.Sprintf("%s: the server %q", File, s.Name) }

// IsLocal reports whether Claude Code starts the server itself.
func (s Server) IsLocal() bool { return s.Type == "" || s.Type == "stdio" }

// JSON is the file for Claude Code, which fills in its variables.
func (c Config) JSON() []byte {
	entries := map[string]json.RawMessage{}
	for _, s := range c.Servers {
		entries[s.Name] = s.entry
	}
	data, _ := json.Marshal(map[string]any{"mcpServers": entries}) // each was read from JSON
	return data
}

// Names lists the servers.
func (c Config) Names() (names []string) {
	for _, s := range c.Servers {
		names = append(names, s.Name)
	}
	return names
}

// Expand fills in ${NAME} and ${NAME:-default} as Claude Code does, and lists the variables that have no value.
func Expand(s string, getenv func(string) string) (expanded string, unset []string) {
	reference := regexp.MustCompile(`\$\{(\w+)(:-[^}]*)?\}`)
	expanded = reference.ReplaceAllStringFunc(s, func(written string) string {
		parts := reference.FindStringSubmatch(written)
		name, fallback := parts[1], parts[2]
		if getenv(name) == "" && fallback == "" {
			unset = append(unset, name)
			return written
		}
		return cmp.Or(getenv(name), strings.TrimPrefix(fallback, ":-"))
	})
	return expanded, unset
}

// Unset lists the variables that the server names, and that have no value.
func (s Server) Unset(getenv func(string) string) []string {
	words := slices.Concat([]string{s.Command, s.URL}, s.Args)
	words = slices.AppendSeq(words, maps.Values(s.Env))
	words = slices.AppendSeq(words, maps.Values(s.Headers))
	_, unset := Expand(strings.Join(words, "\n"), getenv)
	return slices.Compact(slices.Sorted(slices.Values(unset)))
}
