#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Every driver and trace test on the kernels of `make check-kernels`, which has time only for some.

status=0
for script in "$(dirname "$0")"/../kernels/on-*.sh; do
	EVERY_TEST=1 GUEST_TIMEOUT=3600 bash "$script" || status=1
done
exit $status
