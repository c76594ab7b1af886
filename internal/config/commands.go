package config

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"autobuild/internal/keyval"
)

// Paths holds, by command, the paths that it is limited to. A command that is not among them covers everything.
type Paths map[string][]string

// pathsOf finds the field for the Paths of a setting, if it is a list of commands that may have some.
func (c *Config) pathsOf(key string) *Paths {
	return map[string]*Paths{"checks": &c.CheckPaths, "setup": &c.SetupPaths}[key]
}

const limitedForm = "write `- run: COMMAND`, and below run, `paths: [FOLDER]`"

// readCommands sets a list whose items are each a command, or a mapping of run and paths.
func (s setting) readCommands(f keyval.Field) *Problem {
	items, err := f.Items()
	if err != nil {
		return s.problem(err.Error(), `write it as ["one", "two"]`)
	}
	var commands, unlimited []string
	limits := Paths{}
	for _, item := range items {
		command, paths, bad := s.readCommand(item)
		if bad != nil {
			return bad
		}
		if len(paths) == 0 {
			unlimited = append(unlimited, command)
		}
		commands = append(commands, command)
		limits[command] = append(limits[command], paths...)
	}
	for _, command := range unlimited {
		delete(limits, command)
	}
	if len(limits) == 0 {
		limits = nil
	}
	s.value.Set(reflect.ValueOf(commands))
	*s.paths = limits
	return nil
}

func (s setting) readCommand(item keyval.Item) (command string, paths []string, bad *Problem) {
	if item.Value != "" {
		return item.Value, nil, nil
	}
	if len(item.Errors) > 0 {
		return "", nil, s.problem("has an entry that cannot be read", limitedForm).on(item.Errors[0].Line)
	}
	var seen []string
	for _, f := range item.Fields {
		key := keyval.Fold(f.Key)
		var err error
		switch {
		case slices.Contains(seen, key):
			bad = s.problem("has an entry with "+show(f.Key)+" twice", "start each entry with a dash")
		case key == "run":
			command, err = f.Text()
		case key == "paths":
			paths, err = f.Names()
			bad = s.checkPaths(paths)
		default:
			bad = s.problem("has an entry with the unknown key "+show(f.Key), limitedForm+", or quote the command")
		}
		if err != nil {
			bad = s.problem("has an entry whose "+key+" "+err.Error(), limitedForm)
		}
		if bad != nil {
			return "", nil, bad.on(f.Line)
		}
		seen = append(seen, key)
	}
	if command == "" {
		return "", nil, s.problem("has an entry with no command", limitedForm).on(item.Fields[0].Line)
	}
	return command, tidyPaths(paths), nil
}

// checkPaths refuses what could cover nothing, since its command would then be skipped for ever.
func (s setting) checkPaths(paths []string) *Problem {
	if len(paths) == 0 {
		return s.problem("has an entry whose paths are empty", "list some, or take the key out")
	}
	for _, p := range tidyPaths(paths) {
		switch {
		case strings.HasPrefix(p, "!"):
			return s.problem("cannot have the path "+show(p), "list what the command covers, with no exceptions")
		case !inside(p) || !doublestar.ValidatePattern(p):
			return s.problem("cannot have the path "+show(p), "name a folder, file or glob inside the repository")
		}
	}
	return nil
}

// tidyPaths gives paths their usual spelling. As in .gitignore, a glob with no slash matches in any folder.
func tidyPaths(paths []string) (tidy []string) {
	for _, p := range paths {
		p = strings.ReplaceAll(p, `\`, "/")
		isLoose := !strings.Contains(p, "/") && strings.ContainsAny(p, "*?") && p[0] != '!'
		if isLoose {
			p = "**/" + p
		}
		p = path.Clean(strings.TrimLeft(p, "/"))
		if p == "." {
			p = "**/*"
		}
		tidy = append(tidy, p)
	}
	return tidy
}

// quoteCommand writes a command, with its paths if it has some, as an item of a [list].
func quoteCommand(command string, paths []string) string {
	if len(paths) == 0 {
		return keyval.Quote(command)
	}
	return "{run: " + keyval.Quote(command) + ", paths: " + quoteList(paths, nil) + "}"
}

func quoteList(values []string, paths Paths) string {
	var items []string
	for _, value := range values {
		items = append(items, quoteCommand(value, paths[value]))
	}
	return "[" + strings.Join(items, ", ") + "]"
}
