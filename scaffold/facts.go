package scaffold

import (
	"context"
	"slices"

	"autobuild/backlog/backlogmd"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/scaffold/detect"
)

// Detect chooses the settings for a repository whose checks will run in a kind of sandbox.
func Detect(ctx context.Context, repo *git.Repo, sandbox string) (f Facts, err error) {
	f.BaseBranch, err = chooseBase(ctx, repo)
	if err != nil {
		return f, err
	}
	f.Integration, err = chooseIntegration(ctx, repo)
	if err != nil {
		return f, err
	}
	settings := store.SettingsReader{Repo: repo, Base: f.BaseBranch.Value}
	f.TasksDir = Choice{Value: backlogmd.Detect(settings.Read), Why: "the Backlog.md project keeps its tasks there"}
	if settings.Err != nil {
		return f, settings.Err
	}
	if f.TasksDir.Value == "" || f.TasksDir.Value == defaultTasksDir {
		f.TasksDir, f.Documents = chooseTasksDir(repo.Dir)
	}
	f.Plan = detect.Find(repo.Dir, Machine(sandbox))
	copies, leftOut, err := chooseCopies(ctx, repo, f.Folders)
	f.Copy = copies
	f.LeftOut = append(f.LeftOut, leftOut...)
	return f, err
}

// Override puts the settings that isGiven picks in the place of what was detected.
func (f *Facts) Override(root string, c config.Config, isGiven func(key string) bool, why string) {
	values := map[string]struct {
		fact  *Choice
		value string
	}{
		"base_branch": {&f.BaseBranch, c.BaseBranch},
		"integration": {&f.Integration, c.Integration},
		"tasks_dir":   {&f.TasksDir, c.TasksDir},
		"sandbox":     {&f.Sandbox, c.Sandbox},
	}
	for key, setting := range values {
		if isGiven(key) {
			*setting.fact = Choice{Value: setting.value, Why: why}
		}
	}
	replace := func(key string, fact *[]Choice, values []string, paths config.Paths) {
		if !isGiven(key) {
			return
		}
		for _, found := range *fact {
			if !slices.Contains(values, found.Value) {
				f.LeftOut = append(f.LeftOut, Choice{Value: found.Value, Why: found.Why + "; you have other " + key})
			}
		}
		*fact = nil
		for _, value := range values {
			*fact = append(*fact, Choice{Value: value, Paths: paths[value], Why: why})
		}
	}
	replace("checks", &f.Checks, c.Checks, c.CheckPaths)
	replace("setup", &f.Setup, c.Setup, c.SetupPaths)
	replace("services", &f.Services, c.Services, nil)
	replace("copy", &f.Copy, c.Copy, nil)
	if isGiven("checks") {
		f.IgnoreFiles = nil
	}
	if isGiven("tasks_dir") {
		f.Documents = nil
		documents := readFolder(root, c.TasksDir).documents
		if len(documents) > 0 {
			f.TasksDir.Why += "; " + text.List(documents) + " will run as work"
		}
	}
}
