#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What operf costs to start and stop, beside perf; and opkid's memory under a flood.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

enter_scratch

seconds() {
	hyperfine --shell=none --style none --warmup 1 --runs 7 --export-json time.json "$1" 2>/dev/null
	jq '.results[0].median' time.json
}

ours=$(seconds 'operf true')
if command -v perf >/dev/null; then
	peer=$(HOME=$work seconds 'perf record true')
	printf 'operf true / perf record true: %.3f (target: at most 0.25); %.3f s and %.3f s\n' \
		"$(jq -n "$ours / $peer")" "$ours" "$peer"
	peer=$(seconds 'perf stat true')
	printf 'operf -g true / perf stat true: %.1f (target: at most 3); with --trace: %.1f (10)\n' \
		"$(jq -n "$(seconds 'operf -g true') / $peer")" \
		"$(jq -n "$(seconds 'operf -g --trace true') / $peer")"
else
	printf 'operf true: %.3f s; perf is not installed\n' "$ours"
fi

# Resident MB of a process, without its mapped rings.
beyond_rings() {
	awk '/^[0-9a-f]+-/ { ring = /perf_event|bpf-map|\/dev\/opki/ }
		/^Rss:/ && !ring { kb += $2 } END { printf "%.1f", kb / 1024 }' "/proc/$1/smaps"
}

# memory WHAT OPTION...: the most that opkid holds while new processes come as fast as they can.
memory() {
	local readings=() recorder daemon

	rm -rf oprofile_data
	operf "${@:2}" sh -c 'while :; do ls -R /usr/include; /bin/true; done' >/dev/null 2>err &
	recorder=$!
	wait_until grep -q started err
	daemon=$(<oprofile_data/lock)
	for _ in $(seq $((${MEMORY_SECONDS:-20} * 2))); do
		sleep 0.5
		readings+=("$(beyond_rings "$daemon")")
	done
	kill $recorder
	wait $recorder || true
	printf 'opkid beyond its rings, %s: peak %s MB (target: under 64); %s half way, %s at the end\n' \
		"$1" "$(printf '%s\n' "${readings[@]}" | sort -n | tail -n 1)" \
		"${readings[${#readings[@]} / 2]}" "${readings[-1]}"
}

memory 'stacks at 10 kHz' --callgraph --frequency=10000
if opcontrol --check | grep -q '^Trace through BPF *yes'; then
	memory 'stacks and a compressed trace' --callgraph --trace --compress
fi
