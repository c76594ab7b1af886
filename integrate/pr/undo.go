package pr

import (
	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
)

// unmergedUndos is unmergedDependencies for an undo, which waits for other undos and for no task's work.
func (s *syncRound) unmergedUndos(r *store.Record) (ids []string, unready bool, err error) {
	ahead, err := integrate.UndosAhead(s.p, s.base, r)
	for _, other := range ahead {
		ids = append(ids, other.Task)
		isReady := other.State == backlog.StateReview && other.Published()
		unready = unready || !isReady
	}
	return ids, unready, err
}
