// Package packaging holds what is shipped beside the binary.
//
// It is not part of autobuild's library: its names may change in any release.
package packaging

import _ "embed"

// WatchExample is the config that `autobuild watch init` writes.
//
//go:embed watch.example.yml
var WatchExample string
