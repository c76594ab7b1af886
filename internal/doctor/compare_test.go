package doctor

import (
	"slices"
	"testing"
	"time"
)

func TestNarrowKeepsOnlyWhatIsNeeded(t *testing.T) {
	all := []int{0, 1, 2, 3, 4, 5, 6}
	for _, needed := range [][]int{{}, {0}, {6}, {2, 5}, all} {
		passes := func(some []int) bool {
			return !slices.ContainsFunc(needed, func(n int) bool { return !slices.Contains(some, n) })
		}
		if got := narrow(all, passes, time.Now().Add(time.Hour)); !slices.Equal(got, needed) {
			t.Errorf("got %v, want %v", got, needed)
		}
	}
	if got := narrow(all, nil, time.Now()); !slices.Equal(got, all) {
		t.Errorf("with no time, got %v", got)
	}
}

func TestLocalPortReadsWhatClientsPrint(t *testing.T) {
	for _, line := range []string{
		"connect ECONNREFUSED 127.0.0.1:5432",
		"dial tcp [::1]:5432: connect: connection refused",
		`connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused`,
		"Failed to connect to localhost port 5432 after 0 ms",
		"HTTPConnectionPool(host='localhost', port=5432)",
		"Connect call failed ('127.0.0.1', 5432)",
	} {
		if match := localPort().FindStringSubmatch(line); match == nil || match[1] != "5432" {
			t.Errorf("%s: got %q", line, match)
		}
	}
}
