package integrate

import (
	"context"
	"fmt"
	"time"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Propose is the command that offers the commits of the local base as a pull request.
const Propose = "autobuild propose"

// PushCommand is what a person types to get their commits on base to the remote:
// a push, unless the forge says that base is protected.
func PushCommand(ctx context.Context, p *workspace.Project) string {
	if IsProtected(ctx, p, p.Config.BaseBranch) {
		return Propose
	}
	return "git push " + text.Quote(p.Config.Remote) + " " + text.Quote(p.Config.BaseBranch)
}

// CatchUpCommand is what a person types once the remote has merged their commits up to this one. A pull would
// apply those again after a squash merge, and conflict.
func CatchUpCommand(p *workspace.Project, merged string) string {
	c := p.Config
	return fmt.Sprintf("git fetch %s && git rebase --onto %s %s %s",
		text.Quote(c.Remote), text.Quote(c.Remote+"/"+c.BaseBranch), git.Short(merged), text.Quote(c.BaseBranch))
}

// IsProtected reports whether the forge says so of a branch. It is only for advice, so in doubt it is not.
func IsProtected(ctx context.Context, p *workspace.Project, branch string) bool {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	address, err := p.Repo.RemoteURL(ctx, p.Config.Remote)
	if err != nil {
		return false
	}
	f, err := hosts.Open(ctx, forge.Options{RemoteURL: address, Kind: p.Config.Forge})
	if err != nil {
		return false
	}
	protected, err := f.Protected(ctx, branch)
	return protected && err == nil
}
