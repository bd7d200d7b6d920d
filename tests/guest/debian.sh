# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Debian packages of either architecture, unpacked into a folder and never installed.
# The package lists are private, so this needs no privilege and changes nothing in the system.

OPKI_CACHE=${OPKI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/opki}

# debian_apt ARCH apt-get|apt-cache ARGUMENT...
debian_apt() {
	local state=$OPKI_CACHE/apt-$1

	mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
	touch "$state/status"
	"$2" -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o Acquire::Retries=3 \
		-o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)" \
		-o "Dir::State::lists=$state/lists" -o "Dir::State::status=$state/status" \
		-o "Dir::Cache=$state/cache" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o Dir::Cache::srcpkgcache=srcpkgcache.bin "${@:3}"
}

# debian_update ARCH: refreshes lists more than an hour old. A source that fails may not be Debian's.
debian_update() {
	local stamp=$OPKI_CACHE/apt-$1.updated

	mkdir -p "$OPKI_CACHE"
	(
		flock 9
		[[ -z $(find "$stamp" -mmin -60 2>/dev/null) ]] || exit 0
		debian_apt "$1" apt-get -qq update >"$stamp.log" 2>&1 || true
		if ! debian_apt "$1" apt-cache show busybox-static >/dev/null; then
			cat "$stamp.log" >&2
			exit 1
		fi
		touch "$stamp"
	) 9>"$stamp.lock"
}

# debian_depends ARCH PACKAGE PATTERN: the direct dependencies whose names match.
debian_depends() {
	debian_apt "$1" apt-cache depends "$2" | awk '$1 == "Depends:" { print $2 }' | grep -E "$3"
}

# debian_unpack ARCH FOLDER PACKAGE...: leaves out what the patterns in DEBIAN_EXCLUDE match.
debian_unpack() {
	local debs deb

	mkdir -p "$2"
	debs=$(mktemp -d "$2/.debs.XXXXXX")
	(cd "$debs" && debian_apt "$1" apt-get -qq download "${@:3}") >&2 || return
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$2" --no-same-owner \
			--keep-directory-symlink "${DEBIAN_EXCLUDE[@]/#/--exclude=}" || return
	done
	rm -r "$debs"
}
