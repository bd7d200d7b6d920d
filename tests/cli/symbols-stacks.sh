#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Stacks through stubs, signals, fibers and code without unwind tables; code that has moved.
# shellcheck source=tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# assert_stubs_named [FLAGS]: every sample in a stub has its target's name and its true caller.
assert_stubs_named() {
	build app stubs.c -fno-builtin "$@"
	record -g ./app
	assert_stacks ';main[; ]' 90
	assert_grep ';main;strlen@plt ' folded
	assert_no_grep '^app;.truncated.*@plt |_main;[a-z]*@plt |;main;.*[.]i?plt[.a-z]* [0-9][0-9]' folded
}

test_stubs_of_each_linker() {
	need_command mold
	need_command ld.lld
	assert_stubs_named -fuse-ld=lld -fno-omit-frame-pointer
	assert_stubs_named -fuse-ld=mold
	assert_stubs_named -static
	assert_stubs_named -fcf-protection -Wl,-z,ibtplt
}

test_32_bit_stubs() {
	need_32_bit
	assert_stubs_named -m32 -Wl,-z,now
}

test_musl() {
	need_command musl-gcc
	for linkage in -pie -static; do
		COMPILER=musl-gcc build app stacks.c "$linkage"
		record -g sh -c './app raise; ./app sort; ./app thread'
		assert_stacks '^app;_start;.*;main;raiser;raise;.*;handler;hot ' 10
		assert_stacks '^app;_start;.*;main;.*qsort.*;by_value;hot ' 10
		assert_stacks '^app;[^[].*;thread_main;hot ' 10
		assert_no_grep 'truncated.*;hot ' folded
	done
}

# Only the stack that the handler runs on is copied. Frame pointers can lead back to the other.
test_a_handler_on_its_own_stack() {
	build app stacks.c -fno-omit-frame-pointer
	record -g ./app alarm alternate
	assert_stacks '^app;[^[]*;main;await_alarm;[^;]*;handler;hot ' 70
	record -g ./app raise alternate
	assert_stacks '^app;(.truncated.;[^;]*|[^[]*;main;raiser;.*);[^;]*;handler;hot ' 90
}

test_a_fiber_has_its_own_root() {
	for flags in '-fomit-frame-pointer dwarf' '-fno-omit-frame-pointer dwarf' \
		'-fno-omit-frame-pointer fp'; do
		build app stacks.c "${flags% *}"
		record -g "--unwind=${flags#* }" ./app fiber
		assert_stacks '^app;(__start_context|libc.so.6[+]0x[0-9a-f]*);(fiber_main;)?hot ' 90
	done
}

test_a_program_moves_its_own_code() {
	build app moved.c
	record -g ./app self
	assert_stacks ';main;outer;hot ' 90
}

user_ticks() { awk '{ print $14 }' "/proc/$1/stat"; }

has_run() { (($(user_ticks "$1") > $2)); }

test_attaching_after_a_library_was_moved() {
	need_root
	build app moved.c
	build libspin.so spin.c -DLIBRARY -shared -fPIC
	./app library "$PWD/libspin.so" >ready &
	target=$!
	defer kill "$target"
	wait_until test -s ready
	operf -g "$USER_TIMER" --pid "$target" 2>operf.err &
	recorder=$!
	defer kill "$recorder"
	wait_until grep -q 'Profiler started' operf.err
	wait_until has_run "$target" $(($(user_ticks "$target") + 10))
	kill "$target"
	wait "$recorder"
	assert_stacks ';main;(run_library;)?outer;middle;hot ' 90
}

test_a_library_inside_another_file() {
	build app moved.c
	build lib.so spin.c -DLIBRARY -shared -fPIC -g -Wl,-z,separate-code
	{ head -c 8192 /dev/zero && cat lib.so; } >bundle
	record -g ./app archive bundle 8192 "$(nm lib.so | awk '$3 == "outer" { print $1 }')"
	oparchive -o archive
	rm bundle
	assert_stacks ';main;(run_archive;)?outer;middle;hot[; ]' 90
	assert_share mix 40 --inline archive:archive
}

test_the_32_bit_vdso() {
	need_32_bit
	build app clock.c -m32
	record -g ./app
	opreport -l --json >out
	assert_json '[.events[0].symbols[] | select(.image == "[vdso]" and
		(.symbol | test("clock_gettime|^.vdso.[+]0x"))).percent] | add > 5' out
	assert_stacks ';main[; ]' 70
	rm oprofile_data/samples/current/vdso32
	opreport -l --json >out
	assert_json 'any(.unresolved[]; .reason == "vdso_missing")' out
}

run_tests "$@"
