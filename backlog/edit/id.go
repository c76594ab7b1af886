package edit

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"autobuild/backlog"
	"autobuild/backlog/backlogmd"
	"autobuild/internal/workspace"
)

// numberedID matches an id's prefix and its number.
var numberedID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\D{0,80})(\d{1,15})(?:$|[^\pL\d])`)
})

// idPattern is the shape of a series of ids: a prefix, then a number padded to so many digits.
type idPattern struct {
	prefix string
	digits int
}

// nextID continues the commonest pattern of ids. It passes over every number
// that a file, a record or an archived task has, so that nothing is inherited.
func nextID(ctx context.Context, p *workspace.Project, known *backlog.Backlog) (string, error) {
	used := idsOf(known)
	pattern := commonestPattern(used)
	folders := []string{p.Config.TasksDir}
	if tool := p.Tasks.Tool; tool != nil {
		pattern = idPattern{tool.Prefix, tool.Digits}
		folders = append(folders, tool.Archive)
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(p.Path(folder)) // there may be none
		for _, e := range entries {
			used = append(used, backlogmd.IDOf(e.Name()))
		}
	}
	records, err := p.Records(ctx, nil)
	if err != nil {
		return "", err
	}
	for id := range records {
		used = append(used, id)
	}
	return pattern.after(used), nil
}

// commonestPattern is the pattern that most of the ids have. The last wins a tie.
func commonestPattern(ids []string) idPattern {
	best := idPattern{"task-", 3}
	uses := map[string]int{}
	for _, id := range ids {
		m := numberedID().FindStringSubmatch(id)
		if m == nil || !backlog.ValidID(id) {
			continue
		}
		prefix, number := m[1], m[2]
		if strings.HasSuffix(prefix, "-f") { // a follow-up sets no pattern
			continue
		}
		uses[prefix]++
		if uses[prefix] >= uses[best.prefix] {
			best = idPattern{prefix, len(number)}
		}
	}
	return best
}

// after is the id that follows the highest of the used ones with this prefix.
func (p idPattern) after(used []string) string {
	var last int64
	for _, id := range used {
		m := numberedID().FindStringSubmatch(id)
		if m != nil && strings.EqualFold(m[1], p.prefix) {
			n, _ := strconv.ParseInt(m[2], 10, 64) // 15 digits always fit
			last = max(last, n)
		}
	}
	return fmt.Sprintf("%s%0*d", p.prefix, p.digits, last+1)
}
