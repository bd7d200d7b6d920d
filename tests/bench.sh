# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced by every benchmark.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
set -e

skip() {
	echo "skipped: $*"
	exit 0
}

# Moves to a folder that is removed at the end. It is on the build's disk, as /tmp may be memory.
enter_scratch() {
	work=$(mktemp -d -p "$BUILD")
	trap 'rm -rf "$work"' EXIT
	cd "$work"
}

# perf needs tracefs, which only this script should see; so it may start the script again.
need_tracefs() {
	need_root
	[[ ! -d /sys/kernel/tracing/events ]] || return 0
	# shellcheck disable=SC2016
	exec unshare --mount sh -c 'mount -t tracefs tracefs /sys/kernel/tracing && exec bash "$0"' "$0"
}
