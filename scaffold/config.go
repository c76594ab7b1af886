package scaffold

import (
	"errors"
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

func renderConfig(f Facts) (string, error) {
	var b strings.Builder
	b.WriteString(configHeader)
	var errs []error
	set := func(wanted bool, key string, value any, comment string) {
		if !wanted {
			return
		}
		fmt.Fprintf(&b, "\n# %s\n", comment)
		enc := yaml.NewEncoder(&b)
		enc.SetIndent(2)
		errs = append(errs, enc.Encode(map[string]any{key: value}), enc.Close())
	}
	set(f.BaseBranch != "", "base_branch", f.BaseBranch, "The branch that holds the tasks and receives the work.")
	set(f.Integration != "", "integration", f.Integration, "auto-merge lands checked work, pr opens a pull request, branch leaves it for you to merge.")
	set(f.TasksDir != defaultTasksDir, "tasks_dir", f.TasksDir, "The folder of task files.")
	set(len(f.Checks) > 0, "checks", f.Checks, "Work lands only if all of these pass on the merged result.")
	set(len(f.Checks) == 0, "checks", []string{}, `No checks were detected, so untested work can land. Add yours, such as ["make test"].`)
	set(len(f.Setup) > 0, "setup", f.Setup, "Run in every fresh worktree, before the agent or the checks.")
	set(f.Sandbox != "", "sandbox", f.Sandbox, "What fences the agent in: none, bubblewrap, docker or podman.")
	b.WriteString(configFooter)
	return b.String(), errors.Join(errs...)
}
