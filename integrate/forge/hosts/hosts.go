// Package hosts lists the forges that autobuild knows, and opens the one behind a remote.
//
// It is not part of autobuild's library: its names may change in any release.
package hosts

import (
	"context"

	"autobuild/integrate/forge"
)

// Open finds the forge behind a remote and the user's token for it.
func Open(ctx context.Context, o forge.Options) (forge.Forge, error) { return forge.Open(ctx, o) }

// KindOf tells the forge behind an HTTP remote from its host and the user's logins, or is "".
func KindOf(remoteURL string) string { return forge.KindOf(remoteURL) }

// OpenTracker opens the repository at an HTTP remote with this token and no other login.
func OpenTracker(ctx context.Context, remoteURL, kind, token, fix string) (forge.Tracker, error) {
	return forge.OpenTracker(ctx, remoteURL, kind, token, fix)
}

// GuessesEditors reports whether a kind of forge names all who could have edited a post, and not who did.
func GuessesEditors(kind string) bool { return kind == "gitea" }
