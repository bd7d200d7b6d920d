# SPDX-License-Identifier: GPL-2.0-or-later
# The guests' kernels are not here: ./kernel downloads them and installs nothing.

GUEST_PACKAGES += qemu-system-x86 cpio kmod xz-utils e2fsprogs libssl3 python3
# Kernel code, which tests/pmu/test-watchdog.sh builds with warnings as errors.
LINT_ELSEWHERE += tests/guest/helper/helper.c
