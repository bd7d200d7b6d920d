#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Traces on both back ends: exact counts, the same records, every type, and the filters.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

TRACED=$WORKLOADS/traced
mapfile -t BACKENDS < <(trace_backends)
VIRTIO=254:0

# start BACKEND OPTION...: records in a session folder named after the back end.
start() {
	defer opcontrol --session-dir="$1" --shutdown
	rm -rf .oprofile
	opcontrol --session-dir="$1" --backend="$1" --event=none --start "${@:2}"
}

# finish BACKEND: leaves BACKEND.json.
finish() {
	opcontrol --session-dir="$1" --shutdown
	likireport --json "$1" >"$1.json"
}

# record BACKEND OPTION... COMMAND...: the same through operf.
record() {
	mkdir "$1"
	operf --session-dir="$1" --backend="$1" --events=none "${@:2}"
	likireport --json "$1" >"$1.json"
}

# What is the same from one run to the next: each task's calls, and the disk's requests.
essence() {
	likitrace --no-stacks --types=syscall --comm=ping,pong,client,server,direct "$1" |
		grep -E ' (read|write|pread64|pwrite64) ' | cut -d= -f5- |
		sed -E 's/ (buf|latency)=[^ ]*//g; s/(127.0.0.1):[0-9]+/\1/g' | sort -s -k1,1
	likitrace --types=block_rq_issue,block_rq_complete --dev=$VIRTIO "$1" |
		sed -E 's/.* (block_rq_)/\1/; s/ [a-z_]+=[0-9.]+us//g' | sort
}

test_both_back_ends_count_exactly_and_alike() {
	local disk backend completer='tid=-1 ' lost differing=0

	load_driver
	disk=$(scratch_disk virtio)
	for backend in "${BACKENDS[@]}"; do
		start "$backend" --trace
		"$TRACED" pipes 200
		"$TRACED" direct 100 "$disk"
		"$TRACED" tcp 150
		"$TRACED" int80 7
		finish "$backend"
		lost=0
		if [[ $backend == builtin ]] && bpf_programs_are_preempted; then
			lost=$(jq .trust.lost builtin.json)
			differing=$((3 * lost))
		fi
		# A lost record also costs the calls and the requests that overlap its gap.
		# shellcheck disable=SC2016
		assert_json 'def calls($comm): [.tasks[] | select(.comm == $comm) | .syscalls[] |
				select(.name | test("read|write|getppid")) | .count];
			def are($count; $times): max <= $count and length <= $times and
				add >= $count * $times - '$((5 * lost))';
			.trust.lost == '"$lost"' and .trust.complete and .trust.backend == "'"$backend"'" and
			(calls("ping") + calls("pong") | are(200; 4)) and
			(calls("client") + calls("server") | are(150; 4)) and
			(calls("direct") | are(100; 2)) and
			([0] + [.tasks[].syscalls[] | select(.name == "getppid" and .nr == 64) | .count] |
				[add] | are(7; 1)) and
			(.disks[] | select(.dev == "'$VIRTIO'") |
				([.reads, .writes] | are(100; 2)) and .read_bytes == 4096 * .reads)' \
			"$backend.json"
		essence "$backend" >"$backend.essence"
	done
	assert_grep 'server syscall_exit read ret=1 socket=SOCK_STREAM local=127' driver.essence
	assert_between "$(wc -l <driver.essence)" 3600 3600 "records compared"
	diff "${BACKENDS[0]}.essence" driver.essence >changes ||
		assert_between "$(grep -c '^[<>]' changes)" 0 $differing "changes: $(head changes)"

	# A real-time kernel gives each interrupt handler a thread.
	! is_real_time || completer='comm=irq/[0-9]+-virtio'
	for backend in "${BACKENDS[@]}"; do
		likitrace --types=sched_switch,sched_wakeup "$backend" >"$backend.sched"
		assert_grep 'comm=p[io]ng sched_switch .*kernel_stack=\[(anon_)?pipe_read,' "$backend.sched"
		# On one CPU a side may always be preempted before it can sleep, and so never be woken.
		assert_grep 'comm=p[io]ng sched_wakeup .*target_comm=p[io]ng' "$backend.sched"
		assert_grep "$completer.*sched_wakeup .*target_comm=direct" "$backend.sched"
	done
}

# Not here: a requeue, a change of frequency and a tasklet, which this guest never has.
test_every_type() {
	local backend type

	hide_kernel_symbols
	load_driver
	mount_scratch_disk scsi disk
	echo mq-deadline >/sys/block/sda/queue/scheduler
	cat >work <<-END
		$TRACED direct 20 disk/data
		$TRACED overflow 4
		head -c 64K /dev/zero >disk/cached && sync && rm disk/cached
		taskset -c 0 taskset -c 1 sleep 0.1
	END
	for backend in "${BACKENDS[@]}"; do
		record "$backend" --system-wide --trace=all,listen_overflow,tasklet_enqueue sh work
		assert_json 'all(.trust.warnings[]; test("not traced") | not)' "$backend.json"
		jq -r '.record_types | keys[]' "$backend.json" >types
		for type in sched_{switch,wakeup,migrate_task} block_rq_{insert,issue,complete} \
			hardclock syscall_{enter,exit} power_{start,end} irq_handler_{entry,exit} \
			softirq_{entry,exit,raise} scsi_dispatch_cmd_{start,done} listen_overflow \
			call_function_{entry,exit} workqueue_{enqueue,execute} cache_{insert,evict} \
			mm_page_{alloc,free} startup; do
			assert_grep "^$type$" types
		done
		assert_grep " $(pwd -P)/disk/data$" "$backend"/samples/current/files.*
		jq .trace_types "$backend/samples/current/manifest.json" >>attached
	done
	assert_equal "$(sort -u attached | wc -l)" 1 "sets of attached types"
}

test_filters() {
	local group=/sys/fs/cgroup/traced virtio scsi backend

	hide_kernel_symbols
	load_driver
	virtio=$(scratch_disk virtio)
	scsi=$(scratch_disk scsi)
	mkdir -p $group/inner
	defer rmdir $group/inner $group
	cat >work <<-END
		$TRACED direct 5 $virtio
		echo \$\$ >$group/inner/cgroup.procs
		$TRACED direct 10 $virtio
		$TRACED direct 20 $scsi
	END
	for backend in "${BACKENDS[@]}"; do
		record "$backend" --system-wide --trace=syscall,block --cgroup=$group \
			--dev=$VIRTIO --ignore-syscalls=pwrite64 sh work
		assert_json '[.disks[] | .dev, .reads, .writes] == ["'$VIRTIO'", 10, 10] and
			all(.tasks[].syscalls[]; .name != "pwrite64") and
			[.files[] | select(.path | startswith("/dev/")) | .reads] - [10, 20] == []' \
			"$backend.json"
	done
}

# A completion comes in an interrupt, where only the request says whose it is.
test_a_command_has_its_disk_completions() {
	local disk backend

	hide_kernel_symbols
	load_driver
	disk=$(scratch_disk virtio)
	for backend in "${BACKENDS[@]}"; do
		record "$backend" --trace=block "$TRACED" direct 50 "$disk"
		assert_json '[.disks[] | .dev, .reads, .writes] == ["'$VIRTIO'", 50, 50]' "$backend.json"
	done
}

# SCSI's tracepoints come and go with its module; and so does a CPU.
test_driver_follows_modules_and_cpus() {
	hide_kernel_symbols
	load_driver
	start driver --trace=scsi,hardclock --cpu=1
	replug_cpu1
	rmmod sd_mod virtio_scsi scsi_mod 2>/dev/null || true
	taskset -c 1 "$TRACED" direct 50 "$(scratch_disk scsi)"
	finish driver
	likitrace driver >records
	assert_no_grep ' cpu=0 ' records
	assert_grep 'comm=[^ ]* scsi_dispatch_cmd_start' records
	sed -n '/scsi_dispatch_cmd_start/,$p' records >later
	assert_grep hardclock later
}

test_a_frozen_disk_costs_records_and_no_time() {
	hide_kernel_symbols
	load_driver
	mount_scratch_disk virtio disk
	cd disk
	defer cd ..
	start driver --trace=syscall_exit --buffer-size=64K --pid=$BASHPID
	fsfreeze --freeze .
	defer fsfreeze --unfreeze .
	"$TRACED" getppid 30000 >/dev/null
	fsfreeze --unfreeze .
	finish driver
	assert_json '.trust.lost > 20000 and (.trust | .records + .lost > 30000 and
		.records + .lost < 32000)' driver.json
}

# tests/soak/trace.sh runs every test on both kernels.
if (($#)); then
	guest_tests "$@"
else
	GUEST_KERNELS=6.1 guest_tests both_back_ends_count_exactly_and_alike &&
		GUEST_KERNELS=6.12 guest_tests both_back_ends_count_exactly_and_alike every_type filters \
			a_command_has_its_disk_completions
fi
