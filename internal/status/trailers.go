package status

import (
	"context"
	"strconv"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
)

// findLandings reads a span of history that ends at tip. It follows the merges of people and forges,
// but not those that land a task: what they bring in are an agent's commits, whose messages prove nothing.
func findLandings(ctx context.Context, repo *git.Repo, tip, span string) (map[string]landing, error) {
	byTask := map[string]landing{}
	told, err := readMessages(ctx, repo, span)
	if len(told) == 0 || err != nil {
		return byTask, err
	}
	graph, err := repo.Run(ctx, "rev-list", "--date-order", "--parents", span, "--")
	reached := map[string]bool{tip: true}
	type change struct{ from, to string }
	mergedIn := map[string]change{}          // by the tip of each branch that was merged
	for line := range strings.Lines(graph) { // newest first
		ids := strings.Fields(line)
		commit, parents := ids[0], ids[1:]
		if !reached[commit] {
			continue
		}
		if len(told[commit]) > 0 {
			parents = parents[:min(len(parents), 1)]
		}
		for i, parent := range parents {
			reached[parent] = true
			if i > 0 {
				mergedIn[parent] = change{parents[0], commit}
			}
		}
		arrival, merged := mergedIn[commit]
		if !merged && len(parents) > 0 {
			arrival = change{parents[0], commit}
		}
		for task, l := range told[commit] {
			if l.Commit != "" {
				l.From, l.To = arrival.from, arrival.to
			}
			addOlder(byTask, task, l)
		}
	}
	return byTask, err
}

// readMessages gives what the messages in a span of history tell, by commit and then by task.
func readMessages(ctx context.Context, repo *git.Repo, span string) (map[string]map[string]landing, error) {
	out, err := repo.Run(ctx, "log", "-z", "--no-show-signature", "--format=%H %ct%n%B",
		"--extended-regexp", "--grep=Autobuild-(Task|Undo): ", span, "--")
	told := map[string]map[string]landing{}
	for _, entry := range git.Fields(out) {
		head, message, _ := strings.Cut(entry, "\n")
		commit, seconds, _ := strings.Cut(head, " ")
		l := landing{Commit: commit}
		l.Seconds, _ = strconv.ParseInt(seconds, 10, 64) // git writes a number
		told[commit] = parseLandings(message, l)
	}
	return told, err
}

// parseLandings gives what a commit's message tells of each task.
func parseLandings(message string, commit landing) map[string]landing {
	byTask := map[string]landing{}
	for task, trailers := range store.ParseTrailers(message) {
		commit.Grade, commit.Amendment = trailers.Grade, trailers.Amendment
		byTask[task] = commit
		if trailers.Undone {
			byTask[task] = landing{}
		}
	}
	return byTask
}
