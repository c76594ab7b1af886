package scaffold

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"autobuild/internal/text"
)

const configHeader = `# autobuild's settings. Commit this file. "autobuild config show" lists every key.
version: 1
`

const configFooter = `
# max_parallel: 3 # sessions at once
# run_budget_usd: 20 # the most that one run spends; no limit unless set
`

// configText builds the settings file. Each value stands under the reason for it.
type configText struct {
	strings.Builder
	err error
}

func renderConfig(f Facts) (string, error) {
	var c configText
	c.WriteString(configHeader)
	c.value("base_branch", f.BaseBranch, "The branch that holds the tasks and receives the work.")
	c.value("integration", f.Integration,
		"auto-merge lands checked work, pr opens a pull request, branch leaves it for you to merge.")
	if f.TasksDir.Value != defaultTasksDir {
		c.value("tasks_dir", f.TasksDir, "The folder of task files.")
	}
	c.list("checks", f.Checks, "Work lands only if all of these pass on the merged result.")
	if len(f.Checks) == 0 {
		c.WriteString(`
# None were detected. Add yours, such as ["make test"]: no run merges a task that has no checks.
checks: []
`)
	}
	c.list("setup", f.Setup, "Run in every fresh worktree, before the agent or the checks.")
	c.list("services", f.Services, "Started for each session and each check.")
	c.list("copy", f.Copy, "Ignored files that every worktree gets. The agent can read them.")
	c.value("sandbox", f.Sandbox, "What confines the agent. By default, the first sandbox that works on the machine.")
	c.WriteString(configFooter)
	if len(f.Copy) == 0 {
		c.WriteString("# copy: [.env] # ignored files that every worktree needs\n")
	}
	if len(f.LeftOut) > 0 {
		c.WriteString("\n# Seen, and left out:\n")
	}
	for _, left := range f.LeftOut {
		fmt.Fprintf(&c, "#   %s\n#     %s\n", Short(left.Value), Short(left.Why))
	}
	return c.String(), c.err
}

// Short makes text from the project's files fit a line of a comment, with no secret in it.
func Short(s string) string {
	printable := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text.Redact(s))
	return text.Head(text.Line(printable), 200)
}

func (c *configText) value(key string, choice Choice, meaning string) {
	if choice.Value == "" {
		return
	}
	fmt.Fprintf(c, "\n# %s\n", meaning)
	if choice.Why != "" {
		fmt.Fprintf(c, "# Chosen because %s.\n", Short(choice.Why))
	}
	fmt.Fprintf(c, "%s: %s\n", key, c.scalar(choice.Value))
}

func (c *configText) list(key string, choices []Choice, meaning string) {
	if len(choices) == 0 {
		return
	}
	fmt.Fprintf(c, "\n# %s\n%s:\n", meaning, key)
	why := ""
	for _, choice := range choices {
		if choice.Why != why {
			why = choice.Why
			fmt.Fprintf(c, "  # %s\n", Short(why))
		}
		if len(choice.Paths) == 0 {
			fmt.Fprintf(c, "  - %s\n", c.scalar(choice.Value))
		} else {
			fmt.Fprintf(c, "  - run: %s\n    paths: %s\n", c.scalar(choice.Value), c.flow(choice.Paths))
		}
	}
}

// scalar writes a value on one line.
func (c *configText) scalar(value string) string {
	if strings.Contains(value, "\n") {
		return strconv.Quote(value)
	}
	return c.encode(value)
}

func (c *configText) flow(values []string) string {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, value := range values {
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value})
	}
	return c.encode(list)
}

func (c *configText) encode(value any) string {
	data, err := yaml.Marshal(value)
	c.err = errors.Join(c.err, err)
	return strings.TrimSuffix(string(data), "\n")
}
