package testfiles

import (
	"path"
	"slices"
	"strings"
)

const (
	makefileNames = "GNUmakefile makefile Makefile"
	justfileNames = "justfile Justfile .justfile JUSTFILE"
	makeIndent    = "\t"
	justIndent    = "\t "
	// anyTarget is among a walk's targets if make computes some, so that we may have missed them.
	anyTarget = "*"
)

// make follows the rules that a call of make reaches.
func (w *walk) make(args []string, at place) {
	dirs, files := optionValues(args, "-C --directory"), optionValues(args, "-f --file --makefile")
	for _, dir := range dirs {
		at.dir = at.changeDir(dir)
	}
	values := slices.Concat(dirs, files)
	if len(files) == 0 {
		files = strings.Fields(makefileNames)
	}
	for _, dir := range w.glob(at.dir) {
		at.dir, at.script = dir, ""
		if !w.isNew("make", dir, strings.Join(args, " ")) {
			continue
		}
		w.dirs[dir] = true
		m := &makefile{variables: variables{"MAKE": "make", "CURDIR": "."}, built: map[string]bool{}}
		// An added GNUmakefile would take the place of a Makefile, so all are read, the usual name first.
		for _, file := range slices.Backward(files) {
			w.load(m, path.Join(dir, file), makeIndent, at)
		}
		w.buildAll(m, m.goals(args, values), at)
	}
}

// goals picks the targets from make's arguments, of which some are the values of options, and notes assignments.
func (m *makefile) goals(args, values []string) []string {
	var goals []string
	for _, word := range operands(args) {
		name, value, isAssignment := strings.Cut(word, "=")
		isNumber := strings.Trim(word, "0123456789") == "" || word == unknownOutput
		if isAssignment {
			m.variables[name] = value
		} else if !isNumber && !slices.Contains(values, word) {
			goals = append(goals, word)
		}
	}
	if len(goals) == 0 {
		return m.defaultGoals()
	}
	return goals
}

// just follows a justfile, which is near enough to a Makefile to be read as one.
func (w *walk) just(args []string, at place) {
	files := optionValues(args, "-f --justfile")
	m := &makefile{variables: variables{}, built: map[string]bool{}}
	at.script = ""
	for _, dir := range upwards(at.dir) {
		if len(m.rules) > 0 || !w.isNew("just", dir, strings.Join(args, " ")) {
			break
		}
		at.dir = dir
		for _, file := range slices.Concat(files, strings.Fields(justfileNames)) {
			w.load(m, path.Join(dir, file), justIndent, at)
		}
	}
	w.buildAll(m, m.goals(args, files), at)
}

var (
	justParameters = lazy(`(?m)^@?([\w-]+) +[^:\s][^:\n]*:([^=]|$)`)
	justReference  = lazy(`\{\{\s*(\w+)[^}]*\}\}`)
)

// asMakefile drops the parameters of a justfile's recipes, and writes its variables as make does.
func asMakefile(justfile string) string {
	return justReference().ReplaceAllString(justParameters().ReplaceAllString(justfile, "$1:$2"), "$$($1)")
}

// load marks a Makefile, and reads it and those that it includes into m.
func (w *walk) load(m *makefile, name, indent string, at place) {
	if !w.has(name) || m.built[name] {
		return
	}
	m.built[name] = true
	w.mark(name, Script)
	text := w.read(name)
	if indent == justIndent {
		text = asMakefile(text)
	} else {
		w.makefiles[name] = true
	}
	for _, s := range parseMakefile(text, indent) {
		line := unfolded(s.lines[0])
		defined, assigned := makeDefine().FindStringSubmatch(line), makeAssignment().FindStringSubmatch(line)
		included := makeInclude().FindStringSubmatch(line)
		switch {
		case s.targets != "":
			m.rules = append(m.rules, s)
		case defined != nil:
			m.assign(defined[1], "", defined[2])
		case assigned != nil:
			m.assign(assigned[1], assigned[2], assigned[3])
		case included != nil:
			for word := range strings.FieldsSeq(m.expand(included[1])) {
				for _, other := range w.resolve(strings.Trim(word, `'"`), at) {
					w.load(m, other, indent, at)
				}
			}
		}
	}
}

func (w *walk) buildAll(m *makefile, targets []string, at place) {
	for _, target := range targets {
		if strings.ContainsAny(target, "$`") {
			w.targets[anyTarget] = true
		}
		if m.built[target] || len(m.built) > maxTexts {
			continue
		}
		m.built[target], w.targets[target] = true, true
		if hasJudgingName(target) && path.Ext(target) == "" && !m.isPhony(target) {
			w.absent = append(w.absent, path.Join(at.dir, target)) // make would call the target up to date
		}
		for _, rule := range m.rules {
			for pattern := range strings.FieldsSeq(m.expand(rule.targets)) {
				w.applyRule(m, rule, strings.TrimPrefix(pattern, "@"), target, at)
			}
		}
	}
}

// applyRule follows a rule's prerequisites and recipe, if the pattern fits the target.
func (w *walk) applyRule(m *makefile, rule statement, pattern, target string, at place) {
	const maxTargetLength = 200 // a pattern rule may lead to ever longer names
	prefix, suffix, isPattern := strings.Cut(pattern, "%")
	stem, hasPrefix := strings.CutPrefix(target, prefix)
	stem, hasSuffix := strings.CutSuffix(stem, suffix)
	fits := isPattern && hasPrefix && hasSuffix
	if pattern != target && !fits || len(target) > maxTargetLength {
		return
	}
	if strings.Contains(rule.needs, "$") {
		w.targets[anyTarget] = true
	}
	needs := strings.Fields(strings.ReplaceAll(m.expand(rule.needs), "%", stem))
	w.buildAll(m, needs, at)
	first := strings.Join(needs[:min(1, len(needs))], "")
	automatic := strings.NewReplacer("$@", target, "$*", stem, "$<", first, "$^", strings.Join(needs, " "))
	var script strings.Builder
	for _, line := range rule.recipe {
		line = strings.TrimLeft(automatic.Replace(m.expand(line)), "@-+ \t") + "\n"
		w.recipes[at.dir] += line
		script.WriteString("(" + line + ")\n") // each line has a shell of its own
	}
	at.variables = variables{}
	w.follow(script.String(), at)
}
