# SPDX-License-Identifier: GPL-2.0-or-later
BENCH_PACKAGES += fio redis-tools python3 default-jdk-headless
