#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What the driver and BPF each add to a traced system call, in one guest. The times are an
# emulator's, so only their ratio means anything.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"

CALLS=1500
ROUNDS=3
# The least of many short loops: the first pays for translation, and the host may interrupt any.
LOOP="for i in \$(seq 25); do $WORKLOADS/traced getppid $CALLS; done"

if [[ -z $IN_GUEST ]]; then
	guest_run bash "$(realpath "$0")"
	exit
fi

set -e
cd /tmp
hide_kernel_symbols
insmod "$BUILD/driver/opki.ko"
for ((round = 0; round < ROUNDS; round++)); do
	sh -c "$LOOP" >>untraced
	for backend in builtin driver; do
		operf --backend=$backend --trace --frequency=1 --buffer-size=16M sh -c "$LOOP" \
			>>$backend 2>err || fail "$(cat err)"
		likireport --json records >report.json 2>err
		assert_json '.trust.lost == 0' report.json
	done
done

least() { sort -n "$1" | head -n 1; }
awk -v none="$(least untraced)" -v bpf="$(least builtin)" -v driver="$(least driver)" 'BEGIN {
	printf "getppid in a guest: %.0f ns untraced; BPF adds %.0f ns, the driver %.0f ns\n",
		none, bpf - none, driver - none
	printf "driver / BPF: %.2f (target: at most 1)\n", (driver - none) / (bpf - none)
}'
