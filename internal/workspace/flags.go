package workspace

import (
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/text"
)

// Flags are what a command needs to find work that is not where the settings file says, or "".
// Each starts with a space.
type Flags string

// Command is a command line for a person to type. Its words must already be quoted.
func (f Flags) Command(words ...string) string {
	return "autobuild " + strings.Join(words, " ") + string(f)
}

// FlagsFor keeps those of some KEY=VALUE settings that say where work lands.
func FlagsFor(overrides []string) (f Flags) {
	for _, setting := range overrides {
		key, _, _ := strings.Cut(setting, "=")
		switch key {
		case "base_branch", "integration", "push":
			f += Flags(" --set " + text.Quote(setting))
		}
	}
	return f
}

// OnLocalBranch gives the settings under which work lands on a local branch, and goes no further.
func (p *Project) OnLocalBranch(name string) []string {
	settings := []string{"base_branch=" + name, "integration=" + config.ModeAutoMerge}
	if p.Settings.Push {
		settings = append(settings, "push=false")
	}
	return settings
}

// ReviewCommand is the command line that reviews the project's work, or that of its `do`.
func (p *Project) ReviewCommand() string {
	if p.Request != "" {
		return p.Flags.Command("review", "--run", p.Request)
	}
	return p.Flags.Command("review")
}
