package reaper

import (
	"bytes"
	"context"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// markerGate stops work that leaves conflict markers in a file.
type markerGate struct{}

func (markerGate) Name() string { return "conflict marker gate" }

func (markerGate) Inspect(_ context.Context, w Work) (*Finding, error) {
	var marked []string
	for _, c := range w.Changes {
		added, err := addsMarkers(w.Repo, c)
		if err != nil {
			return nil, err
		}
		if added {
			marked = append(marked, c.Path)
		}
	}
	if len(marked) == 0 {
		return nil, nil
	}
	return Find(store.Markers, "conflict markers are left in "+text.List(marked), marked...), nil
}

// addsMarkers reports whether a file has more conflict markers than before. Some files hold them on purpose.
func addsMarkers(repo *git.Repo, c git.Change) (bool, error) {
	now, err := countMarkers(repo, c.New)
	if now == 0 || err != nil {
		return false, err
	}
	before, err := countMarkers(repo, c.Old)
	return now > before, err
}

func countMarkers(repo *git.Repo, file git.Entry) (n int, err error) {
	const largest = 8 << 20
	if !file.IsFile() {
		return 0, nil
	}
	err = repo.ReadAll([]string{file.ID}, largest, func(_ int, o git.Object) {
		if isBinary := bytes.IndexByte(o.Data, 0) >= 0; isBinary {
			return
		}
		for line := range bytes.Lines(o.Data) {
			if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
				n++
			}
		}
	})
	return n, err
}
