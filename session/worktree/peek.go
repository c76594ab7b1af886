package worktree

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"autobuild/session/sandbox"
)

// peekScript prints HEAD, a tree of all the files and any commit being merged, and then a pack of what is new since $1.
const peekScript = `set -e
export GIT_INDEX_FILE="$(git rev-parse --absolute-git-dir)/peek.index"
rm -f "$GIT_INDEX_FILE.lock"
head=$(git rev-parse HEAD)
git read-tree "$head"
git add --all >&2
ids="$head $(git write-tree) $(git rev-parse --quiet --verify MERGE_HEAD || :)"
echo $ids
printf '%s\n' $ids "^$1" "^$1^{tree}" | git pack-objects --quiet --revs --stdout --window=0`

// Peek is Save while the session still runs, and disturbs nothing. A sandbox's
// files can change at any moment, so git reads them only from inside it.
func (s *Slot) Peek(ctx context.Context, of Session) (Saved, error) {
	out, err := os.Create(s.packFile())
	if err != nil {
		return Saved{}, err
	}
	defer discard(out)
	argv := []string{"sh", "-c", peekScript, "sh", of.Since}
	cmd, err := s.Command(sandbox.Spec{Network: sandbox.NetworkNone}, argv)
	if err != nil {
		return Saved{}, err
	}
	if err := cmd.RunBeside(ctx, argv, out); err != nil {
		return Saved{}, err
	}
	pack := bufio.NewReader(io.NewSectionReader(out, 0, 1<<62))
	line, _ := pack.ReadSlice('\n') // what it holds is checked next
	ids := strings.Fields(string(line))
	if len(ids) < 2 || objectID(ids[0]) == "" || objectID(ids[1]) == "" {
		return Saved{}, errors.New("git in the worktree gave no snapshot")
	}
	head := ids[0]
	files := snapshot{tree: ids[1], merging: ids[2:]}
	if err := s.unpack(ctx, pack); err != nil {
		return Saved{}, err
	}
	saved, err := s.cleanHistory(ctx, of, head)
	if err != nil {
		return Saved{}, err
	}
	return s.commitFiles(saved, of, files)
}
