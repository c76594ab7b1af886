package github

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/cli/go-gh/v2/pkg/api"

	"autobuild/integrate/forge"
)

const pageSize = 100

// driver implements forge.Driver.
type driver struct {
	client  *api.RESTClient
	apiURL  string
	repoURL string // below apiURL
	owner   string
}

// NewDriver makes the driver for one repository.
func (Host) NewDriver(site forge.Site, transport http.RoundTripper) (forge.Driver, error) {
	client, err := api.NewRESTClient(api.ClientOptions{
		Host:               site.API.Hostname(),
		AuthToken:          site.Token,
		Transport:          transport,
		LogIgnoreEnv:       true,
		SkipDefaultHeaders: true,
		Headers: map[string]string{
			"Accept":               "application/vnd.github+json",
			"Content-Type":         "application/json",
			"User-Agent":           "autobuild",
			"X-GitHub-Api-Version": "2022-11-28",
		},
	})
	if err != nil {
		return nil, err
	}
	apiURL := site.API.String()
	return &driver{
		client:  client,
		apiURL:  apiURL,
		repoURL: apiURL + "/repos/" + url.PathEscape(site.Owner) + "/" + url.PathEscape(site.Name),
		owner:   site.Owner,
	}, nil
}

// url is the address of something in the repository.
func (d *driver) url(format string, args ...any) string {
	return d.repoURL + fmt.Sprintf(format, args...)
}

func (d *driver) get(ctx context.Context, address string, reply any) error {
	return d.client.DoWithContext(ctx, http.MethodGet, address, nil, reply)
}

type object = map[string]any

// send makes a request with a JSON body. reply may be nil.
func (d *driver) send(ctx context.Context, method, address string, fields object, reply any) error {
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return d.client.DoWithContext(ctx, method, address, bytes.NewReader(body), reply)
}

// getPage requests page n of a list, counting from 1. The caller closes the reply's body.
func (d *driver) getPage(ctx context.Context, address string, query url.Values, n int) (*http.Response, error) {
	paged := url.Values{"per_page": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(n)}}
	maps.Copy(paged, query)
	return d.client.RequestWithContext(ctx, http.MethodGet, address+"?"+paged.Encode(), nil)
}

// decode reads a reply's JSON into v, and closes its body.
func decode(resp *http.Response, v any) error {
	defer resp.Body.Close()
	return json.NewDecoder(resp.Body).Decode(v)
}

// list reads every page of a list.
func list[T any](ctx context.Context, d *driver, address string, query url.Values) ([]T, error) {
	return listIn(ctx, d, address, query, func(page []T) []T { return page })
}

// listIn is list for pages that are objects. pick takes the items out of a page.
func listIn[Page, T any](
	ctx context.Context, d *driver, address string, query url.Values, pick func(Page) []T,
) ([]T, error) {
	var all []T
	for n := 1; ; n++ {
		resp, err := d.getPage(ctx, address, query, n)
		if err != nil {
			return nil, err
		}
		var page Page
		if err := decode(resp, &page); err != nil {
			return nil, fmt.Errorf("read %s: %w", address, err)
		}
		items := pick(page)
		all = append(all, items...)
		// A full page keeps its ETag when another is added after it, so its Link may be out of date.
		hasNext := strings.Contains(resp.Header.Get("Link"), `rel="next"`)
		if len(items) < pageSize && !hasNext {
			return all, nil
		}
	}
}
