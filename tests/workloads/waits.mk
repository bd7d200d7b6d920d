# SPDX-License-Identifier: GPL-2.0-or-later
# Only an unwinder can tell this program's callers.

$(BUILD)/tests/workloads/waits: WORKLOAD_FLAGS := -fomit-frame-pointer -fno-ipa-icf
