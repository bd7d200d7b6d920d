# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Debian packages of either architecture, unpacked into a directory and never installed.
# The package lists are private, so this needs no privilege and changes nothing in the system.
# DEBIAN_SUITE, such as bullseye, stable-backports or sid, replaces the machine's own release.

OPKI_CACHE=${OPKI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/opki}
DEBIAN_SUITE=${DEBIAN_SUITE-}
DEBIAN_EXCLUDE=()

debian_state() { echo "$OPKI_CACHE/apt-${DEBIAN_SUITE:+$DEBIAN_SUITE-}$1"; }

# debian_apt ARCH apt-get|apt-cache ARGUMENT...
debian_apt() {
	local state suite=()

	state=$(debian_state "$1")
	mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
	touch "$state/status"
	[[ -z $DEBIAN_SUITE ]] || suite=(-o "Dir::Etc::SourceList=$state/sources.list"
		-o Dir::Etc::SourceParts=/dev/null -o Acquire::GzipIndexes=false)
	[[ $DEBIAN_SUITE != *-backports ]] || suite+=(-o "APT::Default-Release=$DEBIAN_SUITE")
	"$2" -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o Acquire::Retries=3 \
		-o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)" \
		-o "Dir::State::lists=$state/lists" -o "Dir::State::status=$state/status" \
		-o "Dir::Cache=$state/cache" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o Dir::Cache::srcpkgcache=srcpkgcache.bin "${suite[@]}" "${@:3}"
}

# debian_source LABEL SUITE: a line of sources.list, on the machine's own mirror of that label.
debian_source() {
	local mirror

	# shellcheck disable=SC2016 # this is apt's variable
	mirror=$(DEBIAN_SUITE='' debian_apt amd64 apt-get indextargets --format '$(REPO_URI)' \
		"Label: $1" | sed -n 1p)
	[[ -z $mirror ]] ||
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main"
}

# The sources.list of DEBIAN_SUITE. An old release has its latest kernel among its security updates.
debian_sources() {
	DEBIAN_SUITE='' debian_update amd64 || return
	debian_source Debian "$DEBIAN_SUITE"
	case $DEBIAN_SUITE in
	sid) ;;
	*-backports) debian_source Debian "${DEBIAN_SUITE%-backports}" ;;
	*) debian_source Debian-Security "$DEBIAN_SUITE-security" ;;
	esac
}

# debian_update ARCH: refreshes lists more than an hour old. A source that fails may not be Debian's.
debian_update() {
	local state stamp

	state=$(debian_state "$1")
	stamp=$state.updated
	mkdir -p "$state"
	(
		flock 9
		[[ -z $(find "$stamp" -mmin -60 2>/dev/null) ]] || exit 0
		[[ -z $DEBIAN_SUITE ]] || debian_sources >"$state/sources.list" || exit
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

# Prints the suite that has Debian's newest kernel, and that kernel's series. Both are looked up
# once a day, so that they do not change in the middle of a run.
debian_newest() {
	local answer=$OPKI_CACHE/newest-kernel DEBIAN_SUITE

	mkdir -p "$OPKI_CACHE"
	(
		flock 9
		[[ -z $(find "$answer" -mtime -1 -size +0 2>/dev/null) ]] || exit 0
		for DEBIAN_SUITE in sid stable-backports; do
			debian_update amd64 || exit
			debian_depends amd64 linux-headers-amd64 '^linux-headers-[0-9]' |
				sed -E "s/^linux-headers-([0-9]+\.[0-9]+).*/$DEBIAN_SUITE \1/"
		done >"$answer.all"
		# Of two equal series this takes that of the backports, whose compiler is settled.
		sort -s -k 2V "$answer.all" | tail -n 1 >"$answer"
	) 9>"$answer.lock" && cat "$answer"
}

# debian_unpack ARCH DIRECTORY PACKAGE...: leaves out what the patterns in DEBIAN_EXCLUDE match.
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
