package github

import (
	"context"
	"net/url"
	"slices"
	"strings"
)

func (d *driver) Labelled(ctx context.Context, label string) ([]int, error) {
	query := url.Values{"state": {"open"}, "sort": {"created"}, "direction": {"asc"}}
	if !strings.Contains(label, ",") { // which would part two labels
		query.Set("labels", label)
	}
	issues, err := list[issue](ctx, d, d.url("/issues"), query)
	isWanted := func(l struct{ Name string }) bool { return strings.EqualFold(l.Name, label) }
	var numbers []int
	for _, i := range issues {
		if i.Pull == nil && slices.ContainsFunc(i.Labels, isWanted) {
			numbers = append(numbers, i.Number)
		}
	}
	return numbers, err
}

func (d *driver) Blockers(ctx context.Context, number int) ([]string, error) {
	issues, err := list[issue](ctx, d, d.url("/issues/%d/dependencies/blocked_by", number), nil)
	var addresses []string
	for _, i := range issues {
		addresses = append(addresses, i.URL)
	}
	return addresses, err
}

func (d *driver) Protected(ctx context.Context, branch string) (bool, error) {
	var reply struct{ Protected bool }
	err := d.get(ctx, d.url("/branches/%s", url.PathEscape(branch)), &reply)
	return reply.Protected, err
}
