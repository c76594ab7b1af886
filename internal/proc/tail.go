package proc

import (
	"strings"
	"sync"
)

// Tail is a writer that keeps the last Limit bytes.
type Tail struct {
	Limit int
	mu    sync.Mutex
	data  []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p[max(0, len(p)-t.Limit):]...)
	if extra := len(t.data) - t.Limit; extra > 0 {
		t.data = t.data[:copy(t.data, t.data[extra:])] // in place, so that a flood makes no garbage
	}
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ToValidUTF8(string(t.data), "")
}
