#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# opreport beside perf report, each on its own million samples of one program, with call graphs.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

enter_scratch

rate=$(jq -n "[50000, $(cat /proc/sys/kernel/perf_event_max_sample_rate) / 2] | min | floor")
period=$((1000000000 / rate))
command=("$WORKLOADS/shapes-fp" tree "$(jq -n "1060000 / $rate")")
operf -g --unwind=fp --buffer-size=16M -e "cpu-clock:$period" "${command[@]}" 2>/dev/null
perf record -q -o perf.data -g -m 16M -e cpu-clock -c "$period" "${command[@]}"
echo "samples: $(opreport --json | jq .trust.samples) ours," \
	"$(perf report -i perf.data --stats | awk '/SAMPLE events/ { print $3; exit }') perf's"

seconds() {
	hyperfine --style none --runs "${2:-5}" --export-json time.json "$1" >/dev/null
	jq '.results[0].median' time.json
}

peer=$(seconds 'perf report -i perf.data --stdio --no-inline' 2)
printf 'perf report --stdio --no-inline: %.2f s\n' "$peer"
for flags in '' -l '-c --no-inline' -c '-c --json'; do
	ours=$(seconds "opreport $flags")
	printf '%-26s %5.2f s, %5.1f times as fast (target: at least 3)\n' "opreport $flags" "$ours" \
		"$(jq -n "$peer / $ours")"
done
