package git

import (
	"context"
	"fmt"
)

// Setting is one line of git's configuration.
type Setting struct{ Key, Value string }

// Overrides replace some of the user's settings and variables for one git command.
type Overrides struct {
	Settings []Setting
	Env      []string
	// Explain, if set, picks the cause out of what a command said as it failed, or returns "".
	Explain func(stderr string) string
}

// Overrider gives the Overrides for a command that runs in the work tree dir.
type Overrider func(ctx context.Context, dir string) (Overrides, error)

// Override has every Run and Feed ask o first, in all of the repository's work trees. WithHooks is exempt.
func (r *Repo) Override(o Overrider) { r.overrider.Store(&o) }

// overridden is c with its Overrides. Their values go through the environment, since one may hold a login.
func (c Checkout) overridden(ctx context.Context) (Checkout, error) {
	if c.overrider == nil || c.overrider.Load() == nil || c.hooks {
		return c, nil
	}
	overrides, err := (*c.overrider.Load())(ctx, c.Dir)
	c = c.With(overrides.Env...)
	c.explain = overrides.Explain
	var options []string
	for i, s := range overrides.Settings {
		variable := fmt.Sprint("GIT_OVERRIDE_", i)
		c = c.With(variable + "=" + s.Value)
		options = append(options, "--config-env="+s.Key+"="+variable)
	}
	c.extra = append(options, c.extra...)
	return c, err
}
