# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced, in place of tests/lib.sh, by a script whose test_* functions run in a QEMU guest.
# It ends with `guest_tests "$@"`. docs/driver.md has an example.
#
# Settings, which may differ for each call:
#   GUEST_KERNELS  what to boot, one after the other, as ./kernel names them (6.1 6.12)
#   GUEST_ARCH     amd64 or i386
#   GUEST_ROOT     the host's folder that becomes the root; it needs bash (/)
#   GUEST_QEMU, GUEST_CPU, GUEST_SMP, GUEST_MEMORY   the emulator, and its -cpu, -smp and -m
#   GUEST_OPTIONS, GUEST_APPEND   more arguments for QEMU, and for the kernel
#   GUEST_THREADS  "multi" gives each CPU a thread of the host (single)
#   GUEST_DISKS    "no" leaves out the two scratch disks
#   GUEST_NAME     tells this guest's results from others' (the series)
#   GUEST_EXPORT   names of variables to copy into the guest
#   GUEST_RESULTS  a host folder, which the guest can write under the same variable (temporary)
#   GUEST_TIMEOUT  seconds (1800)

# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# Prints the folder that holds opki.ko, built without a warning for the kernel in folder $1.
guest_module() {
	local folder=$BUILD/guest/${1##*/}

	mkdir -p "$folder"
	(
		flock 9
		"$1/make" -s -j2 -f "$TOP/driver/Makefile" KDIR="$1/build" MODULE_DIR="$folder" \
			KCFLAGS=-Werror >"$folder.log" 2>&1 && ! grep -qi warning "$folder.log" && exit
		cat "$folder.log" >&2
		rm -f "$folder/opki.ko"
		exit 1
	) 9>"$folder.lock" && echo "$folder"
}

# guest_initrd KERNEL MODULE COMMAND...: the kernel's initrd, and then the files for this boot.
guest_initrd() {
	local kernel=$1 module=$2 root=${GUEST_ROOT:-/} folder name

	mkdir -p files "$BUILD/driver"
	{
		echo "ROOT=${root@Q}"
		echo 'visible() {'
		for folder in "$TOP" "$BUILD" "$OPKI_CACHE"; do
			[[ $root == / ]] || mkdir -p "$root$folder"
			echo "show ${folder@Q}"
		done
		echo "show ${module@Q} ${BUILD@Q}/driver"
		echo '}'
	} >files/settings
	{
		for name in TOP BUILD OPKI_CACHE GUEST_NAME GUEST_KERNEL $GUEST_EXPORT; do
			echo "export $name=${!name@Q}"
		done
		echo "export IN_GUEST=${kernel@Q} GUEST_RESULTS=/run/results HOME=/tmp"
		echo 'export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin'
		echo "cd ${TOP@Q} && $(printf '%q ' "${@:3}")"
		echo 'echo $? >/run/results/.status'
	} >files/command
	cp "$TOP/tests/guest/init" files/
	cat "$kernel/initrd"
	(cd files && printf '%s\n' * | cpio --quiet -o -H newc)
}

# A guest that measures this itself on a busy host can be out tenfold, and its clock with it.
host_tsc_khz() {
	local program=$BUILD/guest/tsc-khz source=$TOP/tests/guest/tsc-khz.c

	if [[ ! $program -nt $source ]]; then
		cc -o "$program.$BASHPID" "$source" && mv "$program.$BASHPID" "$program"
	fi
	"$program"
}

# guest_qemu KERNEL RESULTS
guest_qemu() {
	local share=local,security_model=none,multidevs=remap options=()

	read -ra options <<<"$GUEST_OPTIONS"
	if [[ $GUEST_DISKS != no ]]; then
		truncate -s 256M virtio.img scsi.img
		options+=(-drive 'file=virtio.img,format=raw,if=virtio,cache=unsafe'
			-drive 'file=scsi.img,format=raw,if=none,cache=unsafe,id=scsi'
			-device virtio-scsi-pci -device 'scsi-hd,drive=scsi')
	fi
	timeout --foreground -k 5 "${GUEST_TIMEOUT:-1800}" "${GUEST_QEMU:-qemu-system-x86_64}" \
		-accel "tcg,thread=${GUEST_THREADS:-single}" -nic none -nodefaults -display none -no-reboot \
		-m "${GUEST_MEMORY:-1024}" -cpu "${GUEST_CPU:-qemu64,+rdrand}" -smp "${GUEST_SMP:-2,sockets=2}" \
		-serial file:console -serial stdio \
		-virtfs "$share,path=/,mount_tag=host,readonly=on" \
		-virtfs "$share,path=$2,mount_tag=results" "${options[@]}" \
		-kernel "$1/vmlinuz" -initrd initrd -append "console=ttyS0 quiet panic=-1 oops=panic \
cryptomgr.notests no_timer_check tsc=reliable tsc_early_khz=$(host_tsc_khz) \
mitigations=off $GUEST_APPEND" </dev/null
}

# With a thread for each CPU, QEMU may run a stale int3 while the kernel patches its own code. Such
# a boot says nothing about the product, so its output is dropped.
guest_qemu_threaded() {
	for _ in {1..5}; do
		guest_qemu "$@" >output
		[[ ! -s $2/.status ]] || break
		grep -q 'int3: 0000' console || break
		echo "The emulator ran a stale int3." >&2
	done
	cat output
}

# guest_run COMMAND...: boots the series in GUEST_KERNEL, runs the command as root in the top
# folder, and returns its status; 125, with the end of the console, if the guest gave none.
# The module for that kernel is in the usual place, $BUILD/driver/opki.ko, and is not loaded.
guest_run() (
	local kernel module work results

	: "${GUEST_KERNEL:=6.12}"
	kernel=$("$TOP/tests/guest/kernel" "$GUEST_KERNEL" "${GUEST_ARCH:-amd64}") || exit 125
	module=$(guest_module "$kernel") || exit 125
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	results=$(realpath -m "${GUEST_RESULTS:-$work/results}")
	mkdir -p "$results"
	rm -f "$results/.status"
	cd "$work" || exit 125
	guest_initrd "$kernel" "$module" "$@" >initrd
	if [[ $GUEST_THREADS == multi ]]; then
		guest_qemu_threaded "$kernel" "$results"
	else
		guest_qemu "$kernel" "$results"
	fi
	if [[ ! -s $results/.status ]]; then
		tail -n 80 console | tr -d '\r' | sed 's/^/    /' >&2
		exit 125
	fi
	exit "$(<"$results/.status")"
)

# guest_tests [NAME...]: runs the named tests, or all, in one boot of each kernel.
# The guest runs the same script again, and ends it at its first call of this function.
guest_tests() {
	local series status=0 got

	if [[ $IN_GUEST ]]; then
		run_checked_tests "${GUEST_ARGUMENTS[@]}"
		exit
	fi
	for series in ${GUEST_KERNELS:-6.1 6.12}; do
		got=0
		GUEST_KERNEL=$series GUEST_NAME=${GUEST_NAME:-$series} \
			guest_run bash "$(realpath "$0")" "$@" || got=$?
		((got != 125)) || echo "not ok $(basename "$0" .sh): ${GUEST_NAME:-$series} did not finish"
		((got == 0)) || status=1
	done
	return $status
}

# tests_of SCRIPT: their names, in the order of the file.
tests_of() { sed -n 's/^test_\([^(]*\)() {.*/\1/p' "$1"; }

# The rest is for use inside the guest.

GUEST_ARGUMENTS=("$@")

# What a kernel may say when the emulator is short of CPU, when a CPU is unplugged, and when any
# outside module is loaded.
HARMLESS_LOG='interrupt took|clocksource|TSC|RT throttling|DL replenish|hogged CPU|taints kernel'
HARMLESS_LOG+='|tainting kernel|Power-on or device reset|nmi_check_duration|increased min_delta_ns'
HARMLESS_LOG+='|NOHZ tick-stop error|no longer affine to cpu'

# Fails on any warning since the log was last cleared. A test that expects one runs `dmesg -C`.
assert_log_clean() {
	local log

	log=$(dmesg -c --level=emerg,alert,crit,err,warn | grep -vE "$HARMLESS_LOG") || return 0
	fail "the kernel log is not clean: $(head -n 55 <<<"$log")"
}

run_checked_tests() {
	local names=("$@") name

	(($#)) || mapfile -t names < <(compgen -A function test_)
	FAILURES=0
	for name in "${names[@]#test_}"; do
		eval "test_$name@$GUEST_NAME() { dmesg -C; test_$name; assert_log_clean; }"
		run_test "test_$name@$GUEST_NAME"
	done
	((FAILURES == 0))
}

guest_modprobe() { modprobe -d "$IN_GUEST" -C /dev/null -a "$@"; }

has_bpf_trace() { grep -qs BPF_FUNC_task_pt_regs /sys/kernel/btf/vmlinux; }

# The back ends that can trace on this kernel, one a line.
trace_backends() {
	! has_bpf_trace || echo builtin
	echo driver
}

# While one task is preempted in a program, the kernel skips it for the others, and counts that.
bpf_programs_are_preempted() { (($(uname -r | cut -d . -f 1) >= 7)); }

is_real_time() { [[ $(uname -v) == *PREEMPT_RT* ]]; }

# Loads opki.ko until the end of the test.
load_driver() {
	insmod "$BUILD/driver/opki.ko"
	defer rmmod opki
}

replug_cpu1() {
	local online=/sys/devices/system/cpu/cpu1/online

	defer sh -c "echo 1 >$online"
	echo 0 >$online
	echo 1 >$online
}

# Saves the seconds that each recording spends on copying them, until the end of the test.
hide_kernel_symbols() {
	/run/busybox mount -o bind /dev/null /proc/kallsyms
	defer /run/busybox umount /proc/kallsyms
}

# scratch_disk virtio|scsi: prints the device of an empty 256 MB disk, loading its driver.
scratch_disk() {
	local device=/dev/vda modules=(virtio_blk)

	[[ $1 == virtio ]] || device=/dev/sda modules=(virtio_scsi sd_mod)
	[[ -b $device ]] || guest_modprobe "${modules[@]}"
	wait_until test -b $device
	echo $device
}

# mount_scratch_disk virtio|scsi FOLDER: a new ext4 file system, until the end of the test.
mount_scratch_disk() {
	local device

	device=$(scratch_disk "$1")
	guest_modprobe -q crc32c_generic || true # the newest kernels have no such module
	guest_modprobe ext4
	mkfs.ext4 -qF -O ^has_journal -E nodiscard,lazy_itable_init=1 "$device"
	mkdir -p "$2"
	mount -o noinit_itable "$device" "$2"
	defer umount "$(realpath "$2")"
}
