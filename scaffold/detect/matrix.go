package detect

import (
	"slices"
	"strings"

	"autobuild/internal/text"
)

var (
	expression = text.Pattern(`\$\{\{\s*(.*?)\s*\}\}`)
	// picksWork matches a value of a matrix that is a folder, a script or a whole command. Another, such as the number
	// of a shard, must not be filled in: the first variant would seem to do the work of all.
	picksWork = text.Pattern(
		`(?m)(?:^|\b(?:cd|run|make|yarn|pnpm) )[\w./-]*\$\{\{\s*matrix\.([\w-]+)\s*\}\}(/|\s|$)`)
)

// variants gives the job with its expressions filled in, once for each folder or script that its matrix lists.
func (j job) variants(matrix yamlMap) (jobs []job) {
	values := map[string]string{}
	for name, value := range j.env {
		if value != "" && !isSecret(value) {
			values["env."+name] = value
		}
	}
	for name := range matrix {
		if len(matrix.texts(name)) == 1 {
			values["matrix."+name] = matrix.texts(name)[0]
		}
	}
	values["github.workspace"] = "."

	key := j.keyThatPicksWork(matrix)
	if key == "" {
		return []job{j.filledIn(values)}
	}
	for _, value := range matrix.texts(key) {
		values["matrix."+key] = value
		jobs = append(jobs, j.filledIn(values))
	}
	return jobs
}

func (j job) keyThatPicksWork(matrix yamlMap) string {
	for _, s := range j.steps {
		for _, match := range picksWork().FindAllStringSubmatch(s.dir+"\n"+s.script, -1) {
			if len(matrix.texts(match[1])) > 1 && !strings.Contains(match[1], "version") {
				return match[1]
			}
		}
	}
	return ""
}

func (j job) filledIn(values map[string]string) job {
	fill := func(whole string) string {
		value, ok := values[expression().FindStringSubmatch(whole)[1]]
		if !ok {
			return whole
		}
		return value
	}
	j.steps = slices.Clone(j.steps)
	for i, s := range j.steps {
		j.steps[i].dir = expression().ReplaceAllStringFunc(s.dir, fill)
		j.steps[i].script = expression().ReplaceAllStringFunc(s.script, fill)
	}
	return j
}
