package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"autobuild/internal/proc"
)

// ErrHeld means that another process holds a lock.
var ErrHeld = errors.New("the lock is held")

// Lock is a file lock in the git directory, which the kernel frees when its
// holder dies. The file names the holder until it lets go in good order, so
// the next holder knows what a dead one left behind.
type Lock struct{ path string }

// Holder is what a lock's file says.
type Holder struct {
	proc.Identity
	Owner proc.Owner `json:"owner"`
	// Unsaved is set on a slot while its worktree may hold work that git does not.
	Unsaved bool `json:"unsaved,omitempty"`
	// Activity, CostUSD and Tokens are a running session's latest news.
	Activity string  `json:"activity,omitempty"`
	CostUSD  float64 `json:"cost_usd,omitempty"`
	Tokens   int64   `json:"tokens,omitempty"`
	// Remote says that the holder only follows a session on the fleet.
	// Worker is where that runs, once one has taken it.
	Remote bool   `json:"remote,omitempty"`
	Worker string `json:"worker,omitempty"`
}

// Supervisor is the lock of the one process that may drain base.
func (s Store) Supervisor(base string) Lock { return Lock{s.RunPath(base, "supervisor.flock")} }

// Committing is held while autobuild moves the branch of the user's checkout, or adds task files there.
func (s Store) Committing() Lock { return Lock{s.Repo.Path("autobuild", "commit.flock")} }

// LockAt is another program's lock.
func LockAt(path string) Lock { return Lock{path} }

// Claim is the lock that a task's runner holds.
func (s Store) Claim(task string) Lock { return Lock{s.Repo.Path("autobuild", "claims", task)} }

// Slot is the lock on one worktree.
func (s Store) Slot(n int) Lock { return Lock{s.Repo.Path("autobuild", "slots", strconv.Itoa(n))} }

// Slots lists the slots that have ever been used.
func (s Store) Slots() []int {
	entries, _ := os.ReadDir(s.Repo.Path("autobuild", "slots")) // there is no folder before the first session
	var slots []int
	for _, e := range entries {
		if n, err := strconv.Atoi(e.Name()); err == nil {
			slots = append(slots, n)
		}
	}
	return slots
}

// RunPath is a path for the files of the supervisor of base.
func (s Store) RunPath(base string, parts ...string) string {
	return s.Repo.Path("autobuild", "runs", flat(base), filepath.Join(parts...))
}

// Path is the lock's file.
func (l Lock) Path() string { return l.path }

// Holder reads the present holder, or the last if it died. Its Owner is empty if there is neither.
func (l Lock) Holder() Holder {
	var h Holder
	// A file that is missing or empty names nobody. A decoder stops before what is left of a longer, earlier entry.
	data, _ := os.ReadFile(l.path)
	_ = json.NewDecoder(bytes.NewReader(data)).Decode(&h)
	return h
}

// Held reports whether any process holds the lock.
func (l Lock) Held() bool {
	lock := flock.New(l.path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// Await returns once no process holds the lock.
func (l Lock) Await() {
	lock := flock.New(l.path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	_ = lock.RLock() // nobody holds a lock whose file is missing
}

// Signal signals the lock's holder, and reports whether there is one.
func (l Lock) Signal(sig syscall.Signal) bool {
	h := l.Holder()
	return !h.Remote && h.Signal(sig)
}

// Lease is a held Lock.
type Lease struct {
	Lock
	flock *flock.Flock
}

// Take takes the lock, or returns ErrHeld after patience. A little patience
// outlasts another process that is only looking. The file is left as it was.
func (l Lock) Take(patience time.Duration) (*Lease, error) {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(l.path)
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if got, err := lock.TryLock(); got || err != nil {
			return &Lease{l, lock}, err
		}
		if !time.Now().Before(deadline) {
			return nil, ErrHeld
		}
	}
}

// Sign writes the holder. It overwrites in place, so a kill never leaves the file empty.
func (l *Lease) Sign(h Holder) error {
	h.Identity = proc.Self()
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && h.Unsaved {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Release lets go in good order.
func (l *Lease) Release() {
	_ = os.Truncate(l.path, 0) // at worst, the next holder cleans up as if this one had died
	l.Abandon()
}

// Abandon lets go as a killed holder would, leaving the rest to the next one.
func (l *Lease) Abandon() { _ = l.flock.Close() }
