# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Helpers for the tests of language runtimes, which source this in place of lib.sh. Each uses the
# python3 or the java that is first in PATH.
# shellcheck source=tests/symbols.sh
. "$(dirname "${BASH_SOURCE[0]}")/symbols.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

CHAIN=$SOURCES/chain.py

# conda_prefix PACKAGE=VERSION: installs conda-forge's build, and sets PREFIX.
conda_prefix() {
	PREFIX=$OPKI_CACHE/conda/${1/=/-}
	need_command micromamba
	mkdir -p "${PREFIX%/*}"
	[[ -d $PREFIX/bin ]] ||
		flock "${PREFIX%/*}/.lock" micromamba create -y -q -p "$PREFIX" -c conda-forge "$1" ||
		skip "$1 could not be installed"
}

use_conda() {
	conda_prefix "$1"
	PATH=$PREFIX/bin:$PATH
}

# Another python3 in PATH may be a wrapper.
use_debian() {
	[[ -x /usr/bin/$1 ]] || skip "$1 is not installed"
	PATH=$BUILD/bin:/usr/bin:$PATH
}

# share_among PATTERN OF FILE: the percentage of the folded stacks that match OF which match PATTERN too.
share_among() {
	awk -v pattern="$1" -v of="$2" '$0 ~ of { all += $NF; if ($0 ~ pattern) part += $NF }
		END { print all ? 100 * part / all : "none" }' "$3"
}

# assert_chain OF PATTERN: 95 % of the stacks that have the first have the second.
assert_chain() {
	assert_between "$(share_among "$2" "$1" folded)" 95 100 "$2 among $1: $(others "$2" "$1")"
}

# others PATTERN OF: some of the stacks that match the second alone, for a message.
others() { awk -v pattern="$1" -v of="$2" '$0 ~ of && $0 !~ pattern && shown++ < 5' folded; }

# assert_same_shares PEER OF FUNCTION...: in ./folded and ./theirs, within 3 points. That is five
# standard errors only if each side has some 15,000 samples.
assert_same_shares() {
	local function ours theirs

	for function in "${@:3}"; do
		ours=$(share_among "[;.]${function}[; ]" "$2" folded)
		theirs=$(share_among "[;.]${function}[; ]" "$2" theirs)
		echo "$function: $ours % against $1's $theirs %"
		assert_between "$theirs" 1 100 "the share of $function by $1"
		assert_between "$(awk "BEGIN { print $ours - $theirs }")" -3 3 "the difference"
	done
}

assert_python_named() {
	record -g python3 "$CHAIN" spin 0.6
	assert_stacks '^python3[^;]*;_start;.*;<module>;(.*;)?outer[; ]' 80
	assert_chain 'hot[; ]' ';_start;.*;<module>;(.*;)?outer;(.*;)?(Worker[.])?hot[; ]'
	# The native frames of sorted() and sum() lie between these.
	assert_chain 'wärme' ';outer;(.*;)?shuffle;.+;wärme[; ]'
	assert_grep ';wärme;.+;[^;]*<genexpr>' folded
	assert_between "$(share_among _PyEval_EvalFrameDefault ';outer;' folded)" 0 15 \
		"evaluators that are entering or leaving a function"
	assert_hottest_line "$CHAIN" 'the hot line' -i hot,Worker.hot
}

# record_waits COMMAND...: attaches once it has said that it is ready, and leaves ./folded.
record_waits() {
	need_wait_stacks
	spawn "$@" >said
	wait_until grep -q ready said
	operf -g --trace=light --pid="$PID" --duration=1.5 2>operf.err || fail "$(cat operf.err)"
	# On a busy machine the daemon may recognise the runtime some time after the trace begins.
	opexport --format=folded --time=off-cpu --from=0.6s >folded
}

# why_of FUNCTION: asks why the thread that waits in that function waits.
why_of() {
	likireport tasks --json >tasks.json
	likireport why --json --tid="$(jq --arg name "$1" \
		'first(.tasks[] | select(any(.waits[].stack[]; . == $name))).tid' tasks.json)" >why.json
}

assert_python_waits_named() {
	record_waits python3 "$CHAIN" wait 60
	assert_chain ';doze;' ';_start;.*;<module>;(.*;)?wait;(.*;)?produce;(.*;)?doze;'
	assert_chain ';consume;' ';start_thread;.*[;.]run;(.*;)?consume;'
	assert_grep ';doze;.*;(clock_nanosleep|select);.*;do_syscall_64;' folded
	# This thread never runs while it is recorded.
	assert_chain ';linger;' ';start_thread;.*[;.]run;(.*;)?linger;'
	assert_between "$(share_among ';(produce|consume|linger);' . folded)" 90 100 "named waits"
	why_of consume
	assert_json '.chain[0].waker_stack | index("produce")' why.json
}

# Both watch one run.
assert_agrees_with_py_spy() {
	conda_prefix py-spy=0.4
	# py-spy may fail to wait for its child, once it has written its file.
	record -g sh -c '"$@" || true' - "$PREFIX/bin/py-spy" record -r 999 -f raw -F -o spied -- \
		python3 "$CHAIN" spin 18
	opexport --format=folded >folded
	sed -E 's/ \([^)]*\)//g' spied >theirs
	assert_same_shares py-spy ';outer;' hot shuffle wärme
}

build_java() { javac -d . "$SOURCES/Chain.java"; }

# assert_java_named [JAVA FLAGS]
assert_java_named() {
	record -g java "$@" demo.Chain spin 1.5
	opexport --format=folded --comm=java | sed 's/demo[.]Chain[.]//g' >folded
	assert_between "$(share_among ';outer[; ]' . folded)" 70 100 "samples in outer()"
	assert_chain ';hot[; ]' ';start_thread;.*;main;outer;middle;hot[; ]'
	assert_chain 'Quicksort' ';start_thread;.*;main;outer;shuffle;java.util.Arrays.sort;java.util.Dual'
	assert_between "$(share_among 'truncated|anon|unknown' . folded)" 0 5 \
		"cut or unnamed: $(others '^$' 'truncated|anon|unknown')"
	opreport -d -g --json -i demo.Chain.hot >out
	# Under some collectors a counted loop has no safepoint, and so no line.
	assert_json "[.events[0].symbols[0].details[] | select(.samples > 5 and .line) | [.file, .line]] |
		all(.[0] == \"demo/Chain.java\" and
			(.[1] - $(grep -n 'the hot line' "$SOURCES/Chain.java" | cut -d: -f1) | fabs) <= 1)" out
}

assert_java_waits_named() {
	record_waits java demo.Chain wait 60
	sed -i 's/demo[.]Chain[.]//g' folded
	assert_chain ';produce;' ';start_thread;.*;main;produce;java.*(sleep|put)'
	assert_chain '^consumer' ';java.lang.Thread.run;.*;consume;java.util.concurrent.SynchronousQueue.take;'
	assert_grep '^Finalizer;.*;java.lang.ref.Finalizer.FinalizerThread.run;' folded
	why_of demo.Chain.consume
	assert_json '.chain[0].waker_stack | index("demo.Chain.produce")' why.json
}

# Both watch one run. JFR takes no sample in a call from compiled code to the JVM's own. Whether it
# counts the native vector sort depends on the release, so that is turned off.
assert_agrees_with_jfr() {
	record -g java '-XX:StartFlightRecording:filename=run.jfr,jdk.ExecutionSample#period=1ms' \
		-XX:UseAVX=1 demo.Chain spin 24
	opexport --format=folded | grep -v 'SharedRuntime::' >folded
	jfr print --events jdk.ExecutionSample --stack-depth 64 run.jfr | awk '
		/stackTrace = \[/ { stack = ""; inside = 1; next }
		inside && $1 == "]" { print stack, 1; inside = 0 }
		inside { sub(/\(.*/, ""); stack = ";" $1 stack }' >theirs
	assert_same_shares JFR 'Chain.outer' Chain.middle Chain.hot Chain.shuffle Arrays.sort
}

assert_python_release() {
	assert_python_named
	assert_python_waits_named
}

assert_java_release() {
	build_java
	assert_java_named
	assert_java_named -Xint
	assert_java_waits_named
}
