package request

import (
	"context"
	"slices"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/scaffold"
	"autobuild/scaffold/detect"
)

// Select configures p so that other commands act on the tasks of a request.
// A plan has none: its files are the backlog's.
func Select(ctx context.Context, p *workspace.Project, id string, settings []string) error {
	r, err := Find(ctx, p.Store, id)
	if err != nil {
		return err
	}
	r.Kind = KindDo // so that a plan selects no task, and not the backlog's
	return r.configure(ctx, p, settings)
}

// configure gives p the request's settings, and on top of them those of this call.
func (r *Record) configure(ctx context.Context, p *workspace.Project, overrides []string) error {
	p.Warnings = nil
	if r.Kind == KindPlan {
		return p.Configure(ctx, slices.Concat(r.Settings, overrides))
	}
	// A session's follow-ups are not part of what was asked for, so they are filed as drafts.
	defaults := []string{"verifier=true", "max_followups=0"}
	fixed := []string{
		"base_branch=" + RunBranch(r.ID),
		"tasks_dir=" + tasksDir(r.ID),
		"integration=" + config.ModeAutoMerge,
		"push=false",
	}
	err := p.Configure(ctx, slices.Concat(defaults, r.Settings, overrides, fixed))
	p.Request = r.ID
	p.Flags = "" // a command finds the `do` by the id of its task
	if !p.HasConfig() {
		p.Warnings = nil // `do` needs no settings file
	}
	return err
}

// configure puts the request's settings into force, and notes this call's in the record.
func (e *engine) configure(ctx context.Context) error {
	newDo := e.r.isNew() && e.r.Kind == KindDo
	if newDo {
		if err := e.checkID(ctx); err != nil {
			return err
		}
	}
	if err := e.r.configure(ctx, e.p, e.Settings); err != nil {
		return err
	}
	if newDo {
		if err := e.detectChecks(ctx); err != nil {
			return err
		}
	}
	for _, warning := range e.p.Warnings {
		e.warn(warning)
	}
	e.r.keepSettings(e.Settings, e.warn)
	return nil
}

// checkID refuses an id from which a task would get the name of one in the backlog.
func (e *engine) checkID(ctx context.Context) error {
	if err := e.p.Configure(ctx, e.Settings); err != nil {
		return err
	}
	base, err := e.p.Snapshot()
	if err != nil {
		return nil // a backlog that cannot be read runs no task
	}
	for _, t := range base.Tasks {
		if requestIDOf(t.ID) == e.r.ID {
			return workspace.Refuse("the backlog has a task %s, and the run %s would name its own alike; "+
				"choose another id", t.ID, e.r.ID)
		}
	}
	return nil
}

// maxLeftOut is how many of the commands that were not chosen a request names.
const maxLeftOut = 5

// detectChecks gives a project that has no settings file the checks and the setup that its files suggest.
func (e *engine) detectChecks(ctx context.Context) error {
	if e.p.HasConfig() || e.p.Settings.Origin("checks") != config.OriginDefault {
		return nil
	}
	plan := detect.Find(e.p.Repo.Dir, scaffold.Machine(e.p.Config.Sandbox))
	for _, name := range plan.IgnoreFiles { // the request's task files are not the project's to format
		exempt := `printf '\n/` + tasksRoot + `/\n' >>` + name
		plan.Setup = append(plan.Setup, detect.Choice{Value: exempt})
	}
	e.r.Settings = []string{override("checks", plan.Checks), override("setup", plan.Setup)}
	if len(plan.Services) > 0 {
		e.r.Settings = append(e.r.Settings, override("services", plan.Services))
	}
	if err := e.r.configure(ctx, e.p, e.Settings); err != nil {
		return err
	}
	if len(plan.Checks) > 0 {
		checks := strings.Join(detect.Values(plan.Checks), "; ")
		e.note("there are no settings, so the checks are those found here: " + checks)
	}
	for _, left := range plan.LeftOut[:min(len(plan.LeftOut), maxLeftOut)] {
		e.note("left out: " + scaffold.Short(left.Value) + " (" + scaffold.Short(left.Why) + ")")
	}
	return nil
}

// keepSettings notes settings for later calls. The last one wins, so one that is given again moves to the end.
func (r *Record) keepSettings(settings []string, warn func(string)) {
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		setsVariable := keyval.Fold(key) == keyval.Fold("sandbox_env") && strings.Contains(value, "=")
		if setsVariable || text.Redact(setting) != setting {
			warn("--set " + key + " may hold a secret, so it is not stored; give it to resume too")
			continue
		}
		r.Settings = slices.DeleteFunc(r.Settings, func(s string) bool { return s == setting })
		r.Settings = append(r.Settings, setting)
	}
}

// override writes a list of choices as KEY=VALUE.
func override(key string, choices []detect.Choice) string {
	paths := config.Paths{}
	for _, c := range choices {
		paths[c.Value] = c.Paths
	}
	return config.Entry{Key: key, Value: detect.Values(choices), Paths: paths}.Override()
}
