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

# Of the numbers on standard input: the median, and the ends of its 95 % confidence interval.
median_interval() {
	sort -g | awk '{ v[NR] = $1 } END {
		k = int((NR + 1) / 2 - 0.98 * sqrt(NR)); if (k < 1) k = 1
		print v[int((NR + 1) / 2)], v[k], v[NR + 1 - k] }'
}

# best_of COUNT FILE...: keeps the least of each COUNT lines, by the first column. A neighbour on the
# same core slows a virtual CPU by half for seconds at a time, and the least is the run without one.
best_of() {
	local file

	for file in "${@:2}"; do
		awk -v count="$1" '(NR - 1) % count == 0 || $1 < least { least = $1; line = $0 }
			NR % count == 0 { print line }' "$file" >best
		mv best "$file"
	done
}

# row LABEL NOTE: prints that summary of standard input.
row() {
	local median low high

	read -r median low high < <(median_interval)
	printf '  %-46s %7.2f  (%.2f to %.2f)  %s\n' "$1" "$median" "$low" "$high" "$2"
}

# attach PID COMMAND...: starts a recorder on that process, and sets RECORDER once it is armed.
attach() {
	local option=--pid=$1

	rm -rf oprofile_data perf.data* recorder.log
	"${@:2}" "$option" 2>recorder.log &
	RECORDER=$!
	wait_until grep -qsE 'Profiler started|Events enabled' recorder.log
}

detach() {
	kill -INT "$RECORDER"
	wait "$RECORDER" || true
}
