#!/bin/sh
# Becomes this machine's binary, so signals, the terminal and the exit code are that program's own.
set -eu

die() {
	echo "autobuild: $*" >&2
	exit 2
}

# @PLATFORM@

# npm starts this through a link, and not every readlink can follow a chain of them.
self=$0
while [ -L "$self" ]; do
	target=$(readlink "$self")
	case $target in
	/*) self=$target ;;
	*) self=$(dirname "$self")/$target ;;
	esac
done

binary=$(dirname "$self")/../$platform/autobuild
[ -f "$binary" ] || die "this package has no build for $platform"
exec "$binary" "$@"
