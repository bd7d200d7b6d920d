# shellcheck shell=bash
# shellcheck disable=SC2034 # the tests use the variables
# SPDX-License-Identifier: GPL-2.0-or-later
# What the driver's tests share, on stock QEMU, on the simulated PMU and in the soak.

MANIFEST=session/samples/current/manifest.json

control() { opcontrol --session-dir=session "$@"; }

# start_collection OPTION...: of the whole guest, until --shutdown or the end of the test.
start_collection() {
	defer control --shutdown
	control --start --backend=driver "$@"
}

# record OPTION... COMMAND...
record() {
	mkdir -p session
	operf --session-dir=session --backend=driver "$@"
}

# assert_profile FILTER [SPECIFICATION...]: of `opreport -l --json`, with the helpers below.
assert_profile() {
	opreport --session-dir=session -l --json "${@:2}" >profile.json
	# shellcheck disable=SC2016 # jq's variables
	assert_json 'def samples($name): [.events[].symbols[] | select(.symbol == $name).samples] | add // 0;
		def hot_first: samples("hot") > samples("warm") and samples("hot") > samples("cold");
		def warned($text): any(.trust.warnings[]; test($text));
		.trust.backend == "driver" and ('"$1"')' profile.json
}

# The counters are read one by one, and run on if the host takes the CPU away between two reads.
# With this much work, that may last 0.1 s.
MSR_SECONDS=2

# assert_msr FILTER: of split's counters.
assert_msr() {
	likireport --session-dir=session --json tasks >tasks.json
	# shellcheck disable=SC2016 # jq's variables
	assert_json 'def near($want): . > 0.95 * $want and . < 1.05 * $want;
		first(.tasks[] | select(.comm == "split")).msr | '"$1" tasks.json
}

driver_is_idle() { [[ $(</sys/module/opki/refcnt) == 0 ]]; }

end_job() {
	kill "$1"
	wait "$1"
}

# hog CPU: until the end of the test; $! is its pid. It naps every few milliseconds, because an
# emulator with one thread runs the other CPU only when this one halts.
hog() {
	taskset -c "$1" "$WORKLOADS/wild-frames" forever &
	defer end_job $!
}

user_ticks() { cut -d ' ' -f 14 "/proc/$1/stat"; }

has_run_past() { (($(user_ticks "$1") > $2)); }

# has_user_samples PID CPU COUNT
has_user_samples() {
	(($(records session samples | grep -cE "^sample [0-9]+ $1 .* cpu=$2 .* user") >= $3))
}

# During a collection, takes CPU 1 offline and brings it back. Only then does wild() run there.
bounce_cpu1() {
	local spinner

	hog 0
	spinner=$!
	wait_until has_run_past $spinner 5
	replug_cpu1
	taskset -pc 1 $spinner
	wait_until has_user_samples $spinner 1 50
	kill $spinner
}

# kill_cycles COUNT OPTION...: load, start, kill the daemon and unload.
kill_cycles() {
	local cycle

	defer control --deinit
	for ((cycle = 0; cycle < $1; cycle++)); do
		insmod "$BUILD/driver/opki.ko"
		control --start --backend=driver "${@:2}"
		kill -9 "$(<session/lock)"
		wait_until driver_is_idle
		assert_no_grep '\[opki\]' /proc/vmallocinfo
		rmmod opki
		rm -r session
	done
}

# build_helper SERIES: on the host. The module of ./helper, for load_helper in an amd64 guest.
build_helper() {
	local kernel folder

	[[ -z $IN_GUEST ]] || return 0
	kernel=$("$TOP/tests/guest/kernel" "$1") || exit
	folder=$BUILD/guest/helper-${kernel##*/}
	mkdir -p "$folder"
	ln -sf "$TOP/tests/guest/helper/helper.c" "$folder/"
	[[ -e $folder/Kbuild ]] || echo 'obj-m := helper.o' >"$folder/Kbuild"
	"$kernel/make" -s -C "$kernel/build" M="$folder" KCFLAGS=-Werror modules >"$folder.log" 2>&1 ||
		fail "$(<"$folder.log")"
}

HELPER=/sys/module/helper/parameters

load_helper() {
	local msrs

	case $PMU in
	zen4) msrs=$(echo 0xc001020{0..9} 0xc001020{a,b} 0xc000030{0,1}) ;;
	zen) msrs=$(echo 0xc001020{0..9} 0xc001020{a,b}) ;;
	*) msrs=$(echo 0xc{1..4} 0x18{6..9} 0x30{9,a,b} 0x38{d,e,f}) ;;
	esac
	insmod "$BUILD/guest/helper-${IN_GUEST##*/}/helper.ko" "msrs=${msrs// /,}"
	defer rmmod helper
}

set_watchdog() { echo "$1" >/proc/sys/kernel/nmi_watchdog; }

watchdog_off() {
	set_watchdog 0
	defer set_watchdog 1
}
