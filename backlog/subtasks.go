package backlog

import "slices"

// linkSubtasks makes each parent depend on its subtasks. An id that names no task is passed over, as in Backlog.md.
func (b *Backlog) linkSubtasks() {
	for i, t := range b.Tasks {
		if parent, ok := b.Index(t.Parent); ok {
			b.awaitSubtask(parent, i)
		}
		for _, id := range t.Subtasks {
			if subtask, ok := b.Index(id); ok {
				b.awaitSubtask(i, subtask)
			}
		}
	}
}

// awaitSubtask adds the edge, unless the subtask will not come before its parent.
func (b *Backlog) awaitSubtask(parent, subtask int) {
	status := b.Tasks[subtask].Status
	switch {
	case status == Cancelled:
	case b.Tasks[parent].Status.Closed() && status != Done:
	case slices.Contains(b.dependents[subtask], parent):
	case slices.Contains(b.Needs(subtask), parent): // a stated dependency wins
	default:
		b.addEdge(parent, subtask)
	}
}
