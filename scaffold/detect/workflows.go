package detect

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// job is a job of any CI system.
type job struct {
	file, name string
	steps      []step
	// images are those of its services.
	images []string
	env    map[string]string
	// onChanges says that it runs for proposed changes, and not only for what has been merged.
	onChanges bool
}

type step struct {
	dir, script string
	env         map[string]string
	// objection is a reason against all of its commands.
	objection string
}

// workflows reads the jobs that GitHub, Gitea or Forgejo runs on a change, with those for pull requests first.
func (f *finder) workflows() []job {
	var onChanges, others []job
	files := f.top.glob(".github/workflows/*.y*ml", ".gitea/workflows/*.y*ml", ".forgejo/workflows/*.y*ml")
	for _, file := range files {
		workflow := f.readYAML(file)
		events := slices.Concat(workflow.texts("on"), workflow.child("on").keys())
		push := workflow.child("on").child("push").keys()
		onlyTags := slices.Contains(push, "tags") && !anyOf(push, "branches branches-ignore")
		switch {
		case anyOf(events, "pull_request merge_group"):
			onChanges = append(onChanges, f.jobsOf(file, workflow, true)...)
		case slices.Contains(events, "workflow_call"), slices.Contains(events, "push") && !onlyTags:
			others = append(others, f.jobsOf(file, workflow, false)...)
		}
	}
	return append(onChanges, others...)
}

var (
	otherSystem = text.Pattern(`(?i)windows|macos`)
	// rareCondition matches an `if` that is false for an ordinary change on Linux.
	rareCondition = text.Pattern(`(?i)(^|[^!])(failure|cancelled)\(\)|^false$|refs/tags|` +
		`(==|\(.*,) *'(windows|macos|schedule|release|workflow_dispatch)|!= *'(linux|ubuntu)`)
)

func (f *finder) jobsOf(file string, workflow yamlMap, onChanges bool) (jobs []job) {
	all := workflow.child("jobs")
	for _, name := range all.keys() {
		spec := all.child(name)
		if otherSystem().MatchString(spec.text("runs-on")) || rareCondition().MatchString(spec.text("if")) {
			continue
		}
		j := job{file: file, name: name, onChanges: onChanges}
		j.env = spec.variables("env", workflow.variables("env", nil))
		for _, service := range spec.child("services").keys() {
			j.images = append(j.images, cmp.Or(spec.child("services").child(service).text("image"), service))
		}
		outer := step{dir: cmp.Or(defaultFolder(spec), defaultFolder(workflow))}
		if spec.text("continue-on-error") == "true" {
			outer.objection = mayFail
		}
		// What such a job checks, and the variables that it has, may be those of a live system.
		_, hasEnvironment := spec["environment"]
		if hasEnvironment || (dangerOfName(name) == deploys && roleOfName(name) == unknown) {
			outer.objection = "its job is for a deployment or a release"
		}
		j.steps = f.stepsOf(spec.children("steps"), outer, 0)
		jobs = append(jobs, j.variants(spec.child("strategy").child("matrix"))...)
	}
	return jobs
}

func defaultFolder(spec yamlMap) string {
	return spec.child("defaults").child("run").text("working-directory")
}

// stepsOf goes into the repository's own actions too.
func (f *finder) stepsOf(specs []yamlMap, outer step, depth int) (steps []step) {
	for _, spec := range specs {
		s := outer
		s.dir = cmp.Or(spec.text("working-directory"), outer.dir)
		s.env = spec.variables("env", outer.env)
		s.script = spec.text("run")
		if spec.text("continue-on-error") == "true" {
			s.objection = mayFail
		}
		action, _, _ := strings.Cut(spec.text("uses"), "@")
		shell, _, _ := strings.Cut(cmp.Or(spec.text("shell"), "sh"), " ")
		switch {
		case rareCondition().MatchString(spec.text("if")) || !oneOf(shell, "sh bash"):
		case strings.HasPrefix(action, "./") && depth < 2:
			file := f.top.first(path.Join(action, "action.yml"), path.Join(action, "action.yaml"))
			s.dir = ""
			steps = append(steps, f.stepsOf(f.readYAML(file).child("runs").children("steps"), s, depth+1)...)
		case action != "":
			s.dir = spec.child("with").text("working-directory")
			s.script = commandOfAction(strings.ToLower(action), spec.child("with"))
			steps = append(steps, s)
		default:
			steps = append(steps, s)
		}
	}
	return steps
}

// commandOfAction is what a well-known action runs, or "".
func commandOfAction(action string, with yamlMap) string {
	input := func(name, fallback string) string { return cmp.Or(with.text(name), fallback) }
	switch strings.TrimPrefix(action, "https://github.com/") {
	case "golangci/golangci-lint-action":
		if with.text("only-new-issues") == "true" {
			return "golangci-lint run --new-from-rev=HEAD~ " + input("args", "")
		}
		return "golangci-lint run " + input("args", "")
	case "dominikh/staticcheck-action":
		return "staticcheck ./..."
	case "astral-sh/ruff-action", "chartboost/ruff-action":
		return fmt.Sprintf("ruff %s %s", input("args", "check"), input("src", "."))
	case "psf/black":
		return fmt.Sprintf("black %s %s", input("options", "--check --diff"), input("src", "."))
	case "isort/isort-action":
		return fmt.Sprintf("isort %s %s", input("configuration", "--check-only --diff"), input("sort-paths", "."))
	case "py-actions/flake8":
		return "flake8 " + input("path", ".")
	case "jakebailey/pyright-action":
		return "pyright"
	case "pre-commit/action", "j178/prek-action":
		return "pre-commit run --all-files"
	}
	return ""
}

// gitlab reads the jobs of .gitlab-ci.yml that run by themselves.
func (f *finder) gitlab() (jobs []job) {
	const file = ".gitlab-ci.yml"
	all := f.readYAML(file)
	for _, name := range all.keys() {
		// A job has what it does not set from those that it extends, and then from the defaults.
		spec := yamlMap{"before_script": all["before_script"], "services": all["services"]}
		maps.Copy(spec, all.child("default"))
		env := all.variables("variables", nil)
		for _, layer := range append(all.child(name).texts("extends"), name) {
			maps.Copy(spec, all.child(layer))
			env = all.child(layer).variables("variables", env)
		}
		_, hasEnvironment := spec["environment"]
		byHand := spec.text("when") == "manual" || anyOf(spec.texts("only"), "tags schedules")
		if strings.HasPrefix(name, ".") || len(spec.texts("script")) == 0 || hasEnvironment || byHand {
			continue
		}
		s := step{script: strings.Join(slices.Concat(spec.texts("before_script"), spec.texts("script")), "\n")}
		if spec.text("allow_failure") == "true" {
			s.objection = mayFail
		}
		j := job{file: file, name: name, env: env, steps: []step{s}, images: spec.texts("services")}
		for _, service := range spec.children("services") {
			j.images = append(j.images, service.text("name"))
		}
		jobs = append(jobs, j)
	}
	return jobs
}
