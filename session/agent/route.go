package agent

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"autobuild/internal/text"
	"autobuild/session/sandbox/proxy"
)

// route is one API at the proxy.
type route struct {
	access *Access
	api    *proxy.API
}

// open makes an API callable through the proxy. source says where its base URL is set, for an error.
func (a *Access) open(base, source string) route {
	address, err := url.Parse(strings.TrimSpace(base))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		a.fail(fmt.Errorf("%s is no base URL: write one such as https://example.com/v1", source))
		address = &url.URL{}
	}
	password, _ := address.User.Password()
	hide(password)
	api := &proxy.API{Name: "api" + strconv.Itoa(len(a.APIs)+1), URL: address}
	a.APIs = append(a.APIs, api)
	return route{a, api}
}

// only keeps the command to the API's paths below one. A login may be good for much more than the model.
func (r route) only(path string) route {
	r.api.Under = path
	return r
}

// address is the base URL that the command is given.
func (r route) address() string {
	if r.access.from.ProxyURL == "" {
		return r.api.URL.String()
	}
	return r.api.Address(r.access.from.ProxyURL)
}

// hold gives a key to the proxy, and returns what the command gets in its place.
func (r route) hold(key string) string { return r.holdAs(r.access.placeholder(key), "", key) }

// holdHeader is hold for the value of any header that the user has the agent send.
func (r route) holdHeader(name, value string) string {
	lower := strings.ToLower(name)
	isProtocol := strings.HasPrefix(lower, "anthropic-") || lower == "user-agent" || lower == "content-type"
	if isProtocol || r.access.from.ProxyURL == "" { // the agent adds its own words to the first kind
		return value
	}
	if key, ok := strings.CutPrefix(value, "Bearer "); ok {
		return "Bearer " + r.holdAs(r.access.placeholder(key), name, key)
	}
	if strings.Contains(lower, "auth") || text.IsSecretName(strings.ReplaceAll(name, "-", "_")) {
		return r.holdAs(r.access.placeholder(value), name, value)
	}
	return r.holdAs(proxy.NewPlaceholder(), name, value) // it may be no secret, so its copies stay
}

func (r route) holdAs(placeholder, header, key string) string {
	if key == "" || key == placeholder {
		return key
	}
	value := func(context.Context) (string, error) { return key, nil }
	r.api.Keys = append(r.api.Keys, proxy.Key{Placeholder: placeholder, Header: header, Value: value})
	return placeholder
}

// holdVariables is hold for those of the variables that are set.
func (r route) holdVariables(names string) {
	for name := range strings.FieldsSeq(names) {
		key := r.access.get(name)
		if key != "" {
			r.access.set(name, r.hold(key))
		}
	}
}

// holdToken is hold for the stored login's access token, which is good for each of the routes.
func (a *Access) holdToken(routes ...route) string {
	a.UsesLogin = true
	return a.holdChanging("the login's access token", a.from.Token, routes...)
}

// holdChanging is hold for a key that has to be asked for at each request.
func (a *Access) holdChanging(name string, ask func(context.Context) (string, error), routes ...route) string {
	a.CurrentKey = ask
	if a.from.ProxyURL == "" {
		value, err := ask(context.Background())
		a.fail(err)
		a.leaveInside(name)
		return value
	}
	key := proxy.Key{Placeholder: proxy.NewPlaceholder(), Value: ask}
	for _, r := range routes {
		r.api.Keys = append(r.api.Keys, key)
	}
	return key.Placeholder
}
