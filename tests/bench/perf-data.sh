#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# opreport beside perf report on one perf.data with DWARF stacks, from a compile of our own source.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

enter_scratch

# shellcheck disable=SC2046 # a list of flags
perf record -q -N -o perf.data -m 16M -e cpu-clock -F 4000 --call-graph dwarf \
	/usr/bin/gcc -c -O2 -std=gnu11 -D_GNU_SOURCE -I"$TOP"/{,include,lib} \
	$(pkg-config --cflags glib-2.0) "$TOP"/lib/import/perf/*.c
echo "samples: $(opreport --json perf.data | jq .trust.samples) ours," \
	"$(perf report -i perf.data --stats | awk '/SAMPLE events/ { print $3; exit }') perf's;" \
	"$(du -m perf.data | cut -f 1) MB"

seconds() {
	hyperfine --style none --runs "$2" --export-json time.json "$1" >/dev/null
	jq '.results[0].median' time.json
}

# perf 6.1 can stall for minutes when it looks for inlined functions. Leaving them out
# favours it.
peer=$(seconds 'perf report -i perf.data --stdio --no-inline' 2)
printf 'perf report --stdio --no-inline: %.2f s\n' "$peer"
for flags in -l '-c --no-inline' -c; do
	ours=$(seconds "opreport $flags perf.data" 3)
	printf '%-26s %5.2f s, %5.1f times as fast (target: at least 3)\n' "opreport $flags" "$ours" \
		"$(jq -n "$peer / $ours")"
done
