package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Filters maps the files of a tree to the names of their filters, by the .gitattributes of the tree rules.
// It leaves out the files that have none.
func (r *Repo) Filters(ctx context.Context, tree, rules string) (map[string]string, error) {
	names, err := r.Run(ctx, "ls-tree", "-r", "-z", "--name-only", tree)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "autobuild-attributes-") // check-attr reads from a tree only since git 2.40
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	at := r.With("GIT_INDEX_FILE="+filepath.Join(dir, "index")).
		WithSetting("core.sparseCheckout", "false").
		WithSetting("core.splitIndex", "false")
	if _, err := at.Run(ctx, "read-tree", rules); err != nil {
		return nil, err
	}
	out, err := at.Feed(ctx, strings.NewReader(names), "check-attr", "--cached", "--stdin", "-z", "filter")
	filters := map[string]string{}
	for answer := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		name, value := answer[0], answer[len(answer)-1]
		if !slices.Contains([]string{"", "unspecified", "unset", "set"}, value) {
			filters[name] = value
		}
	}
	return filters, err
}
