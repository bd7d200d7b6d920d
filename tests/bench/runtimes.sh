#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What sampling costs a Python beside py-spy, and the recorder's memory with a JVM.
# shellcheck source=tests/runtimes.sh
. "$(dirname "$0")/../runtimes.sh"
# shellcheck source=tests/bench.sh
. "$TOP/tests/bench.sh"

need_root
use_debian python3
conda_prefix py-spy=0.4
enter_scratch

cat >work.py <<-END
	import time
	def deep(n): return deep(n - 1) if n else sum(i * i for i in range(8000000))
	start = time.monotonic()
	deep(30)
	open("took", "w").write(str(time.monotonic() - start))
END

took() {
	"$@" python3 work.py >/dev/null 2>&1 || true
	cat took
	rm took
}

for ((round = 0; round < ${RUNS:-15}; round++)); do
	alone=$(took env)
	awk "BEGIN { print $(took operf -g --frequency=999) / $alone }" >>ours
	awk "BEGIN { print $(took "$PREFIX/bin/py-spy" record -r 999 -o spied --) / $alone }" >>theirs
done
echo "A Python function's time 30 calls deep, sampled at 999 Hz, over its time alone:"
row 'operf -g' "target: no more than py-spy" <ours
row py-spy '' <theirs

# The compiler is a large program, which loads and compiles code all the time.
for ((class = 0; class < 1500; class++)); do
	echo "class C$class { long f(java.util.List<Long> l) { return l.stream().map(x -> x + $class).count(); } }"
done >Many.java
operf -g --trace javac -d classes Many.java 2>/dev/null &
recorder=$!
while sleep 0.2 && [[ -e /proc/$recorder ]]; do
	for daemon in $(pgrep -P $recorder -x opkid); do
		for pid in $daemon $(pgrep -P "$daemon"); do
			cat "/proc/$pid/smaps" 2>/dev/null || true
		done | awk '/^[0-9a-f]+-/ { is_ring = /perf_event|bpf-map|dev.opki/ }
			$1 == "Rss:" && !is_ring { sum += $2 } END { print int(sum / 1024) }'
	done
done | sort -n | tail -n 1 >peak
echo "The daemon and its helpers under operf -g --trace javac: $(<peak) MB beyond their rings (target: 150)"
