#!/bin/sh
# Installs autobuild @VERSION@, once its archive has matched the checksum below.
#
#   sh install.sh [FOLDER]     by default ~/.local/bin
#
# The archive is taken from $AUTOBUILD_FROM, which is a folder or an address. Otherwise it is taken from beside
# this script if it is there, or else from where the release was put.
set -eu
unset CDPATH

version='@VERSION@'
released_at='@ADDRESS@'
checksums='
# @CHECKSUMS@
'

die() {
	echo "install.sh: $*" >&2
	exit 1
}

has() { command -v "$1" >/dev/null; }

# fetch FROM TO
fetch() {
	case $1 in
	*://*) if has curl; then curl -fsSL -o "$2" "$1"; else wget -q -O "$2" "$1"; fi ;;
	*) cp -- "$1" "$2" ;;
	esac
}

sha256() {
	if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Nothing runs before the last line, so half a download of this script does nothing.
main() {
	folder=${1:-$HOME/.local/bin}
	case $folder in -*) die "usage: sh install.sh [FOLDER]" ;; esac
	has sha256sum || has shasum || die "the archive cannot be checked without sha256sum or shasum"

	# @PLATFORM@
	archive=autobuild_${version}_$platform.tar.gz
	wanted=$(echo "$checksums" | awk -v name="$archive" '$2 == name { print $1 }')
	[ -n "$wanted" ] || die "this release has no build for $platform"

	from=$released_at
	if [ -f "$(dirname "$0")/$archive" ]; then from=$(dirname "$0"); fi
	from=${AUTOBUILD_FROM:-$from}

	scratch=$(mktemp -d)
	staged=$folder/.autobuild.$$
	trap 'rm -rf "$scratch" "$staged"' EXIT
	trap 'exit 1' HUP INT TERM
	fetch "${from%/}/$archive" "$scratch/archive" ||
		die "cannot get $archive; put it beside this script, or set AUTOBUILD_FROM to its folder or address"
	got=$(sha256 <"$scratch/archive")
	[ "$got" = "$wanted" ] || die "the checksum of $archive is $got, not $wanted, so nothing was installed"
	tar -xzf "$scratch/archive" -C "$scratch" autobuild

	# A rename leaves a run that is going with its old file.
	{ mkdir -p "$folder" && cp "$scratch/autobuild" "$staged" && chmod 755 "$staged"; } ||
		die "cannot write to $folder; name another folder"
	[ ! -d "$folder/autobuild" ] || die "$folder/autobuild is a folder; name another folder"
	mv -f "$staged" "$folder/autobuild"

	echo "Installed autobuild $version as ${folder%/}/autobuild"
	case :$PATH: in
	*:"${folder%/}":*) ;;
	*) echo "That folder is not on your PATH. Add it with: export PATH=\"$(cd "$folder" && pwd):\$PATH\"" ;;
	esac
	has git || echo "It needs git 2.39 or later, which is not installed."
	echo "Try it with: autobuild demo"
}

main "$@"
