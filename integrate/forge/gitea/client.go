package gitea

import (
	"context"
	"net/http"
	"strconv"
	"sync"

	sdk "code.gitea.io/sdk/gitea"

	"autobuild/integrate/forge"
)

const pageSize = 50

// driver implements forge.Driver.
type driver struct {
	forge.Site
	http *http.Client

	// Gitea cannot list pull requests by head, so they are read once and indexed.
	mu     sync.Mutex
	heads  map[int]string // of the pull requests that are not from forks
	newest int            // the highest number that has been read
}

// NewDriver makes the driver for one repository.
func (Host) NewDriver(site forge.Site, transport http.RoundTripper) (forge.Driver, error) {
	return &driver{Site: site, http: &http.Client{Transport: transport}, heads: map[int]string{}}, nil
}

// client makes a client for one call, because the SDK keeps the context in it.
func (d *driver) client(ctx context.Context) *sdk.Client {
	// With the version check off, nothing here can fail.
	c, _ := sdk.NewClient(d.API.String(),
		sdk.SetGiteaVersion(""),
		sdk.SetContext(ctx),
		sdk.SetHTTPClient(d.http),
		sdk.SetToken(d.Token),
		sdk.SetUserAgent("autobuild"),
	)
	return c
}

// list reads every page of a list.
func list[T any](getPage func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	return listUntil(getPage, func(T) bool { return false })
}

// listUntil is list, but stops after a page whose last item is enough.
func listUntil[T any](getPage func(sdk.ListOptions) ([]T, *sdk.Response, error), enough func(T) bool) ([]T, error) {
	var all []T
	for n := 1; ; n++ {
		page, resp, err := getPage(sdk.ListOptions{Page: n, PageSize: pageSize})
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			return all, nil
		}
		all = append(all, page...)
		// Some lists have a count but no Link. Where there is no count, total is 0 and the Link decides.
		total, _ := strconv.Atoi(resp.Header.Get("X-Total-Count"))
		last := resp.NextPage == 0 && len(all) >= total
		if last || enough(page[len(page)-1]) {
			return all, nil
		}
	}
}

func loginOf(user *sdk.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}
