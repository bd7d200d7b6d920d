# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Bash completion for every opki tool. Flags come from the tool's --help, so they cannot go stale.

# The values of a flag, for those that have a fixed set.
_opki_values() {
	case $2 in
	--backend) echo auto driver builtin ;;
	--demangle) echo none normal smart ;;
	--format) echo folded pprof chrome callgrind oprofile html jsonl firefox sqlite ;;
	--pmu) echo auto direct lease timer ;;
	--separate) echo none lib kernel thread cpu all ;;
	--time) echo cpu off-cpu wall ;;
	--trace) echo default light all ;;
	--trace-format) echo ki compact ;;
	--unwind) echo auto fp dwarf ;;
	--event | --events | --encode)
		"${1%"${1##*/}"}ophelp" --xml 2>/dev/null | sed -n 's/.*event_name="\([^"]*\)".*/\1/p'
		;;
	esac
}

_opki() {
	local tool=$1 word=$2 flag=$3 words=

	# Bash splits --flag=value into three words.
	if [[ $flag == = ]]; then
		flag=${COMP_WORDS[COMP_CWORD - 2]}
	elif [[ $word == = ]]; then
		word=
	fi
	if [[ $word == -* ]]; then
		words=$("$tool" --help 2>/dev/null | sed -nE 's/^ +(-., )?(--[a-z0-9-]+=?).*/\2/p')
	elif [[ $flag == --* ]]; then
		words=$(_opki_values "$tool" "$flag")
	fi
	if [[ -z $words && $tool == *likireport ]]; then
		words='why findings tasks cpus waits profile syscalls disks files sockets futexes irqs
			memory containers records requests stalls critical-path locks processes topology
			volumes probes'
	elif [[ -z $words && $tool == *opevents ]]; then
		words='check import'
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null || true
}

complete -o default -F _opki likimerge likireport likitop likitrace ocount opannotate oparchive \
	opcontrol opevents opexport operf opgprof ophelp opreport
