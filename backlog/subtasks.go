package backlog

import "slices"

// linkSubtasks makes each parent depend on its subtasks, and them on what it depends on, since they are its work.
// An id that names no task is passed over, as in Backlog.md.
func (b *Backlog) linkSubtasks() {
	stated := slices.Clone(b.deps)
	subtasks := make([][]int, len(b.Tasks))
	adopt := func(parent, subtask int) {
		if b.awaitsSubtask(parent, subtask) {
			b.addImpliedEdge(parent, subtask)
			subtasks[parent] = append(subtasks[parent], subtask)
		}
	}
	for i, t := range b.Tasks {
		if parent, ok := b.Index(t.Parent); ok {
			adopt(parent, i)
		}
		for _, id := range t.Subtasks {
			if subtask, ok := b.Index(id); ok {
				adopt(i, subtask)
			}
		}
	}
	for parent := range b.Tasks {
		if len(subtasks[parent]) > 0 && len(stated[parent]) > 0 {
			b.shareDependencies(b.reach(subtasks, []int{parent}), stated[parent])
		}
	}
}

// awaitsSubtask is false if the subtask will not come before its parent.
func (b *Backlog) awaitsSubtask(parent, subtask int) bool {
	status := b.Tasks[subtask].Status
	if b.Tasks[parent].Status.Closed() {
		return status == Done
	}
	return status != Cancelled
}

// shareDependencies has the open tasks of a family wait for those of the dependencies that are outside it.
func (b *Backlog) shareDependencies(family, dependencies []int) {
	for _, dependency := range dependencies {
		if slices.Contains(family, dependency) {
			continue
		}
		for _, member := range family {
			if !b.Tasks[member].Status.Closed() {
				b.addImpliedEdge(member, dependency)
			}
		}
	}
}

// addImpliedEdge adds a dependency that no file states, unless it is there already or would make a cycle.
func (b *Backlog) addImpliedEdge(task, dependency int) {
	if !slices.Contains(b.deps[task], dependency) && !slices.Contains(b.Needs(dependency), task) {
		b.addEdge(task, dependency)
	}
}
