#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The frames of Debian's CPython, which is stripped. Other releases are in tests/heavy and tests/soak.
# shellcheck source=tests/runtimes.sh
. "$(dirname "$0")/../runtimes.sh"

use_python() {
	need_root
	use_debian python3
	[[ -e /sys/kernel/btf/vmlinux ]] || skip "this kernel has no BTF"
}

test_functions_and_lines() {
	use_python
	assert_python_named
	opannotate --source >annotated
	assert_grep '^ +[0-9]+ +[0-9.]+ :.*the hot line' annotated
	oparchive -o archive
	assert_share Worker.hot 10 archive:archive
	opexport --format=oprofile -o converted
}

test_waits_and_wakers() {
	use_python
	assert_python_waits_named
}

test_a_script_that_lives_for_50_ms() {
	use_python
	record -g python3 -S "$CHAIN" spin 0.04
	opexport --format=folded >folded
	assert_chain ';Worker.hot' ';<module>;outer;Worker.hot'
	assert_no_grep unknown folded
}

test_a_forked_child_in_a_container() {
	use_python
	cp /usr/bin/python3 server
	record -g unshare --pid --fork --mount-proc ./server "$CHAIN" fork 0.5
	assert_stacks ';<module>;fork;outer;' 70
}

test_code_whose_address_is_used_again() {
	use_python
	record -g python3 "$CHAIN" reuse 0.8
	assert_stacks ';reuse;first[; ]' 25
	assert_stacks ';reuse;other[; ]' 25
}

test_a_flight_recorder_keeps_the_names_of_what_it_keeps() {
	use_python
	operf -g --flight-recorder=64K -e cpu-clock:100000:0:0:1 python3 "$CHAIN" spin 3 2>err
	assert_json '.samples_kept_since_ns > 0' "$MANIFEST"
	assert_stacks ';<module>;outer;' 90
}

test_a_process_that_corrupts_its_interpreter() {
	use_python
	build scramble.so scramble.c -shared -fPIC
	# The other thread must be asleep first, or the damage crashes it as it asks for the GIL.
	record -g --trace python3 -c 'import ctypes, threading, time
def deep(n): return max([n - 1], key=deep) if n else ctypes.PyDLL("./scramble.so").scramble(1500)
sleeper = threading.Thread(target=time.sleep, args=(99,))
sleeper.start()
while not open(f"/proc/self/task/{sleeper.native_id}/syscall").read().startswith("230 "): time.sleep(0.01)
deep(9)'
	assert_no_grep 'unwinder' operf.err
	assert_share scramble 50
	assert_json '.trust.complete and .trust.samples > 100' out
	opexport --format=folded | iconv -f UTF-8 >folded
	assert_grep ';deep;.*;scramble' folded
	likireport --json | jq -e .trust >/dev/null
}

test_an_unknown_release_has_native_frames_and_says_why() {
	need_root
	echo 'char _PyRuntime[99], PyCode_Type, Py_GetVersion; const long Py_Version = 0x036300f0;' >future.c
	build future spin.c future.c -rdynamic
	record -g ./future
	assert_stacks ';main' 80
	assert_status 0 opreport
	assert_grep "Python's own functions are not named for .*future: its release is not known" err
}

test_too_few_rights_say_why() {
	use_python
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "only root may use perf here"
	prepare_users
	as_user operf -g python3 - spin 0.4 <"$CHAIN" 2>err
	assert_stacks '_PyEval_EvalFrameDefault' 70
	assert_status 0 opreport
	assert_grep "Python's own functions are not named.*; run as root" err
}

run_tests "$@"
