// Package mailbox lets any goroutine hand work to the one that owns some state.
package mailbox

import "sync"

// Mailbox is a queue of functions. Posting never blocks, so two owners can post to each other.
type Mailbox struct {
	mu     sync.Mutex
	posted []func() error
	bell   chan struct{}
}

// New makes an empty Mailbox.
func New() *Mailbox { return &Mailbox{bell: make(chan struct{}, 1)} }

// Post queues f for the owner to call.
func (m *Mailbox) Post(f func() error) {
	m.mu.Lock()
	m.posted = append(m.posted, f)
	m.mu.Unlock()
	select {
	case m.bell <- struct{}{}:
	default: // it has rung already
	}
}

// Bell is ready when something may have been posted.
func (m *Mailbox) Bell() <-chan struct{} { return m.bell }

// Deliver calls all that was posted, in order, and returns the first error.
func (m *Mailbox) Deliver() (first error) {
	m.mu.Lock()
	posted := m.posted
	m.posted = nil
	m.mu.Unlock()
	for _, f := range posted {
		err := f()
		if first == nil {
			first = err
		}
	}
	return first
}
