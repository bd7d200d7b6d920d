#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The systemd unit as it is installed, under a real systemd, on each back end.
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"
# shellcheck source=tests/incidents.sh
. "$TOP/tests/incidents.sh"

SESSIONS=/var/lib/oprofile/samples
UNITS=/run/units

# The guest's first process is a shell, so systemd gets to be process 1 of a PID namespace.
boot_systemd() {
	local name

	mount -t tmpfs tmpfs /var/lib
	mkdir -p $UNITS/opki.service.d /run/home
	sed "s|@PREFIX@|$BUILD|" "$TOP/daemon/opki.service" >$UNITS/opki.service
	# Root's own home is the host's, and cannot be written. There is no journal.
	printf '[Service]\nEnvironment=HOME=/run/home\nStandardOutput=append:/run/opki.log\n' \
		>$UNITS/opki.service.d/home.conf
	for name in empty sysinit basic; do
		printf '[Unit]\nDefaultDependencies=no\n' >$UNITS/$name.target
	done
	# With only this path, none of the host's units is started.
	container=opki SYSTEMD_UNIT_PATH=$UNITS unshare --pid --fork --mount-proc \
		/lib/systemd/systemd --system --unit=empty.target >/dev/null 2>&1 </dev/null &
	wait_until pgrep -P $! >/run/systemd.pid
}

# Runs a test of this file among systemd's processes.
under_systemd() {
	[[ -e /run/systemd.pid ]] || boot_systemd
	nsenter --target "$(</run/systemd.pid)" --pid --mount --wd="$PWD" \
		env HOME=/run/home bash "$TOP/tests/soak/service.sh" --inside "$@"
}

is_collecting() {
	! systemctl is-failed -q opki || fail "$(systemctl status opki)"
	[[ $(opcontrol --status 2>&1) == 'Daemon running'* ]]
}

main_pid() { systemctl show --value -p MainPID opki; }

has_restarted() { [[ $(main_pid) != @(0|"$1") ]] && is_collecting; }

run_the_unit() {
	local daemon saved

	rm -rf /var/lib/oprofile /run/home/.oprofile
	wait_until systemctl is-active -q empty.target 2>/dev/null
	start_redis
	redis_load 0.1
	systemctl start opki
	defer systemctl stop opki
	wait_until is_collecting
	opcontrol --status >status
	assert_grep "^Using: $1 back end" status
	redis debug sleep 4 >/dev/null
	wait_until find_incident 0 4e9
	assert_cause "$INCIDENT" debugCommand
	opcontrol --status >status
	assert_grep "^  incident.$INCIDENT .* request of 4.* in redis-server " status
	systemctl reload opki

	daemon=$(main_pid)
	kill -9 "$daemon"
	wait_until has_restarted "$daemon"
	assert_cause "$INCIDENT" debugCommand
	systemctl stop opki
	assert_equal "$(systemctl show --value -p Result opki)" success
	assert_json '.runs[-1].closed' $SESSIONS/current/manifest.json

	# Root's settings override the unit's.
	saved=$(incident_numbers)
	opcontrol --trigger=request:200ms
	systemctl start opki
	wait_until is_collecting
	redis debug sleep 0.5 >/dev/null
	wait_until find_incident "${saved##* }" 5e8
	assert_equal "$(event_of "$INCIDENT" | jq .limit_ns)" 200000000
}

test_builtin() { under_systemd builtin; }

test_driver() {
	load_driver
	under_systemd driver
}

if [[ $1 == --inside ]]; then
	set -eE
	trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
	trap '(($? == 0)) || tail /run/opki.log $SESSIONS/oprofiled.log; run_deferred' EXIT
	run_the_unit "$2"
else
	GUEST_KERNELS=${GUEST_KERNELS:-6.12} GUEST_DISKS=no guest_tests "$@"
fi
