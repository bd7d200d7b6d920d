#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Binaries and debug data of every shape, wherever they are kept.
# shellcheck source=tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# The names are as long as each other, so the two files differ in nothing else.
test_programs_that_share_a_build_id() {
	build one spin.c -DHOT=hot_one -Wl,--build-id=0xdeadbeef
	build two spin.c -DHOT=hot_two -Wl,--build-id=0xdeadbeef
	build three spin.c -DHOT=hot_three -O1 -Wl,--build-id=0xdeadbeef
	record -g sh -c './one; ./two; ./three'
	opreport -l --json >out
	assert_json '[.events[0].symbols[] | select(.symbol | startswith("hot_")) |
		.symbol + " " + (.image | sub(".*/"; ""))] | sort ==
		["hot_one one", "hot_three three", "hot_two two"]' out
	assert_stacks ';main;outer;middle;hot_' 80

	# Without the copy, another program at the same path is still refused.
	rm -r oprofile_data/samples/current/binaries
	cp three one
	assert_share hot_two 10
	assert_no_grep hot_one out
	assert_grep '/one is not the file that was recorded .a mismatch of code' err

	# So is the debug file of another.
	mkdir -p debug/.build-id/de
	objcopy --only-keep-debug three debug/.build-id/de/adbeef.debug
	strip two
	assert_status 0 opreport -l --image-path=debug ./two
	assert_no_grep hot_ out
	assert_grep 'the debug file of .*/two is from another build' err
}

test_mini_debug_info() {
	build app spin.c -rdynamic
	# As Fedora does, leave out the names that the dynamic table has.
	objcopy --only-keep-debug app names
	objcopy -N main -N outer names
	xz names
	strip app
	objcopy --add-section .gnu_debugdata=names.xz app whole
	record -g ./whole
	assert_stacks ';main;outer;middle;hot ' 90
	head -c 200 names.xz >cut.xz
	objcopy --add-section .gnu_debugdata=cut.xz app damaged
	record ./damaged
	assert_status 0 opreport -l
	assert_grep 'damaged lacks some names, because its section .gnu_debugdata is not' err
}

test_names_that_only_dwarf_has() {
	build app spin.c -g
	strip --keep-section='.debug_*' app
	record -g ./app
	assert_stacks ';main;outer;middle;hot[; ]' 90
}

remove_section_headers() {
	head -c 8 /dev/zero | dd of="$1" bs=1 seek=40 conv=notrunc status=none
	head -c 4 /dev/zero | dd of="$1" bs=1 seek=60 conv=notrunc status=none
}

# row_of FUNCTION: what a function of ./full is called in its stripped twin, ./app.
row_of() {
	local base

	base=$(readelf -lW full | awk '$1 == "LOAD" { print $3; exit }')
	printf 'app[+]0x%x' $((0x$(nm full | awk -v name="$1" '$3 == name { print $1 }') - base))
}

test_a_row_for_each_function() {
	for shape in '-static' '-static headless' '-pie headless' -fno-asynchronous-unwind-tables; do
		build full spin.c "${shape% *}"
		strip -o app full
		[[ $shape != *headless ]] || remove_section_headers app
		record -g ./app
		assert_stacks "^app;[^[]*;$(row_of main);$(row_of outer);$(row_of middle);$(row_of hot) " 90
	done
}

test_names_without_section_headers() {
	for style in gnu sysv; do
		build app stubs.c -fno-builtin -rdynamic "-Wl,--hash-style=$style"
		remove_section_headers app
		record -g ./app
		assert_stacks ';main[; ]' 90
		assert_grep ';main;(labs|strlen)@plt ' folded
	done
}

test_compressed_debug_sections() {
	build full spin.c -g
	for method in zlib-gnu zstd; do
		objcopy "--compress-debug-sections=$method" full app
		record ./app
		assert_share mix 40 --inline
	done
	offset=$(readelf -SW app | sed -n 's/.*\.debug_info *PROGBITS *[0-9a-f]* \([0-9a-f]*\).*/\1/p')
	rm -r oprofile_data/samples/current/binaries
	printf '\x09' | dd of=app bs=1 seek=$((0x$offset)) conv=notrunc status=none
	assert_share hot 90 --inline
	assert_grep 'section .debug_info is compressed by method 9' err
}

test_unwind_tables_in_a_compressed_debug_file() {
	# Nothing but the tables can get out of a loop that never returns.
	echo 'volatile long n; void _exit(int);
		__attribute__((noinline)) void hot(void) { while (++n < 50000000); _exit(0); }
		int main(void) { hot(); }' >app.c
	gcc -O2 -g -fno-asynchronous-unwind-tables -o full app.c
	objcopy --only-keep-debug --compress-debug-sections=zstd full app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug full app
	record -g ./app
	assert_stacks '^app;_start;.*;main;hot ' 90
}

# Two units, so that the second has offsets into the sections that they share.
build_split() {
	rm -rf archive ./*.dwo ./*.dwp
	echo 'int first(int x) { return x + 1; } int second(int x) { return x + 2; }' >first.c
	"$1" -O2 "${@:2}" -gsplit-dwarf -c first.c "$SOURCES/spin.c"
	"$1" -o app first.o spin.o
}

test_split_dwarf() {
	for compiler in 'gcc -gdwarf-4' 'gcc -gdwarf-5' 'clang -gdwarf-4' 'clang -gdwarf-5'; do
		read -ra words <<<"$compiler"
		build_split "${words[@]}"
		record ./app
		assert_share mix 40 --inline
		oparchive -o archive
		# binutils' packer does not know DWARF 5.
		case $compiler in
		gcc*4) dwp -e app ;;
		clang*) llvm-dwp -e app -o app.dwp ;;
		esac
		rm ./*.dwo
		assert_share mix 40 --inline archive:archive
		[[ -e app.dwp ]] || continue
		assert_share mix 40 --inline
		oparchive -o archive/packed
		rm app.dwp
		assert_share mix 40 --inline archive:archive/packed
	done
	mkfifo spin.dwo
	assert_lines_only hot
	assert_grep 'split DWARF .*/spin.dwo, or app.dwp. is missing' err
}

test_a_supplementary_file() {
	need_command dwz
	build app spin.c -gdwarf-5
	build other spin.c -gdwarf-5 -DHOT=other
	dwz --dwarf-5 -m common app other
	record ./app
	assert_share mix 40 --inline
	oparchive -o archive
	rm common
	assert_share mix 40 --inline archive:archive
	assert_status 0 opreport -l --inline
	assert_grep 'supplementary file common is missing' err
}

test_an_unstripped_twin_in_the_image_path() {
	mkdir built
	build built/app spin.c -g
	strip -o app built/app
	record ./app
	assert_share mix 40 --inline --image-path=built
}

test_debuginfod() {
	mkdir -p served/buildid
	build full spin.c -g
	strip -o app full
	folder=served/buildid/$(readelf -n app | awk '/Build ID/ { print $3 }')
	mkdir "$folder"
	objcopy --only-keep-debug full "$folder/debuginfo"
	cp app "$folder/executable"
	(cd served && exec serve-files) >requests &
	server=$!
	defer kill "$server"
	wait_until test -s requests
	url=http://127.0.0.1:$(head -1 requests)
	unset http_proxy all_proxy ALL_PROXY
	export DEBUGINFOD_CACHE_PATH=$PWD/cache

	DEBUGINFOD_URLS=$url record -g ./app
	LD_DEBUG=files opreport -l >out 2>err
	assert_no_grep 'libdebuginfod|libcurl' err
	assert_equal "$(wc -l <requests)" 1 "lines from the server before any report may ask it"

	rm -r app oprofile_data/samples/current/binaries
	DEBUGINFOD_URLS=$url assert_share mix 40 --inline
	DEBUGINFOD_URLS=$url oparchive -o archive
	kill "$server"
	wait "$server" || true
	rm -r cache
	assert_share mix 40 --inline archive:archive
	DEBUGINFOD_URLS=$url assert_status 0 opreport -l
	assert_grep 'debuginfod failed .*; check DEBUGINFOD_URLS' err
}

run_tests "$@"
