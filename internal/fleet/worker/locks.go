package worker

import (
	"sync"
)

// namedLocks lets one goroutine at a time have a name. The zero value is ready for use.
type namedLocks struct {
	held sync.Map // by name, a channel that is closed at the unlock
}

func (l *namedLocks) lock(name string) (unlock func()) {
	mine := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(name, mine)
		if !taken {
			break
		}
		<-other.(chan struct{})
	}
	return func() {
		l.held.Delete(name)
		close(mine)
	}
}
