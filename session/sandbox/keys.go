package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"autobuild/session/sandbox/proxy"
)

// holdKeys takes the agent's keys out of the command's environment, and gives them to the proxy.
func (c *Command) holdKeys(rules *proxy.Rules) error {
	if c.spec.Agent == "" {
		return nil
	}
	const baseVariable = "ANTHROPIC_BASE_URL"
	base, err := url.Parse(cmp.Or(valueOf(c.env, baseVariable), "https://api.anthropic.com"))
	if err != nil {
		return fmt.Errorf("%s is not a URL", baseVariable)
	}
	api := proxy.API{Name: "anthropic", URL: base}
	for name := range strings.FieldsSeq("ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN") {
		value := valueOf(c.env, name)
		if value == "" {
			continue
		}
		key := proxy.Key{
			Placeholder: proxy.NewPlaceholder(),
			Value:       func(context.Context) (string, error) { return value, nil },
		}
		api.Keys = append(api.Keys, key)
		c.env = append(c.env, name+"="+key.Placeholder)
	}
	c.env = append(c.env, baseVariable+"="+api.Address(proxyURL))
	rules.APIs = append(rules.APIs, api)
	if host, ok := proxy.HostOf(base); ok {
		rules.Hosts = append(rules.Hosts, host)
	}
	return nil
}
