#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The memory of reports on very many distinct stacks, and attaching to very many threads.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

enter_scratch

program=$BUILD/bin/opreport
nm --defined-only "$program" | awk '$2 ~ /^[tT]$/ { print $1 }' | while read -r address; do
	echo $((0x400001 + 0x$address))
done >addresses
awk -v program="$program" '{ address[count++] = $1 } END {
	printf "event cycles 1000\ncomm 0 10 10 app\nmmap 0 10 0x400000 0x1000000 %s\n", program
	srand(1)
	for (i = 0; i < 1500000; i++) {
		printf "samples 1 %d 10 10 0 0 1000", 5 + i
		for (depth = 0; depth < 20; depth++)
			printf " %d", address[int((depth < 8 ? 200 : 3) * rand()) + 10 * depth]
		print ""
	}
}' addresses | make-profile stacks host

echo "1.5 million distinct stacks of 20 frames: peak memory (target: 300 MB)"
for report in 'opreport -l' 'opreport -c' 'opexport --format='{folded,pprof,callgrind,html}' -o out'; do
	# shellcheck disable=SC2086 # it is several words
	/usr/bin/time -o used -f '%M %e' $report ./stacks >/dev/null 2>&1
	awk -v report="${report% -o*}" '{ printf "  %-30s %5d MB  %5.1f s\n", report, $1 / 1024, $2 }' used
done

# That many threads are watched by whole CPUs, which is for a guest.
echo "Attaching to 5,000 threads at a limit of 1,024 descriptors"
GUEST_MEMORY=2048 GUEST_EXPORT='CROWD CROWD_LIMIT' CROWD=5000 CROWD_LIMIT=1024 \
	bash "$TOP/tests/guest/test-recorder.sh" more_threads_than_descriptors
