package request

import (
	"context"
	"slices"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/scaffold/detect"
)

// Select configures p so that other commands act on the tasks of a request. A plan has none: its files are the backlog's.
func Select(ctx context.Context, p *workspace.Project, id string, settings []string) error {
	r, err := Find(ctx, p.Store, id)
	if err != nil {
		return err
	}
	r.Kind = KindDo
	return r.configure(ctx, p, settings)
}

func (r *Record) configure(ctx context.Context, p *workspace.Project, more []string) error {
	p.Warnings = nil
	if r.Kind == KindPlan {
		return p.Configure(ctx, slices.Concat(r.Settings, more))
	}
	// A session's follow-ups are not part of what was asked for, so they are filed as drafts.
	err := p.Configure(ctx, slices.Concat([]string{"verifier=true", "max_followups=0"}, r.Settings, more, []string{
		"base_branch=" + RunBranch(r.ID), "tasks_dir=" + tasksDir(r.ID), "integration=" + config.ModeAutoMerge, "push=false",
	}))
	if p.Request = r.ID; !p.HasConfig() {
		p.Warnings = nil // do needs none
	}
	return err
}

func (e *engine) configure(ctx context.Context) error {
	r, p := e.r, e.p
	if r.commit == "" && r.Kind == KindDo {
		if err := e.checkID(ctx); err != nil {
			return err
		}
	}
	if err := r.configure(ctx, p, e.Settings); err != nil {
		return err
	}
	if r.commit == "" && r.Kind == KindDo && !p.HasConfig() && p.Settings.Origin("checks") == config.OriginDefault {
		checks, setup := detect.Checks(p.Repo.Dir)
		r.Settings = []string{"checks=" + flow(checks), "setup=" + flow(setup)}
		if err := r.configure(ctx, p, e.Settings); err != nil {
			return err
		}
		if len(checks) > 0 {
			e.Events.Say(event.Note, "", "there are no settings, so the checks are those found here: "+strings.Join(checks, "; "))
		}
	}
	for _, warning := range p.Warnings {
		e.warn(warning)
	}
	for _, setting := range e.Settings {
		key, value, _ := strings.Cut(setting, "=")
		if text.Redact(setting) != setting || keyval.Fold(key) == keyval.Fold("sandbox_env") && strings.Contains(value, "=") {
			e.warn("--set " + key + " may hold a secret, so it is not stored; give it to resume too")
		} else {
			r.Settings = append(slices.DeleteFunc(r.Settings, func(s string) bool { return s == setting }), setting)
		}
	}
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
		if runOf(t.ID) == e.r.ID {
			return workspace.Refuse("the backlog has a task %s, and the run %s would name its own alike; choose another id", t.ID, e.r.ID)
		}
	}
	return nil
}

// flow is a YAML list on one line.
func flow(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = "'" + strings.ReplaceAll(item, "'", "''") + "'"
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
