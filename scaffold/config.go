package scaffold

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
)

const configHeader = `# autobuild's settings. Commit this file. "autobuild config show" lists every key.
version: 1
`

const configFooter = `
# max_parallel: 3 # sessions at once
# run_budget_usd: 20 # the most that one run spends; no limit unless set
# copy: [.env] # ignored files that every worktree needs
`

// setting is one key of the config, under its comment.
type setting struct {
	key     string
	value   any
	comment string
}

// settings lists the keys for which there is a fact. The checks are always among them.
func settings(f Facts) []setting {
	var all []setting
	add := func(key string, value any, comment string) { all = append(all, setting{key, value, comment}) }
	if f.BaseBranch != "" {
		add("base_branch", f.BaseBranch, "The branch that holds the tasks and receives the work.")
	}
	if f.Integration != "" {
		const modes = "auto-merge lands checked work, pr opens a pull request, branch leaves it for you to merge."
		add("integration", f.Integration, modes)
	}
	if f.TasksDir != defaultTasksDir {
		add("tasks_dir", f.TasksDir, "The folder of task files.")
	}
	if len(f.Checks) > 0 {
		add("checks", f.Checks, "Work lands only if all of these pass on the merged result.")
	} else {
		const warning = `None were detected. Add yours, such as ["make test"]: no run merges a task that has no checks.`
		add("checks", []string{}, warning)
	}
	if len(f.Setup) > 0 {
		add("setup", f.Setup, "Run in every fresh worktree, before the agent or the checks.")
	}
	if f.Sandbox != "" {
		add("sandbox", f.Sandbox, "What confines the agent. By default, the first sandbox that works on the machine.")
	}
	return all
}

func renderConfig(f Facts) (string, error) {
	var b strings.Builder
	b.WriteString(configHeader)
	for _, s := range settings(f) {
		fmt.Fprintf(&b, "\n# %s\n", s.comment)
		encoder := yaml.NewEncoder(&b)
		encoder.SetIndent(2)
		if err := encoder.Encode(map[string]any{s.key: s.value}); err != nil {
			return "", err
		}
		if err := encoder.Close(); err != nil {
			return "", err
		}
	}
	b.WriteString(configFooter)
	return b.String(), nil
}
