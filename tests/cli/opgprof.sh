#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What GNU gprof reads from our gmon.out, against opreport.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# gprof_samples BINARY [FILE]: prints "NAME SAMPLES" for each function that has some.
gprof_samples() {
	gprof --brief --flat-profile --no-demangle "$@" |
		awk '$1 ~ /^[0-9.]+$/ && $3 > 0 { print $NF, $3 + 0 }' | sort
}

# our_samples NAME [ARGUMENT...]: the same from opreport, for the binary whose path ends with NAME.
our_samples() {
	opreport -l --json --demangle=none "${@:2}" | jq -r --arg name "$1" '.events[0].symbols[] |
		select((.image | endswith($name)) and (.symbol | test("@plt|unresolved|[+]0x") | not)) |
		"\(.symbol) \(.samples)"' | sort
}

test_gprof_has_opreports_samples_and_their_callers() {
	local hot

	operf -g "$USER_TIMER" "$WORKLOADS/split" 0.5
	assert_status 0 opgprof
	gprof_samples "$WORKLOADS/split" | grep -E '^(hot|warm|cold) ' >theirs
	assert_equal "$(our_samples /split | grep -E '^(hot|warm|cold) ')" "$(<theirs)" samples
	hot=$(awk '$1 == "hot" { print $2 }' theirs)
	gprof --brief --graph "$WORKLOADS/split" | grep -B1 -E '^\[[0-9]+\].* hot ' >graph
	assert_grep "^ +$hot\.00 +[0-9.]+ +[0-9]+/[0-9]+ +main " graph

	opgprof -t 20 -o large.out "$WORKLOADS/split"
	assert_equal "$(gprof_samples "$WORKLOADS/split" large.out)" "$(grep -v '^cold' theirs)"
}

test_a_32_bit_program() {
	"$WORKLOADS/nest32" || skip "this kernel runs no 32-bit programs"
	operf "$USER_TIMER" "$WORKLOADS/nest32"
	opgprof
	gprof_samples "$WORKLOADS/nest32" >theirs
	assert_grep . theirs
	assert_equal "$(our_samples /nest32)" "$(<theirs)" samples
}

# One instruction makes all of these faults, which are more than a bin of gmon.out holds.
test_a_count_beyond_16_bits() {
	operf --buffer-size=16M -e page-faults:1:0:0:1 "$WORKLOADS/faults" 25000
	opgprof faults
	gprof_samples "$WORKLOADS/faults" | sort -k2n | tail -n 1 >theirs
	assert_between "$(cut -d ' ' -f 2 theirs)" 65536 200000 samples
	assert_equal "$(our_samples /faults | sort -k2n | tail -n 1)" "$(<theirs)" samples
}

test_linker_stubs_are_not_charged_to_their_neighbour() {
	echo '#include <stdlib.h>
		int main(void) { for (volatile int i = 0; i < 100000000; i = abs(i) + 1); }' >stubs.c
	cc -w -fno-builtin -o stubs stubs.c
	operf "$USER_TIMER" ./stubs
	opreport -l >report
	grep -q 'abs@plt' report || skip "no sample fell on the stub"
	assert_status 0 opgprof
	assert_grep 'left out [0-9]+ samples in linker stubs' err
	assert_equal "$(gprof_samples stubs | grep -E '^(main|_init) ')" \
		"$(our_samples /stubs | grep -E '^(main|_init) ')" samples
}

test_oprofiles_files() {
	local data binary

	need_reference_data
	data=$(reference_data oprofile/oprofile-samples)
	set -- --session-dir="$data/v13-timer-callgraph" --root="$data/root"
	binary=$(opreport -l --json "$@" | jq -r '.events[0].symbols[0].image')
	opgprof "$@" "$binary"
	assert_equal "$(gprof_samples "$data/root$binary")" "$(our_samples "$binary" "$@")" samples
	gprof --brief --graph "$data/root$binary" >graph
	assert_grep '[0-9]+/[0-9]+ +main ' graph
}

test_it_takes_one_binary_and_one_event() {
	cp "$WORKLOADS/split" first
	cp "$WORKLOADS/split" second
	operf "$USER_TIMER" -e task-clock:1000000:0:0:1 sh -c './first 0.1; ./second 0.1'
	echo old >gmon.out
	assert_error 'for one binary, and both .* have samples; name one' opgprof event:cpu-clock
	assert_error 'for one event, .*; add event:NAME' opgprof ./first
	assert_error 'no function has 99 % of the samples' opgprof -t 99 ./first event:cpu-clock
	assert_error 'no samples in a binary of that name' opgprof third
	assert_equal "$(<gmon.out)" old
	opgprof ./first event:cpu-clock
	assert_grep '^hot ' <(gprof_samples first)
	rm -rf first second oprofile_data/samples/current/binaries
	assert_error 'second is missing, or has changed' opgprof second event:cpu-clock
}

run_tests "$@"
