package doctor

import (
	"context"
	"errors"

	"autobuild/integrate/forge"
	"autobuild/integrate/pr"
	"autobuild/internal/config"
)

// forge checks the login with which pull requests are opened.
func (e *exam) forge(ctx context.Context) {
	if e.p.Config.Integration != config.ModePR {
		return
	}
	f, err := pr.OpenForge(ctx, e.p)
	if err == nil && f == nil {
		e.warn("the remote is no known forge, so branches are pushed and no pull request is opened").
			suggest("if it is GitHub or Gitea, set forge: github or forge: gitea")
		return
	}
	if err == nil {
		_, err = f.FindPR(ctx, "autobuild/doctor") // needs no more than the access that a run needs
	}
	_, temporary := errors.AsType[*forge.TemporaryError](err)
	switch {
	case temporary:
		e.warn("%v", err)
	case err == nil, errors.Is(err, forge.ErrNotFound):
		e.pass("logged in")
	default:
		e.fail("%v", err)
	}
}
