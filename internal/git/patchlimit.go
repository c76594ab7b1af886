package git

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"
)

// LargestPatch is the size of the largest patch whose lines are read. That of a dump can take gigabytes to hold.
const LargestPatch = 16 << 20

var errTooMuchOutput = errors.New("git printed too much")

// boundedBuffer refuses what would take it past its limit, unless that is 0.
type boundedBuffer struct {
	held       bytes.Buffer
	limit      int
	overflowed bool
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.limit > 0 && b.held.Len()+len(data) > b.limit {
		b.overflowed = true
		return 0, errTooMuchOutput
	}
	return b.held.Write(data)
}

// readWithinLimit gives a change that is larger than LargestPatch its files, but not their lines.
func (r *Repo) readWithinLimit(ctx context.Context, spans []Span) ([][]FilePatch, error) {
	patches, err := r.readUnhidden(ctx, spans)
	if !errors.Is(err, errTooMuchOutput) {
		return patches, err
	}
	if len(spans) == 1 {
		files, err := r.listFiles(ctx, spans[0])
		return [][]FilePatch{files}, err
	}
	patches = nil
	for i := range spans {
		one, err := r.readWithinLimit(ctx, spans[i:i+1])
		if err != nil {
			return nil, err
		}
		patches = append(patches, one...)
	}
	return patches, nil
}

// listFiles counts the changed lines of each file.
func (r *Repo) listFiles(ctx context.Context, span Span) ([]FilePatch, error) {
	numstat, countErr := r.Run(ctx, "diff-tree", "-r", "--numstat", "-z", "--no-renames", span.From, span.To)
	counted := map[string]FilePatch{}
	for _, line := range Fields(numstat) {
		added, rest, _ := strings.Cut(line, "\t")
		deleted, name, _ := strings.Cut(rest, "\t")
		var f FilePatch
		f.Added, _ = strconv.Atoi(added) // a binary file has "-", which counts as 0
		f.Deleted, _ = strconv.Atoi(deleted)
		counted[name] = f
	}
	changes, err := r.Diff(span.From, span.To)
	files := make([]FilePatch, len(changes))
	for i, c := range changes {
		f := counted[c.Path]
		f.Path, f.Old, f.New, f.Binary = c.Path, c.Old, c.New, true
		files[i] = f
	}
	return files, errors.Join(countErr, err)
}
