package fleet

import (
	"encoding/json"

	"autobuild/internal/git"
	"autobuild/reaper"
)

// stepsFile holds a check's steps. They can run to megabytes, so they are in the job's tree and not in its message.
const stepsFile = "steps.json"

// SetResult adds what came of a check, for the next Push.
func (r *Ref) SetResult(result reaper.Result) error {
	r.Failure = result.Failure
	repo := r.remote.repo
	data, err := json.Marshal(result.Steps)
	if err != nil {
		return err
	}
	blob, err := repo.Write("blob", data)
	if err != nil {
		return err
	}
	r.tree, err = repo.Edit(r.tree, map[string]git.Entry{stepsFile: {Mode: git.ModeFile, ID: blob}})
	return err
}

// Result reads what came of a check. Only Failure says whether it passed: a worker of an older release sends no steps.
func (r *Ref) Result() (reaper.Result, error) {
	result := reaper.Result{Failure: r.Failure}
	object, err := r.remote.repo.Read(r.tree + ":" + stepsFile)
	if err != nil || object.ID == "" {
		return result, err
	}
	err = json.Unmarshal(object.Data, &result.Steps)
	return result, err
}
