# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced, in place of tests/guest/lib.sh, by a script whose tests run on a simulated PMU. It ends:
#
#   pmu_tests 'skylake zen4:6.1' "$@"
#
# That boots each part of tests/sim/parts.c named, on the 6.12 kernel unless a series follows it.
# $PMU_PARTS overrides the list, and the GUEST_ settings apply. In the guest, $PMU is the part.
# The NMI watchdog is on at boot. tests/sim/sim.h has each event's rate.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../guest/lib.sh"

# pmu_machine PART[:SERIES]: sets up guest_run for it. The simulator supplies the CPU's identity.
pmu_machine() {
	local wide=qemu64,+rdrand,level=0x1a,xlevel=0x80000022

	PMU=${1%:*}
	GUEST_KERNEL=6.12
	case $PMU in
	ppro | pentium-m) GUEST_ARCH=i386 GUEST_KERNEL=6.1 GUEST_CPU=pentium3 ;;
	athlon) GUEST_ARCH=i386 GUEST_KERNEL=6.1 GUEST_CPU=athlon ;;
	p4-ht) GUEST_CPU=$wide,vendor=GenuineIntel GUEST_SMP=2,sockets=1,cores=1,threads=2 ;;
	barcelona) GUEST_CPU=$wide GUEST_SMP=4,sockets=1,cores=4 ;;
	bulldozer | zen*) GUEST_CPU=$wide ;;
	*) GUEST_CPU=$wide,vendor=GenuineIntel ;;
	esac
	[[ $1 != *:* ]] || GUEST_KERNEL=${1#*:}

	GUEST_KERNELS=$GUEST_KERNEL GUEST_NAME=$1 GUEST_EXPORT+=' PMU'
	GUEST_DISKS=${GUEST_DISKS:-no}
	# A simulated counter runs by the clock, so it would also count the other CPU's turns.
	GUEST_THREADS=${GUEST_THREADS:-multi}
	GUEST_OPTIONS+=' -L /usr/share/qemu -L /usr/share/seabios'
	# Or perf throttles itself, on finding that the emulator's NMIs are slow.
	GUEST_APPEND+=' sysctl.kernel.perf_cpu_time_max_percent=0'
	GUEST_QEMU=$("$TOP/tests/sim/qemu/build") || return
	export OPKI_SIM=$PMU OPKI_SIM_LIBRARY=$BUILD/tests/sim/simulator.so
	[[ -e $OPKI_SIM_LIBRARY ]] || make -s -C "$TOP" simulator BUILD="$BUILD" >&2 || return

	if [[ $GUEST_ARCH == i386 ]]; then
		[[ -e $BUILD/i386/root ]] || make -s -C "$TOP" i386 BUILD="$BUILD" >&2 || return
		BUILD+=/i386
		GUEST_ROOT=$(realpath "$BUILD/root")
	fi
}

pmu_boot() (
	local label status=0

	label="$(basename "$0" .sh): $1"
	pmu_machine "$1" || status=$?
	if ((status == 77)); then
		echo "skip $label: QEMU'S SOURCE CANNOT BE HAD, SO NO TEST HAS RUN ON A PMU"
		exit 0
	fi
	((status == 0)) || { echo "not ok $label: the machine cannot be built" && exit 1; }

	OPKI_SIM_LOG=$(mktemp)
	export OPKI_SIM_LOG
	guest_tests "${@:2}" || status=1
	if [[ -s $OPKI_SIM_LOG ]]; then
		echo "not ok $label: the simulator's rules were broken"
		sed 's/^/    /' "$OPKI_SIM_LOG"
		status=1
	fi
	rm "$OPKI_SIM_LOG"
	exit $status
)

# pmu_tests PARTS [NAME...]
pmu_tests() {
	local part status=0

	[[ -z $IN_GUEST ]] || guest_tests "${@:2}"
	for part in ${PMU_PARTS:-$1}; do
		pmu_boot "$part" "${@:2}" || status=1
	done
	return $status
}

# The rest is for use inside the guest.

# sim_write SETTING VALUE: see enum sim_setting in tests/sim/sim.h.
sim_write() {
	local -A numbers=([defaults]=0 [rate]=1 [nmi_delay]=2 [status_cleared]=3 [idle_at_exit]=4)
	local bytes='' shift

	for shift in {0..56..8}; do
		printf -v bytes '%s\\x%02x' "$bytes" $(($2 >> shift & 255))
	done
	[[ -e /dev/cpu/0/msr ]] || guest_modprobe msr
	echo on >/sys/module/msr/parameters/allow_writes
	printf %b "$bytes" | dd of=/dev/cpu/0/msr bs=8 count=1 iflag=fullblock oflag=seek_bytes \
		seek=$((0x53494d00 + numbers[$1])) conv=notrunc status=none
}

# sim_set SETTING VALUE: until the end of the test.
sim_set() {
	sim_write "$@"
	defer sim_write defaults 0
}

# sim_rates CONFIG=RATE...: events a microsecond, by perf's raw config, until the end of the test.
sim_rates() {
	local pair

	defer sim_write defaults 0
	for pair; do
		sim_write rate $((${pair#*=} << 40 | ${pair%=*}))
	done
}
