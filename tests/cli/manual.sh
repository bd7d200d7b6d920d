#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What every tool must have: --help, --version, a manual page and completion, all in agreement.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

TOOLS=(opcontrol operf ocount ophelp opevents opreport opannotate oparchive opexport likireport
	likitrace likimerge likitop opkid opgprof)

test_every_tool_has_help_and_refuses_abbreviations() {
	for tool in "${TOOLS[@]}"; do
		assert_status 0 "$tool" --help
		assert_grep "^Usage: $tool " out
		assert_no_grep '::$' out
		assert_status 0 "$tool" --version
		assert_grep "^$tool \(opki\) [0-9.]+$" out
		assert_error "unknown option '--vers'" "$tool" --vers
	done
}

test_every_flag_is_in_the_manual() {
	for tool in "${TOOLS[@]}"; do
		sed 's/\\-/-/g' "$TOP/docs/man/$tool.1" >"$tool.1"
		for flag in $("$tool" --help | sed -nE 's/^ +(-., )?(--[a-z0-9-]+).*/\2/p'); do
			grep -qE -- "$flag([^a-z0-9-]|$)" "$tool.1" || echo "$tool $flag"
		done
	done >missing
	assert_no_grep . missing
}

test_manual_pages_have_no_faults() {
	need_command groff
	for page in "$TOP"/docs/man/*; do
		groff -t -man -Tutf8 -ww -z "$page"
	done 2>faults
	assert_no_grep . faults
}

complete_words() {
	COMP_WORDS=("$@")
	COMP_CWORD=$(($# - 1))
	_opki "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

test_completion() {
	# shellcheck source=cli/completion.bash
	. "$TOP/cli/completion.bash"
	assert_equal "$(complete_words opexport --form)" --format=
	assert_equal "$(complete_words opexport --format = c)" "chrome callgrind"
	assert_equal "$(complete_words operf --events page-f)" page-faults
	assert_equal "$(complete_words likireport fut)" futexes
}

run_tests "$@"
