package gitea

import (
	"context"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
)

// Labelled picks the label out itself, since Gitea's filter minds case and lets all through for a label it lacks.
func (d *driver) Labelled(ctx context.Context, label string) ([]int, error) {
	issues, err := list(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		options := sdk.ListIssueOption{ListOptions: page, State: sdk.StateOpen, Type: sdk.IssueTypeIssue}
		return d.client(ctx).ListRepoIssues(d.Owner, d.Name, options)
	})
	isWanted := func(l *sdk.Label) bool { return strings.EqualFold(l.Name, label) }
	var numbers []int
	for _, issue := range issues {
		if slices.ContainsFunc(issue.Labels, isWanted) {
			numbers = append(numbers, int(issue.Index))
		}
	}
	return numbers, err
}

func (d *driver) Blockers(ctx context.Context, number int) ([]string, error) {
	issues, err := list(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		options := sdk.ListIssueDependenciesOptions{ListOptions: page}
		return d.client(ctx).ListIssueDependencies(d.Owner, d.Name, int64(number), options)
	})
	var addresses []string
	for _, issue := range issues {
		addresses = append(addresses, issue.HTMLURL)
	}
	return addresses, err
}

func (d *driver) Protected(ctx context.Context, branch string) (bool, error) {
	found, _, err := d.client(ctx).GetRepoBranch(d.Owner, d.Name, branch)
	if err != nil {
		return false, err
	}
	return found.Protected && !found.UserCanPush, nil
}
