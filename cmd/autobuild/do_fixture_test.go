package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/testkit/githubtest"
	"autobuild/internal/testkit/world"
	"autobuild/internal/text"
)

type object = map[string]any

// doWorld is a world whose planning sessions are scripted by step. Each costs $0.25.
type doWorld struct{ *hosted }

// bySteps runs the script for this try of this step, else for the step, else for the kind of session.
const bySteps = `cost=0.25 step=${AUTOBUILD_SESSION_NAME#*-}
echo "$step" >>"$WORLD/steps"
for name in "$step" "${step%-*}" "$KIND"; do [ ! -e "$WORLD/on-$name" ] || . "$WORLD/on-$name"; done`

func doWorldOn(h *hosted) doWorld {
	d := doWorld{h}
	for _, kind := range []string{"classify", "planner", "validate"} {
		d.Write("../"+kind+".sh", bySteps)
	}
	d.Write("../verifier.sh", "verdict true")
	d.on("validate", replies(complete))
	return d
}

// newDoWorld has one commit, and no remote.
func newDoWorld(t *testing.T, settings ...string) doWorld {
	t.Parallel()
	w := world.NewIn(t, t.TempDir(), world.FastBinary(t))
	w.Env = append(w.Env, "AUTOBUILD_CRASH_DIR="+w.Root)
	w.Config(append(settings, "checks: [test ! -e broken]")...)
	w.Commit()
	return doWorldOn(&hosted{World: w, t: t})
}

// hostedDoWorld has its commit on the GitHub stand-in too.
func hostedDoWorld(t *testing.T, settings ...string) doWorld {
	t.Parallel()
	d := doWorldOn(hostOn(t, githubtest.New(t), settings...))
	d.pushBacklog()
	return d
}

// on sets the script of a try (area1-2), a step (area1) or a kind (planner).
func (d doWorld) on(step string, script ...string) {
	d.Write("../on-"+step, strings.Join(script, "\n")+"\n")
}

// asked checks which planning and validating sessions there have been, in any order.
func (d doWorld) asked(want ...string) {
	d.t.Helper()
	got := strings.Fields(d.Read("../steps"))
	for i, step := range got {
		if strings.HasPrefix(step, "validate-") {
			got[i] = "validate"
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		d.t.Fatalf("the sessions were %v, not %v", got, want)
	}
}

// changes checks which files the commits from main to a branch touch, each commit by itself.
func (d doWorld) changes(branch string, want ...string) {
	d.t.Helper()
	got := strings.Fields(d.Git("log", "--format=", "--name-only", "main.."+branch))
	slices.Sort(got)
	if !slices.Equal(slices.Compact(got), want) {
		d.t.Fatalf("%s changes %v, not %v", branch, got, want)
	}
}

// cancel drops a task of a run, as a person does.
func (d doWorld) cancel(run, task string) {
	file := ".autobuild-run/" + run + "/" + task + ".md"
	d.Git("switch", "--quiet", "autobuild-run/"+run)
	d.Write(file, strings.Replace(d.Read(file), "status: todo", "status: cancelled", 1))
	d.Commit()
	d.Git("switch", "--quiet", "main")
}

// replies is a script that ends a read-only session with a structured reply.
func replies(reply object) string {
	data, _ := json.Marshal(reply) // an object of these tests is always JSON
	result := `{"type":"result","subtype":"success","total_cost_usd":0.25,"structured_output":` + string(data) + `}`
	return "printf '%s\\n' " + text.Quote(result) + "; exit"
}

// proposal is a task that provides its name, and whose session runs script.
func proposal(name, script string, requires ...string) object {
	return object{
		"title":       "Add " + name,
		"description": "$ " + script,
		"criteria":    []string{name + " is there"},
		"checks":      []string{"test -e " + name},
		"touches":     []string{name},
		"requires":    append([]string{}, requires...),
		"provides":    []string{name},
	}
}

func writes(name string, requires ...string) object {
	return proposal(name, "write "+name, requires...)
}

func small(task object) object { return object{"size": "small", "title": "One thing", "task": task} }

// large has an area for each name, which promises that name.
func large(names ...string) object {
	var areas []object
	for _, name := range names {
		areas = append(areas, object{"name": name, "scope": "All of " + name, "provides": []string{name}})
	}
	return object{"size": "large", "title": "Many things", "areas": areas}
}

func unclear(questions ...string) object {
	return object{"size": "unclear", "title": "", "questions": questions}
}

func planned(tasks ...object) object { return object{"tasks": tasks} }

var complete = object{"complete": true, "summary": "It is all there.", "gaps": []object{}}
