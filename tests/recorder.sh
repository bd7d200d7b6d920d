# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after lib.sh by the tests of opkid, opcontrol and operf. They record into ./oprofile_data.

CURRENT=oprofile_data/samples/current
MANIFEST=$CURRENT/manifest.json
# An ordinary user, and another; neither needs an account.
USER_ID=61234
OTHER_ID=61235

need_perf() {
	opcontrol --check >checked
	grep -q '^Your own programs *yes' checked || skip "perf_event_open is forbidden"
}

need_trace() {
	need_root
	[[ -e /sys/kernel/btf/vmlinux ]] || skip "this kernel has no BTF"
}

# The folder is always named, so that no call can reach the machine's own daemon.
control() { opcontrol --session-dir=oprofile_data "$@"; }

# spawn COMMAND...: runs it in the background until the test ends, and sets PID.
spawn() {
	"$@" <&0 &
	PID=$!
	defer kill -9 "$PID"
}

# start_daemon OPTION...: sets DAEMON.
start_daemon() {
	defer control --shutdown
	control --start "$@" >/dev/null
	DAEMON=$(<oprofile_data/lock)
	defer kill -CONT "$DAEMON"
}

# record_samples COUNT OPTION...: a new session of operf's, ended once it has that many samples.
record_samples() {
	local -i PID

	rm -rf oprofile_data
	spawn operf "${@:2}"
	wait_until has_samples "$1"
	kill -INT $PID
	wait $PID
}

# hold MODE COUNT: starts the tasks workload on one CPU, where it waits for `release`. Its output
# is in ./said.
hold() {
	mkfifo gate
	exec 8<>gate
	spawn taskset -c "$(first_cpu)" "$WORKLOADS/tasks" "$@" <gate >said
	wait_until grep -qx "$PID" said
}

release() { echo >&8; }

# A process keeps its files, and so its locks, until its last thread has gone.
has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$1"/task/*/status; }

is_paused() { [[ $(control --status) == 'Daemon paused'* ]]; }

# count_samples [PATTERN [RECORDING]]
count_samples() { records "${2:-$CURRENT}" samples | grep -cE "^sample .*${1-}" || true; }

# has_samples COUNT [PATTERN]: at least that many are on disk.
has_samples() { [[ -e $MANIFEST ]] && (($(count_samples "${2-}") >= $1)); }

dumped_samples() { control --dump && has_samples "$@"; }

# The distinct values of one column of the samples: 3 for processes, 4 for threads.
sampled() { records $CURRENT samples | awk -v n="$1" '$1 == "sample" { print $n }' | sort -u; }

# report [SPECIFICATION...]
# shellcheck disable=SC2120 # most callers give none
report() { opreport --session-dir=oprofile_data -l --json "$@" >report.json 2>report.err; }

entries() { find "$1" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort | xargs; }

# share SYMBOL: its percentage in report.json.
share() {
	jq --arg name "$1" '.events[0] |
		100 * ([.symbols[] | select(.symbol == $name).samples] | add // 0) / .samples' report.json
}

# The build may lie where other users cannot go, so they get a copy, and a folder of their own.
prepare_users() {
	need_root
	mkdir -p prefix/{bin,share/opki} home
	cp "$BUILD"/bin/{operf,opkid,opcontrol,opreport} "$WORKLOADS"/{split,tasks,elusive} prefix/bin
	cp -rL "$BUILD/libexec" prefix
	cp -rL "$BUILD/share/opki/events" prefix/share/opki
	chmod -R a+rX prefix
	chown $USER_ID:$USER_ID home
	PATH=$PWD/prefix/bin:$PATH
	HOME=$PWD/home
	cd home || return
}

as_user() { setpriv --reuid=$USER_ID --regid=$USER_ID --clear-groups "$@"; }

as_other() { setpriv --reuid=$OTHER_ID --regid=$OTHER_ID --clear-groups "$@"; }

as_sudo() { SUDO_UID=$USER_ID SUDO_GID=$USER_ID "$@"; }

need_paranoid() {
	(($(</proc/sys/kernel/perf_event_paranoid) == $1)) || skip "perf_event_paranoid is not $1"
}

accounted_ms() { jq '[.runs[] | .user_ns + .system_ns] | add / 1e6 | round' $MANIFEST; }

# The time that a timer's samples stand for, without the idle task's.
sampled_ms() {
	records $CURRENT samples |
		awk '$1 == "sample" && $4 { sub("period=", "", $8); ns += $8 } END { printf "%.0f", ns / 1e6 }'
}

# The samples stand for the accounted time. A timer also runs while a hypervisor has the CPU.
assert_all_sampled() {
	local accounted

	accounted=$(accounted_ms)
	assert_between "$(sampled_ms)" $((accounted * 85 / 100 - 10)) $((accounted * 3 / 2 + 30)) \
		"ms sampled, of $accounted"
}

# Leaves the stacks of the time off the CPU in ./folded.
fold_waits() { opexport --session-dir=oprofile_data --format=folded --time=off-cpu >folded; }

# folded_share PATTERN: the percentage of ./folded in stacks that match.
folded_share() { awk -v want="$1" '{ all += $NF } $0 ~ want { part += $NF } END { print 100 * part / all }' folded; }

need_wait_stacks() {
	need_trace
	grep -q sched_exit_tp /proc/kallsyms || [[ -e /sys/bus/event_source/devices/kprobe ]] ||
		skip "this kernel has neither sched_exit_tp nor kprobes"
}
