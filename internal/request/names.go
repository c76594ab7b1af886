package request

import (
	"strconv"
	"strings"
)

// tasksRoot, on a run branch, holds the folder of the request's task files.
const tasksRoot = ".autobuild-run"

// taskMark stands between a request's id and the number of one of its tasks.
const taskMark = "-t"

// ValidID reports whether id can name a request.
func ValidID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	if id == "" || len(id) > 64 || id[0] == '-' {
		return false
	}
	return strings.Trim(id, allowed) == ""
}

// RunBranch holds a request's task files, and is its tasks' base.
func RunBranch(id string) string { return "autobuild-run/" + id }

// ResultBranch holds a request's result.
func ResultBranch(id string) string { return "autobuild-do/" + id }

func tasksDir(id string) string { return tasksRoot + "/" + id }

// taskID is the id of r.Tasks[i].
func (r *Record) taskID(i int) string { return r.ID + taskMark + strconv.Itoa(i+1) }

// requestIDOf is the id of the request that would give a task this id, or "".
func requestIDOf(task string) string {
	task = strings.ToLower(task)
	i := strings.LastIndex(task, taskMark)
	if i <= 0 {
		return ""
	}
	number := task[i+len(taskMark):]
	if number == "" || number[0] < '1' || number[0] > '9' {
		return ""
	}
	return task[:i]
}
