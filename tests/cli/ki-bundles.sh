#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# LinuxKI's ki_all.*.tgz as an input, and the other ways in which users pack the same files.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

BUNDLE=ki_all.guest.0101_0000.tgz

# Packs LinuxKI's own files as runki does, and leaves the report on them in ./want.
make_bundle() {
	need_reference_data
	mkdir unpacked
	cp -R "$(reference_data traces/diskio)"/*.0101_0000 unpacked
	(cd unpacked && tar -cS ./*.0101_0000 | gzip -1 >"../$BUNDLE")
	likireport --json unpacked >want
}

test_a_bundle_reads_as_its_files_do() {
	make_bundle
	mkdir temporary
	TMPDIR=$PWD/temporary likireport --json $BUNDLE | cmp - want
	assert_equal "$(ls -A temporary)" ''
	cmp <(likitrace --to=50ms $BUNDLE) <(likitrace --to=50ms unpacked)
	cmp <(opexport --format=folded $BUNDLE) <(opexport --format=folded unpacked)
}

test_bundles_as_users_pass_them_on() {
	local input

	need_command zip
	make_bundle
	cp $BUNDLE 'from the customer (1)'
	zcat $BUNDLE >plain.tar
	mkdir -p case/host
	mv unpacked case/host/dir_0101_0000
	tar -c case | zstd -q >case.tar.zst
	zip -1qr case.zip case
	for input in 'from the customer (1)' plain.tar case.tar.zst case.zip -; do
		likireport --json "$input" <$BUNDLE | cmp - want
	done
}

test_a_packed_recording_of_ours() {
	local packed=$TOP/tests/recordings/v1/recording.tar.xz

	tar -xf "$packed"
	opreport -l --json "$(dirname "$(find . -name manifest.json)")" >want
	opreport -l --json "$packed" | cmp - want
}

test_no_path_leads_outside() {
	make_bundle
	mkdir temporary outside
	echo planted >payload
	ln -s "$PWD/outside" link
	zcat $BUNDLE >hostile.tar
	tar -rPf hostile.tar link --transform='s,payload,link/through,' payload
	tar -rPf hostile.tar --transform='s,payload,../../outside/climbed,' payload
	tar -rPf hostile.tar --transform="s,payload,$PWD/outside/absolute," payload
	TMPDIR=$PWD/temporary assert_status 0 likireport --json hostile.tar
	assert_grep "'link' in hostile.tar is left out, because it is a link" err
	assert_grep "climbed' in hostile.tar is left out, because its path leads outside" err
	assert_equal "$(find temporary outside -mindepth 1)" ''
	cmp <(jq .tasks out) <(jq .tasks want)
}

test_a_damaged_bundle() {
	local size

	make_bundle
	size=$(stat -c %s $BUNDLE)
	head -c $((size - 3000)) $BUNDLE >cut.tgz
	assert_status 2 likireport --strict --json cut.tgz
	assert_grep 'cut.tgz is damaged \(it is cut short\)' err
	assert_json '.trust | .records > 0 and (.complete | not)' out
	assert_no_grep 'opki-import\.' err

	cp $BUNDLE flipped.tgz
	printf 'crc!' | dd of=flipped.tgz bs=1 seek=$((size - 8)) conv=notrunc status=none
	assert_status 2 likireport --strict flipped.tgz
	assert_grep 'compressed data is corrupt' err

	head -c 3000 $BUNDLE >stump.tgz
	assert_error 'stump.tgz is damaged' likireport stump.tgz
}

test_what_is_no_single_trace_is_refused() {
	mkdir a b
	echo text >a/notes
	tar -czf none.tgz a
	assert_error 'none.tgz holds no ki.bin files' likireport none.tgz
	touch {a,b}/ki.bin.000.0101_0000
	tar -czf hosts.tgz a b
	assert_error "holds traces in both 'a' and 'b'" likireport hosts.tgz
	touch a/ki.bin.000.0202_0000
	tar -czf tags.tgz a
	assert_error 'tags.tgz holds more than one trace; unpack it' likireport tags.tgz
}

test_a_bundle_past_the_limit_is_refused() {
	truncate -s 300G ki.bin.000.0101_0000 || skip "this file system has no large holes"
	tar -cSzf huge.tgz ki.bin.000.0101_0000
	assert_error 'huge.tgz unpacks to more than' likireport huge.tgz
}

run_tests "$@"
