#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The kernel's tracepoints as events of ocount and operf.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

WRITER=(dd if=/dev/zero of=/dev/null bs=1 count=500 status=none)

need_tracepoint() {
	need_root
	unshare --mount sh -c "mount -t tracefs tracefs /mnt && test -d /mnt/events/${1/://}" ||
		skip "this kernel does not offer $1"
}

test_counts_are_exact() {
	need_tracepoint syscalls:sys_enter_write
	cp /proc/self/mounts before
	ocount --json -e syscalls:sys_enter_write,SCHED:Sched_Process_Exec -f counts.json \
		sh -c "${WRITER[*]}; ${WRITER[*]}"
	assert_json '[.events[] | [.name, .count, .percent_counted]] ==
		[["syscalls:sys_enter_write", 1000, 100], ["sched:sched_process_exec", 3, 100]]' counts.json
	assert_equal "$(grep -c tracefs /proc/self/mounts)" "$(grep -c tracefs before)" "mounts of tracefs"
}

test_every_hit_is_a_sample_unless_there_is_a_count() {
	need_tracepoint syscalls:sys_enter_write
	operf -g --buffer-size=16M -e syscalls:sys_enter_write taskset -c "$(first_cpu)" "${WRITER[@]}"
	opreport -l --json >all.json
	assert_json '.trust.lost == 0 and (.events[0] | .name == "syscalls:sys_enter_write" and
		.samples == 500 and any(.symbols[]; (.symbol | test("write")) and .samples == 500))' all.json

	operf -e syscalls:sys_enter_write:50,cpu-clock taskset -c "$(first_cpu)" "${WRITER[@]}"
	opreport --json event:syscalls:sys_enter_write >some.json
	assert_json '[.events[] | [.samples, .event_count]] == [[10, 500]]' some.json
}

test_a_kernel_tracepoint_has_the_stack_of_its_caller() {
	need_tracepoint sched:sched_process_fork
	operf -g -e sched:sched_process_fork bash -c '/bin/true; /bin/true; /bin/true; :'
	opexport --format=folded >folded
	assert_equal "$(awk '/^bash;.*;make_child;.*[fF]ork;/ { n += $NF } END { print n }' folded)" 3 forks
}

# TIMER is a name of cpu-clock, and timer is a group of tracepoints.
test_what_had_a_meaning_keeps_it() {
	need_tracepoint timer:hrtimer_start
	assert_equal "$(ophelp --encode=timer:hrtimer_start --json | jq .perf_type)" 2
	assert_equal "$(ophelp --encode=timer:100000 --json | jq -r .name)" cpu-clock
	assert_equal "$(ophelp --encode=timer:u --json | jq -r .name)" cpu-clock
}

test_mistakes_are_named() {
	need_tracepoint sched:sched_switch
	ophelp --search=sched_swi >found
	assert_grep '^sched:sched_switch: \(tracepoint\)' found
	assert_error 'no tracepoint sched:sched_swich; did you mean sched:sched_switch' \
		ocount -e sched:sched_swich true
	assert_error "unknown event 'nonsense'" ocount -e nonsense:altogether true
	assert_error 'a tracepoint takes no unit mask' operf -e sched:sched_switch:1:2 true

	cp -R "$BUILD/bin" "$BUILD/share" .
	assert_error 'tracefs cannot be read to find the tracepoint sched:sched_switch; run as root|no permission' \
		setpriv --reuid=65534 --regid=65534 --clear-groups bin/ocount -e sched:sched_switch true
}

run_tests "$@"
