#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# opreport, opannotate and oparchive on recordings whose every sample is known.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

BASE=0x400000
LIB=0x800000

# Run-time addresses in ./app (the split workload) and ./lib.so, whose offsets equal their addresses.
prepare() {
	cp "$WORKLOADS/split" app
	cp "$WORKLOADS/libexported.so" lib.so
	HOT=$(address app hot $BASE) WARM=$(address app warm $BASE) COLD=$(address app cold $BASE)
	MAIN=$(address app main $BASE) SPIN=$(address lib.so exported_spin $LIB)
}

address() { echo $((0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }') + $3 + 4)); }

# profile DIR [HOST]: more lines come on standard input. Process 10 has threads 10 and 11.
profile() {
	{
		echo "event cycles 1000"
		echo "comm 0 10 10 app"
		echo "comm 0 10 11 worker"
		echo "mmap 0 10 $BASE 0x10000 $PWD/app"
		echo "mmap 0 10 $LIB 0x10000 $PWD/lib.so"
		cat
	} | make-profile "$1" "${2:-host}"
}

usual_profile() {
	prepare
	profile oprofile_data/samples/current <<-END
		event misses 10
		samples 600 5 10 10 0 0 1000 $HOT $MAIN
		samples 250 5 10 11 1 0 1000 $WARM $WARM $WARM $MAIN
		samples 50 5 10 11 0 0 1000 $COLD $HOT $MAIN
		samples 100 5 10 10 1 0 1000 $SPIN $COLD $MAIN
		samples 7 5 10 10 0 1 10 $COLD $MAIN
	END
}

# shares DIR HOST HOT WARM COLD
shares() {
	profile "$1" "$2" <<-END
		samples $3 5 10 10 0 0 1000 $HOT
		samples $4 5 10 10 0 0 1000 $WARM
		samples $5 5 10 10 0 0 1000 $COLD
	END
}

# assert_rows WANT ARGUMENT...: the symbols of the first event, in order.
assert_rows() {
	assert_status 0 opreport -l --json "${@:2}"
	assert_equal "$(jq -r '[.events[0].symbols[] | "\(.symbol)=\(.samples)"] | join(" ")' out)" \
		"$1" "opreport ${*:2}"
}

test_specifications() {
	usual_profile
	assert_rows 'hot=600 warm=250 exported_spin=100 cold=50'
	assert_rows 'cold=7' event:MISSES
	assert_rows 'cold=7' count:10
	assert_rows 'warm=250 cold=50' tid:11
	assert_rows 'warm=250 cold=50' --tid=11
	assert_rows 'warm=250' tid:11 cpu:1
	assert_rows '' tgid:99
	assert_rows 'exported_spin=100' 'lib*.so'
	assert_rows 'exported_spin=100' image:app lib-image:./lib.so
	assert_rows 'hot=600 warm=250 cold=50' image-exclude:lib.so
	assert_rows 'hot=600 warm=250 cold=50' -x
	assert_rows 'warm=250' --address-range="$(printf '%#x-%#x' "$WARM" "$WARM")"
	assert_rows '' --kernel-only
	assert_rows 'hot=600 cold=50' -i 'h*,cold'
	assert_rows 'warm=250 exported_spin=100 cold=50' -e hot
	assert_rows 'hot=600 warm=250' -t 20
	assert_rows 'hot=600' --top=1
	assert_rows 'cold=50 exported_spin=100 hot=600 warm=250' --sort=symbol
	assert_rows 'exported_spin=100 cold=50 warm=250 hot=600' -s image,sample -r
}

test_text_columns() {
	usual_profile
	opreport -l >out
	assert_grep '^Trust: 1007 samples kept, 0 lost, 0 unresolved; complete' out
	assert_grep '^50 +5.0000 +7 +100.000 +app +cold$' out
	opreport -n -a -i warm,cold event:cycles >out
	assert_grep '^50 +300 +16.6667 +100.000 +app +cold$' out
	opreport -n -% -i warm event:cycles >out
	assert_grep '^250 +25.0000 +app +warm$' out
	opreport -l --separate=thread event:cycles >out
	assert_grep 'thread ID of 11' out
	assert_grep '^0 +0 +250 +83.3333 +app +warm$' out
	opreport --tasks event:cycles -o tasks
	assert_grep '^ +300 30.0000 worker \(pid 10, tid 11\)$' tasks
}

test_recursion_counts_once() {
	usual_profile
	opreport -c --no-inline --json >out
	assert_json '.events[0].symbols | INDEX(.symbol) |
		.main.inclusive_samples == 1000 and .hot.inclusive_samples == 650 and
		.warm.inclusive_samples == 250 and
		([.warm.callers[] | [.symbol, .samples]] | sort) == [["main", 250], ["warm", 250]]' out
}

test_shares_follow_the_period() {
	prepare
	profile recording <<-END
		samples 90 5 10 10 0 0 1 $HOT
		samples 10 5 10 10 0 0 81 $WARM
	END
	assert_rows 'warm=10 hot=90' recording
	assert_json '.events[0].symbols[0] | .percent == 90 and .event_count == 810' out
}

test_hybrid_cores_are_shown_apart() {
	prepare
	profile recording <<-END
		event cycles 1000 cpu_atom
		samples 3 5 10 10 0 0 1000 $HOT
		samples 4 5 10 10 1 1 1000 $HOT
	END
	opreport --json recording >out
	assert_json '[.events[] | [.name, .core, .samples]] ==
		[["cycles", null, 3], ["cycles", "cpu_atom", 4]]' out
}

test_lost_mappings_charge_no_binary() {
	prepare
	profile recording <<-END
		samples 5 10 10 10 0 0 1000 $HOT
		lost-tasks 20 30
		samples 7 25 10 10 0 0 1000 $HOT
		samples 11 35 10 10 0 0 1000 $HOT
		mmap 40 10 $((HOT - SPIN + LIB)) 0x10000 $PWD/lib.so
		samples 2 45 10 10 0 0 1000 $HOT
	END
	assert_rows '[unresolved]=18 hot=5 exported_spin=2' recording
	assert_json '.trust.unresolved == 18 and .unresolved[0].reason == "mappings_lost" and
		(.events[0].programs[] | select(.program | endswith("/app")).samples) == 5' out
	assert_grep 'mapping events were lost' err
	assert_status 2 opreport --strict recording
}

test_strict() {
	usual_profile
	assert_status 0 opreport --strict
	echo lost-samples 3 | profile lossy
	assert_status 0 opreport --json lossy
	assert_json '.trust.lost == 3 and .trust.complete' out
	assert_status 2 opreport --strict lossy
	for file in samples.0 tasks.0; do
		rm -rf cut
		cp -r oprofile_data/samples/current cut
		truncate -s -5 cut/$file
		assert_status 0 opreport -l --json cut
		assert_json '.trust.complete == false' out
		assert_grep "$file.*offset" err
		assert_status 2 opreport --strict cut
	done
}

test_differences_are_marked_against_noise() {
	prepare
	shares old host 6000 3000 1000
	shares same host 6040 2950 1010
	shares new host 6000 2000 2000
	opreport -l --json '{' old '}' '{' same '}' >out
	assert_json '[.events[0].symbols[].significant] == [false, false, false]' out
	opreport -l --json '{' old '}' '{' new '}' >out
	assert_json '[.events[0].symbols[] | [.symbol, .old_samples, .significant]] ==
		[["hot", 6000, false], ["warm", 3000, true], ["cold", 1000, true]]' out
	opreport -l --per=run '{' old '}' '{' new '}' >out
	assert_grep '^2000 +20.0000 +\+100.00 +1000000 +2000000 +\+100.0% +worse +app +cold$' out
	shares few host 6 2 2
	opreport -l --json '{' old '}' '{' few '}' >out
	assert_json 'all(.events[0].symbols[]; .significant | not)' out
}

test_the_outlier_among_hosts() {
	prepare
	shares a alpha 600 300 100
	shares b beta 590 310 100
	shares c gamma 300 300 400
	shares d delta 610 295 95
	shares e epsilon 2400 1200 400
	assert_rows 'hot=2100 warm=1205 cold=695' a b c d
	assert_json '.outlier.host == "gamma" and .hosts[0].symbol == "cold" and
		[.hosts[].outlier] == [true, false, false, false]' out
	opreport -l a b c >out
	assert_grep '^Outlier: gamma .* 40.0 % in cold' out
	opreport --json a b d >out
	assert_json '.outlier == null and (.hosts | length) == 3' out
	opreport a b e >out
	assert_grep '^Outlier: epsilon .* has 4000 samples' out
}

test_the_outlier_among_archives() {
	prepare
	for host in alpha beta gamma; do
		shares $host $host 600 300 "$([[ $host == beta ]] && echo 900 || echo 100)"
		oparchive -o $host.archive $host
	done
	rm app
	assert_rows 'hot=1800 cold=1100 warm=900' archive:alpha.archive beta.archive gamma.archive/
	assert_json '.outlier.host == "beta"' out
}

test_xml() {
	need_command xmllint
	usual_profile
	opreport -X -d -g >out
	assert_equal "$(xmllint --xpath 'string(//symbol[@idref = //symboldata[@name = "cold"]/@id]/
		count[@class = "c1"])' out)" 7
	opreport -X -c --no-inline --separate=thread event:cycles >out
	assert_equal "$(xmllint --xpath 'string(//thread[@tid = 11]/count)' out)" 300
}

# 32 is also KEY_SYMBOL, and the fifth symbol has the same id as the program.
test_a_process_is_never_taken_for_a_symbol() {
	need_command xmllint
	prepare
	profile recording <<-END
		mmap 0 32 $BASE 0x10000 $PWD/app
		$(printf 'samples 1 5 10 10 0 0 1000 %s\n' "$HOT" "$WARM" "$COLD" "$MAIN" "$(address app _start $BASE)")
		samples 7 5 32 32 0 0 1000 $HOT
	END
	opreport -X --tasks recording >out
	assert_equal "$(xmllint --xpath 'concat(//process[@pid = 10]/count, " ",
		//process[@pid = 32]/count)' out)" "5 7"
}

test_names_stay_text() {
	need_command xmllint
	prepare
	name=$'<a&"b>\e[2J\xff'
	mv app "$name"
	profile recording <<-END
		mmap 1 10 $BASE 0x10000 $PWD/$name
		samples 1 5 10 10 0 0 1000 $HOT
	END
	opreport -X recording | xmllint --noout -
	opreport -l --json recording | jq -e . >/dev/null
	for command in 'opreport -l' 'opannotate -a' 'oparchive -l'; do
		$command recording >out
		assert_grep 'b>\\x1b\[2J\\xff' out
	done
}

test_bad_requests() {
	assert_error 'there is no recording in nowhere' opreport --session-dir=nowhere
	usual_profile
	assert_error "did you mean 'event:'" opreport evnt:cycles
	assert_error 'it has cycles, misses' opreport event:other
	assert_error 'no samples in a binary of that name' opreport other
	assert_error 'write \{ OLD \} \{ NEW \}' opreport '{' tid:10 '}'
	assert_error 'one event on each side' opreport '{' tid:10 '}' '{' tid:11 '}'
	assert_error 'not a percentage' opreport -t 101
	assert_error 'not a range' opreport --address-range=9-1
	assert_error 'cannot be combined' opreport -c -d
	assert_error 'give --source, --assembly or both' opannotate
	assert_error 'give -o DIR' oparchive
	echo precious >kept
	assert_error 'at once' opreport --separate=cpu -o kept
	assert_equal "$(cat kept)" precious
}

test_annotation() {
	usual_profile
	opannotate -a -i hot event:cycles >out
	assert_grep '<hot>: /\* hot total: +600 100.000 \*/' out
	assert_grep '^ +600 100.000 : +[0-9a-f]+:.[a-z]+ ' out
	assert_grep ':.ret' out
	opannotate -a -s -d "$TOP" -i hot --objdump-params='-M intel' >out
	assert_grep ':.*cpu_seconds.*split.c:' out
	assert_no_grep '%r' out
	opannotate -s --json -d "$TOP" >out
	assert_json '.events[0].files[0] | .found and .samples == 900 and
		([.lines[].samples] | add) == 900' out
	opannotate -s -d "$TOP" -o annotated
	assert_grep 'hot total: +600' "$(find annotated -name split.c)"
}

test_an_archive_reports_the_same() {
	usual_profile
	reports() {
		opreport -c -g --json "$@"
		opreport -d "$@"
		opannotate -a --json "$@"
	}
	reports >before
	oparchive -o archive
	assert_error 'exists; name a new folder' oparchive -o archive
	cmp app "archive$PWD/app"
	rm -r app lib.so oprofile_data
	mv archive moved
	reports archive:moved | diff before -
}

test_names_cannot_lead_out_of_an_archive() {
	prepare
	mkdir -p deep/inside
	profile recording <<-END
		mmap 1 10 $BASE 0x10000 /../../../../../..$PWD/app
		samples 1 5 10 10 0 0 1000 $HOT
	END
	ln -s "$PWD/lib.so" recording/link
	assert_status 0 oparchive -o deep/inside/archive recording
	assert_grep 'link.*left out' err
	assert_equal "$(find deep -type f -not -path 'deep/inside/archive/*')" ""
	assert_rows 'hot=1' archive:deep/inside/archive
	opannotate -s archive:deep/inside/archive >out
	assert_no_grep 'void hot' out
	opannotate -s --search-dirs=/ archive:deep/inside/archive >out
	assert_grep 'void hot' out

	ln -sf "$PWD/app" "deep/inside/archive$PWD/app"
	assert_rows '[unresolved]=1' archive:deep/inside/archive
	mkdir -p planted/var/lib/oprofile/samples
	ln -s "$PWD/recording" planted/var/lib/oprofile/samples/current
	assert_error 'through a link' opreport archive:planted
	assert_error 'leads outside' opreport archive:deep/inside/archive session:../../../recording
	mkdir target
	ln -s "$PWD/deep" target/var
	assert_error 'through a link' oparchive -o target recording
}

run_tests "$@"
