#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The tests of perf.data again, with the newest perf and the newest kernel that Debian has.
here=$(dirname "$0")
PERF_ROOT=$("$here/../guest/root" newest linux-perf) || exit
export PERF_ROOT

status=0
bash "$here/../cli/perf-data.sh" || status=1
GUEST_KERNEL=newest bash "$here/../guest/test-perf-data.sh" || status=1
exit $status
