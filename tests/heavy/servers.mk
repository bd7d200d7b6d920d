# SPDX-License-Identifier: GPL-2.0-or-later
HEAVY_PACKAGES += redis-tools postgresql curl python3 default-jdk-headless
