package integrate

import (
	"context"
	"time"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Propose is the command that offers the commits of the local base as a pull request.
const Propose = "autobuild propose"

// PushCommand is what a person types to get their commits on base to the remote:
// a push, unless the forge says that base is protected.
func PushCommand(ctx context.Context, p *workspace.Project) string {
	if IsProtected(ctx, p) {
		return Propose
	}
	return "git push " + text.Quote(p.Config.Remote) + " " + text.Quote(p.Config.BaseBranch)
}

// IsProtected reports whether the forge says that base is protected. It is only for advice, so in doubt it is not.
func IsProtected(ctx context.Context, p *workspace.Project) bool {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	f, err := hosts.Open(ctx, forge.Options{RemoteURL: p.RemoteURL, Kind: p.Config.Forge})
	if err != nil {
		return false
	}
	protected, err := f.Protected(ctx, p.Config.BaseBranch)
	return protected && err == nil
}
