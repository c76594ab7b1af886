#!/bin/sh
# Adds an npm package, a Homebrew formula and an install script to the archives that goreleaser has built.
#
#   installers.sh DIST [ADDRESS]
#
# ADDRESS is where the archives will be for download. By default it is DIST itself.
set -eu
unset CDPATH
umask 022 # the package keeps the modes of its files

here=$(cd "$(dirname "$0")" && pwd)
cd "$1"
address=${2:-file://$(pwd | sed 's/%/%25/g; s/#/%23/g; s/?/%3F/g')}
# The address goes between quotes, in shell and in Ruby.
address=$(printf '%s\n' "${address%/}" | sed "s/ /%20/g; s/'/%27/g; s/\"/%22/g; s/{/%7B/g; s/\\\\/%5C/g")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

version=$(sed -n 's/.*"version":"\([^"]*\)".*/\1/p' metadata.json)
checksums=autobuild_${version}_checksums.txt
grep '\.tar\.gz$' "$checksums" >"$scratch/CHECKSUMS"
cp "$here/platform.sh" "$scratch/PLATFORM"

# fill TEMPLATE prints it with its version and address. A line "# @NAME@" becomes the file $scratch/NAME.
fill() {
	version=$version address=$address scratch=$scratch awk '
		function put(mark, value, at) {
			if (at = index($0, mark)) $0 = substr($0, 1, at - 1) value substr($0, at + length(mark))
		}
		$1 == "#" && $2 ~ /^@[A-Z]+@$/ {
			indent = substr($0, 1, index($0, "#") - 1)
			file = ENVIRON["scratch"] "/" substr($2, 2, length($2) - 2)
			while ((getline line <file) > 0) print indent line
			next
		}
		{ put("@VERSION@", ENVIRON["version"]); put("@ADDRESS@", ENVIRON["address"]); print }
	' "$here/$1"
}

# archive_block PLATFORM ARCHIVE CHECKSUM prints the formula's lines for one archive.
archive_block() {
	case $1 in darwin_*) system=macos ;; *) system=linux ;; esac
	case $1 in *_arm64) processor=arm ;; *) processor=intel ;; esac
	cat <<-BLOCK
		on_$system do
		  on_$processor do
		    url "$address/$2"
		    sha256 "$3"
		  end
		end
	BLOCK
}

# One package holds every binary, so installing it fetches nothing and runs no script.
package=$scratch/package
mkdir -p "$package/bin"
while read -r checksum archive; do
	platform=${archive#"autobuild_${version}_"}
	platform=${platform%.tar.gz}
	mkdir "$package/$platform"
	tar -xzf "$archive" -C "$package/$platform" autobuild
	archive_block "$platform" "$archive" "$checksum" >>"$scratch/ARCHIVES"
done <"$scratch/CHECKSUMS"
fill npm/package.json >"$package/package.json"
fill npm/launcher.sh >"$package/bin/autobuild"
chmod 755 "$package/bin/autobuild"
cp "$here/../LICENSE" "$here/../README.md" "$package"
COPYFILE_DISABLE=1 tar -czf "autobuild-$version.tgz" -C "$scratch" package

fill formula.rb >autobuild.rb
fill install.sh >install.sh
chmod 755 install.sh
echo "made autobuild-$version.tgz, autobuild.rb and install.sh in $1"
