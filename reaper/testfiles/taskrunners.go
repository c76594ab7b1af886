package testfiles

import (
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const taskfileNames = "{T,t}askfile{,.dist}.{yml,yaml}"

// taskfile is what we read of a Taskfile. Its parts come in many shapes.
type taskfile struct {
	Includes map[string]any
	Tasks    map[string]any
}

// task follows the tasks that a call of Task reaches.
func (w *walk) task(args []string, at place) {
	for _, dir := range optionValues(args, "-d --dir") {
		at.dir = at.changeDir(dir)
	}
	names := operands(args)
	if len(names) == 0 {
		names = []string{"default"}
	}
	for _, pattern := range append(optionValues(args, "-t --taskfile"), taskfileNames) {
		for _, file := range w.glob(path.Join(at.dir, pattern)) {
			w.followTasks(file, names, at)
		}
	}
	w.taskRunner("taskipy", args, at)
}

func (w *walk) followTasks(file string, names []string, at place) {
	if !w.isNew("task", file, strings.Join(names, " ")) {
		return
	}
	w.mark(file, Script)
	var parsed taskfile
	_ = yaml.Unmarshal([]byte(w.read(file)), &parsed) // one that cannot be read has no tasks
	for _, name := range names {
		here := place{dir: at.dir, variables: variables{}, depth: at.depth}
		fields, _ := parsed.Tasks[name].(map[string]any)
		if dir, hasDir := fields["dir"].(string); hasDir {
			here.dir = path.Join(at.dir, dir)
		}
		// Each string of a task may be a command, or the name of another task.
		texts := stringsIn(parsed.Tasks[name])
		w.follow(taskTemplate().ReplaceAllString(strings.Join(texts, "\n"), "$$_"), here)
		for _, text := range texts {
			w.followTasks(file, []string{text}, at)
		}
		space, inner, _ := strings.Cut(name, ":")
		for _, included := range stringsIn(parsed.Includes[space]) {
			included = path.Join(path.Dir(file), included)
			for _, other := range slices.Concat(w.glob(included), w.glob(included+"/"+taskfileNames)) {
				if !w.isFolder(other) {
					w.followTasks(other, []string{inner}, at)
				}
			}
		}
	}
}

var taskTemplate = lazy(`\{\{[^}]*\}\}`)

// stringsIn lists the strings of a task, other than those that describe it or name its sources.
func stringsIn(value any) []string {
	var texts []string
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			texts = append(texts, stringsIn(item)...)
		}
	case map[string]any:
		for key := range strings.FieldsSeq("taskfile deps preconditions sh task cmd cmds") {
			texts = append(texts, stringsIn(value[key])...)
		}
	}
	return texts
}

// taskFiles are where the task runners of Python and Ruby keep their commands.
var taskFiles = []struct{ program, file, keys string }{
	{"tox", "tox.ini", "testenv*.commands*"},
	{"tox", "setup.cfg", "testenv*.commands*"},
	{"tox", "tox.toml", "*commands*"},
	{"tox", "pyproject.toml", "tool.tox.*"},
	{"poe", "pyproject.toml", "tool.poe.tasks.*"},
	{"pdm", "pyproject.toml", "tool.pdm.scripts.*"},
	{"hatch", "pyproject.toml", "tool.hatch.envs.*.scripts.*"},
	{"taskipy", "pyproject.toml", "tool.taskipy.tasks.*"},
	{"nox", "noxfile.py", ""},
	{"rake", "Rakefile", ""},
}

// taskRunner follows all of a runner's commands, whichever it is asked for.
func (w *walk) taskRunner(program string, args []string, from place) {
	w.words[program] = true
	w.command(command{words: args}, from) // as in `pdm run python check.py`
	if !w.isNew(program, from.dir) {
		return
	}
	// Since some of the commands are not run, a script does not count as machinery only because it is among them.
	at := place{dir: from.dir, variables: variables{}, depth: from.depth, isJudged: program != "tox"}
	for _, row := range taskFiles {
		file := path.Join(at.dir, row.file)
		if row.program != program || !w.has(file) {
			continue
		}
		if row.keys == "" {
			w.followProgram(w.read(file), at)
			continue
		}
		for _, value := range settingValues(file, w.read(file), row.keys) {
			value = strings.NewReplacer("{envpython}", "python", "{toxinidir}", ".", "{tox_root}", ".").Replace(value)
			if path.Ext(file) == ".toml" {
				w.followProgram(value, at)
			}
			w.follow(strings.Trim(value, "\"' \n"), at)
		}
	}
}
