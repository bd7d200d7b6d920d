# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced by every test script, which defines test_* functions and ends with `run_tests "$@"`.
# Each function runs under `set -e` in an empty folder that is also its HOME.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export TOP
export BUILD=${BUILD:-$TOP/build}
export WORKLOADS=$BUILD/tests/workloads
export OPKI_CACHE=${OPKI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/opki}
export PATH=$BUILD/bin:$BUILD/tests/tools:$PATH:/usr/sbin:/sbin
export LC_ALL=C.UTF-8
unset SUDO_UID SUDO_GID SUDO_USER MAKEFLAGS MAKELEVEL MFLAGS DEBUGINFOD_URLS

# For a test that counts samples or shares. The default event is cycles where there is a PMU, and
# the time spent in the kernel depends on the machine.
# shellcheck disable=SC2034
USER_TIMER=--event=cpu-clock:1000000:0:0:1

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "$*" >"$SCRATCH.skip"
	exit 0
}

need_root() { ((EUID == 0)) || skip "needs root"; }

need_command() { command -v "$1" >/dev/null || skip "$1 is not installed"; }

# Prints the folder of an unpacked reference archive such as traces/busy. It is shared: copy it
# before changing it.
reference_data() {
	local archive=$TOP/../shared/$1.tar.xz folder=$OPKI_CACHE/reference

	mkdir -p "$folder"
	(
		flock 9
		if [[ ! $folder/${1##*/}.ok -nt $archive ]]; then
			tar -xf "$archive" -C "$folder" && touch "$folder/${1##*/}.ok"
		fi
	) 9>"$folder/.lock"
	echo "$folder/${1##*/}"
}

need_reference_data() { [[ -d $TOP/../shared/traces ]] || skip "../shared is absent"; }

# Registers a command to run when the test ends, however it ends.
defer() { DEFERRED=("$(printf '%q ' "$@")" "${DEFERRED[@]}"); }

run_deferred() {
	local command

	for command in "${DEFERRED[@]}"; do
		eval "$command" >/dev/null 2>&1 || true
	done
}

assert_equal() { [[ $1 == "$2" ]] || fail "${3:-value}: got '$1', want '$2'"; }

# assert_between VALUE LOW HIGH [WHAT]
assert_between() {
	awk -v v="$1" -v low="$2" -v high="$3" \
		'BEGIN { exit !(v == v + 0 && v >= low && v <= high) }' ||
		fail "${4:-value}: got '$1', want $2 to $3"
}

assert_grep() { grep -qE -- "$1" "$2" || fail "no '$1' in $2: $(head -c 3000 "$2")"; }

assert_no_grep() {
	[[ -e $2 ]] || fail "$2 does not exist"
	! grep -E -- "$1" "$2" || fail "'$1' is in $2"
}

# assert_json FILTER FILE: the jq filter has results, and all are true.
assert_json() {
	[[ -s $2 ]] || fail "$2 is empty"
	jq -e "[$1] | length > 0 and all" "$2" >/dev/null ||
		fail "not true of $2: $1: $(head -c 6000 "$2" | tr -s ' \n' ' ')"
}

# assert_status STATUS COMMAND...: leaves the command's output in ./out and ./err.
assert_status() {
	local want=$1 got=0

	shift
	"$@" >out 2>err || got=$?
	((got == want)) || fail "$*: status $got, want $want: $(head -c 3000 err)"
}

# assert_error PATTERN COMMAND...: status 1 and a single line on standard error.
assert_error() {
	assert_status 1 "${@:2}"
	assert_grep "$1" err
	(($(wc -l <err) == 1)) || fail "${*:2}: more than one message: $(cat err)"
}

# Pin a workload to this CPU when the test counts on one ring or one counter: there is one a CPU.
first_cpu() { awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status; }

# wait_until COMMAND...: polls. The limit is only there to end a test that has already failed.
wait_until() {
	local deadline=$((SECONDS + 300))

	until "$@"; do
		((SECONDS < deadline)) || fail "never happened: $*"
		sleep 0.05
	done
}

run_test() {
	local name=$1 label status

	label="$(basename "$0" .sh): ${name#test_}"
	SCRATCH=$(mktemp -d)
	chmod 755 "$SCRATCH"
	(
		set -eEo pipefail
		DEFERRED=()
		trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
		trap run_deferred EXIT
		cd "$SCRATCH"
		export HOME=$SCRATCH
		"$name"
	) >"$SCRATCH.log" 2>&1
	status=$?
	if ((status)); then
		echo "not ok $label"
		tail -n 60 "$SCRATCH.log" | sed 's/^/    /'
	elif [[ -e $SCRATCH.skip ]]; then
		echo "skip $label: $(cat "$SCRATCH.skip")"
	else
		echo "ok $label"
	fi
	chmod -R u+rwX "$SCRATCH"
	rm -rf "$SCRATCH" "$SCRATCH.log" "$SCRATCH.skip"
	FAILURES=$((FAILURES + (status != 0)))
}

# Runs the named tests, or all of them.
run_tests() {
	local names=("${@/#/test_}") name

	FAILURES=0
	(($#)) || mapfile -t names < <(compgen -A function test_)
	for name in "${names[@]}"; do
		run_test "$name"
	done
	((FAILURES == 0))
}
